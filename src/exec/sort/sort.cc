// The input is laid out as whole columns, in its own order, and only row numbers are sorted. Rows
// are gathered a batch at a time as the next pipeline asks for them.
#include "exec/sort/sort.h"

#include "exec/collect.h"
#include "exec/sort/order.h"
#include "exec/sort/top.h"
#include "vector/key.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Beyond this, sorting candidates again and again costs more than sorting everything once.
constexpr uint64_t kLargestTop = 1 << 17;

/// Rows of a batch in some order. Each morsel is a part of that order.
struct Arrangement {
  Batch rows;
  Selection order;
  std::vector<Rows> morsels;
};

class GatheringProducer final : public Producer {
 public:
  GatheringProducer(Arrangement arrangement, uint32_t batch_size)
      : arrangement_(std::move(arrangement)), batch_size_(batch_size) {}

  size_t morsel_count() const override { return arrangement_.morsels.size(); }
  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<GatherLane>(*this); }

 private:
  class GatherLane final : public Lane {
   public:
    explicit GatherLane(const GatheringProducer& producer) : producer_(producer) {}
    void open(size_t morsel) override { left_ = producer_.arrangement_.morsels[morsel]; }

    bool next(Batch& out) override {
      if (left_.empty()) return false;
      const size_t size = std::min<size_t>(left_.size(), producer_.batch_size_);
      out = gather(producer_.arrangement_.rows, left_.first(size));
      left_ = left_.subspan(size);
      return true;
    }

   private:
    const GatheringProducer& producer_;
    Rows left_;
  };

  Arrangement arrangement_;
  uint32_t batch_size_;
};

Pipeline pipeline_of(Arrangement arrangement, const Pipeline& input, const RunContext& context) {
  const auto producer =
      std::make_shared<GatheringProducer>(std::move(arrangement), context.settings.batch_size);
  return {{{producer}}, input.columns};
}

std::vector<OrderColumn> resolve(std::span<const SortKey> keys, const Pipeline& input) {
  std::vector<OrderColumn> order;
  for (const SortKey& key : keys) {
    const size_t position = input.position_of(key.column);
    if (const Type& type = input.columns[position].type; type.is_nested()) {
      throw SqlError(ErrorCode::kNotSupported, "sorting by {} is not supported", type.to_string());
    }
    order.push_back({position, key.descending, key.nulls_first});
  }
  return order;
}

/// Marks the places of a chunk of the order whose row is in the same group as the one before it.
Array<uint8_t> group_continuations(const Arrangement& sorted, std::span<const OrderColumn> group,
                                   RowRange chunk) {
  const Array<uint8_t> continues(chunk.size(), 1);
  const size_t first = std::max<size_t>(chunk.begin, 1);
  const uint32_t pairs = chunk.end - first;
  for (const OrderColumn& column : group) {
    const Vector values =
        gather(sorted.rows.columns[column.position], {&sorted.order[first - 1], pairs + size_t{1}});
    clear_where_different(values.slice(0, pairs), values.slice(1, pairs),
                          continues.data() + (first - chunk.begin));
  }
  return continues;
}

/// Makes morsels of the sorted rows whose place within their group is within the limit.
void limit_groups(Arrangement& sorted, std::span<const OrderColumn> group, const GroupLimit& limit,
                  const Tasks& tasks) {
  const size_t chunks = chunk_count(sorted.rows.size);
  std::vector<Array<uint8_t>> continues(chunks);
  std::vector<size_t> open_group(chunks + 1, 0);  // Where the last group before each chunk starts.
  tasks.for_each_chunk(sorted.rows.size, [&](RowRange chunk) {
    const Array<uint8_t>& marks = continues[chunk.index] =
        group_continuations(sorted, group, chunk);
    size_t end = marks.size();
    while (end > 0 && marks[end - 1]) --end;
    if (end > 0) open_group[chunk.index + 1] = chunk.begin + end - 1;
  });
  for (size_t i = 1; i < chunks; ++i) open_group[i] = std::max(open_group[i], open_group[i - 1]);

  const uint64_t count = limit.count.value_or(UINT64_MAX);
  sorted.morsels.resize(chunks);
  tasks.for_each_chunk(sorted.rows.size, [&](RowRange chunk) {
    uint32_t* rows = &sorted.order[chunk.begin];
    size_t start = open_group[chunk.index], kept = 0;
    for (size_t i = 0; i < chunk.size(); ++i) {
      if (!continues[chunk.index][i]) start = chunk.begin + i;
      const uint64_t place = chunk.begin + i - start;
      rows[kept] = rows[i];
      kept += place >= limit.offset && place - limit.offset < count;
    }
    sorted.morsels[chunk.index] = {rows, kept};
  });
}

Arrangement sort_all(const Pipeline& input, std::span<const OrderColumn> order,
                     const RunContext& context) {
  const Tasks tasks = context.tasks();
  Arrangement sorted{concatenate(collect(input, context), tasks)};
  if (sorted.rows.size != 0) sorted.order = sort_order(sorted.rows, order, tasks);
  return sorted;
}

Arrangement sort_top(const Pipeline& input, std::span<const OrderColumn> order, uint32_t count,
                     const RunContext& context) {
  if (count == 0) return {};
  const Batch best = run_top(input, order, count, context);
  return {best, all_rows(best.size)};
}

}  // namespace

Pipeline run_sort(const Pipeline& input, const Sort& sort, const RunContext& context) {
  const std::vector<OrderColumn> order = resolve(sort.keys, input);
  const uint64_t top = sort.top.value_or(UINT64_MAX);
  Arrangement sorted =
      top <= kLargestTop ? sort_top(input, order, top, context) : sort_all(input, order, context);
  const size_t size = std::min<uint64_t>(top, sorted.rows.size);
  for (size_t begin = 0; begin < size; begin += kMorselRows) {
    sorted.morsels.emplace_back(&sorted.order[begin], std::min<size_t>(kMorselRows, size - begin));
  }
  return pipeline_of(std::move(sorted), input, context);
}

Pipeline run_group_limit(const Pipeline& input, const GroupLimit& limit,
                         const RunContext& context) {
  std::vector<SortKey> keys;
  for (const ColumnId column : limit.group) keys.push_back({column});
  keys.insert(keys.end(), limit.order.begin(), limit.order.end());
  const std::vector<OrderColumn> order = resolve(keys, input);
  Arrangement sorted = sort_all(input, order, context);
  limit_groups(sorted, std::span(order).first(limit.group.size()), limit,
               {context.pool.get(), *context.cancellation});
  return pipeline_of(std::move(sorted), input, context);
}

}  // namespace swathe
