#include "exec/aggregate/large_group.h"

#include <map>

#include "exec/collect.h"
#include "exec/expression_steps.h"
#include "exec/sort/sort.h"
#include "exec/stream.h"
#include "functions/aggregate_quantiles.h"
#include "vector/concatenate.h"
#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Call = FoldedCalls::Call;

/// Gives the structs in one column's lists as rows. One list may be more than a sort can take at
/// once, so they come in batches of the usual size.
class ElementStep final : public Step {
 public:
  ElementStep(size_t position, uint32_t batch_size)
      : position_(position), batch_size_(batch_size) {}

  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<ElementLane>(*this); }

 private:
  struct ElementLane final : Lane {
    explicit ElementLane(const ElementStep& step) : step(step) {}

    void push(Batch batch) override {
      const Vector rows = elements_of(compact_lists(batch.columns[step.position_]));
      rest = {rows.size(), {rows.children().begin(), rows.children().end()}};
    }
    bool next(Batch& out) override {
      if (rest.size == 0) return false;
      out = slice(rest, 0, std::min(rest.size, step.batch_size_));
      rest = out.size == rest.size ? Batch{} : slice(rest, out.size, rest.size - out.size);
      return true;
    }

    const ElementStep& step;
    Batch rest;
  };

  const size_t position_;
  const uint32_t batch_size_;
};

/// The rows that one column has collected.
class CollectedValues {
 public:
  CollectedValues(Pipeline partials, size_t position, const RunContext& context)
      : context_(context) {
    std::vector<Column> fields;
    for (const Field& field : partials.columns[position].type.fields()[0].type.fields())
      fields.push_back({static_cast<ColumnId>(fields.size()), field.type});
    partials.add_step(std::make_shared<ElementStep>(position, context.settings.batch_size), fields);
    const auto stream = stream_pipeline(partials, context);
    while (const std::optional<Batch> batch = stream->next()) {
      if (count_ == 0) first_row_ = slice(*batch, 0, 1);
      count_ = checked_row_count(uint64_t{count_} + batch->size);
    }
    select_columns(partials, {fields[0]});
    sorted_ = run_sort(partials, {.keys = {{fields[0].id}}}, context);
  }

  Vector quantiles(const Call& call) const {
    if (count_ == 0) return Vector::constant(Value::null(call.function->result), 1);
    return quantiles_of_sorted(*call.function, call.collected->arguments_from(first_row_.columns),
                               count_, [this](Rows places) { return values_at(places); });
  }

 private:
  Vector values_at(Rows places) const {
    std::vector<Vector> values;
    const auto stream = stream_pipeline(sorted_, context_);
    for (uint32_t begin = 0; values.size() < places.size();) {
      const Batch batch = stream->next().value();
      while (values.size() < places.size() && places[values.size()] - begin < batch.size) {
        const uint32_t row = places[values.size()] - begin;
        values.push_back(own_strings(gather(batch.columns[0], {&row, 1})));
      }
      begin += batch.size;
    }
    return concatenate(values);
  }

  const RunContext& context_;
  Batch first_row_;
  uint32_t count_ = 0;
  Pipeline sorted_;
};

bool is_only_for_quantiles(const FoldedCalls& calls, size_t column) {
  return std::ranges::all_of(calls.calls(), [&](const Call& call) {
    return is_quantile(*call.function) || std::ranges::count(call.columns, column) == 0;
  });
}

/// The groups, with NULL at those positions.
std::vector<Batch> merge_without(Pipeline partials, const std::vector<size_t>& positions,
                                 const FoldedCalls& calls, const RunContext& context) {
  FoldJob job{partials.columns};
  for (const FoldedColumn& column : calls.columns()) job.folds.push_back(column.step.fold);
  job.prepare = [&](Batch batch, int64_t /*first_position*/) {
    for (const size_t i : positions)
      batch.columns[i] = Vector::constant(Value::null(partials.columns[i].type), batch.size);
    return batch;
  };
  return collect(fold_groups(partials, {&job, 1}, context)[0].finish({job.columns}), context);
}

}  // namespace

std::optional<Batch> finish_large_group(const Pipeline& partials, const FoldedCalls& calls,
                                        const RunContext& context) {
  const size_t key_count = partials.columns.size() - calls.columns().size();
  std::vector<size_t> to_sort;
  for (size_t column = 0; column < calls.columns().size(); ++column) {
    if (is_only_for_quantiles(calls, column)) to_sort.push_back(key_count + column);
  }
  if (to_sort.empty()) return std::nullopt;
  const std::vector<Batch> groups = merge_without(partials, to_sort, calls, context);
  if (groups.size() != 1 || groups[0].size != 1) return std::nullopt;

  std::map<const Call*, Vector> quantiles;
  for (const size_t position : to_sort) {
    const CollectedValues values(partials, position, context);
    for (const Call& call : calls.calls()) {
      if (key_count + call.columns[0] == position)
        quantiles[&call] = call.locating_errors([&] { return values.quantiles(call); });
    }
  }
  Batch finished = calls.finish(groups[0], context.tasks());
  for (const auto& [call, result] : quantiles)
    finished.columns[key_count + (call - calls.calls().data())] = result;
  return finished;
}

}  // namespace swathe
