// The input is laid out as whole columns, in its own order, and only row numbers are sorted. Rows
// are gathered a batch at a time as the next pipeline asks for them.
#include "exec/sort/sort.h"

#include "exec/collect.h"
#include "exec/sort/group_top.h"
#include "exec/sort/order.h"
#include "exec/sort/top.h"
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

/// Makes morsels of the sorted rows whose place within their group is within the limit.
Arrangement limit_groups(Batch all, const GroupedOrder& sorted, const GroupLimit& limit,
                         const Tasks& tasks) {
  const uint32_t size = all.size;
  const uint8_t* breaks = sorted.breaks.data();
  const size_t chunks = chunk_count(size);
  std::vector<size_t> open_group(chunks + 1, 0);  // Where the last group before each chunk starts.
  tasks.for_each_chunk(size, [&](RowRange chunk) {
    size_t end = chunk.end;
    while (end > chunk.begin && breaks[end - 1] != kNewGroup) --end;
    if (end > chunk.begin) open_group[chunk.index + 1] = end - 1;
  });
  for (size_t i = 1; i < chunks; ++i) open_group[i] = std::max(open_group[i], open_group[i - 1]);

  const uint64_t offset = limit.offset, count = limit.count.value_or(UINT64_MAX);
  const bool in_order = sorted.order.empty();
  Arrangement result{std::move(all), in_order ? Selection(size) : sorted.order,
                     std::vector<Rows>(chunks)};
  tasks.for_each_chunk(size, [&](RowRange chunk) {
    uint32_t* rows = &result.order[chunk.begin];
    size_t start = open_group[chunk.index], kept = 0;
    for (size_t at = chunk.begin; at < chunk.end; ++at) {
      if (breaks[at] == kNewGroup) start = at;
      rows[kept] = in_order ? at : rows[at - chunk.begin];
      kept += at - start >= offset && at - start - offset < count;
    }
    result.morsels[chunk.index] = {rows, kept};
  });
  return result;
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

std::vector<OrderColumn> order_columns(std::span<const ColumnId> group,
                                       std::span<const SortKey> order, const Pipeline& input) {
  std::vector<OrderColumn> columns;
  for (const ColumnId column : group) columns.push_back({input.position_of(column)});
  for (const SortKey& key : order) {
    columns.push_back({input.position_of(key.column), key.descending, key.nulls_first});
  }
  return columns;
}

Pipeline run_sort(const Pipeline& input, const Sort& sort, const RunContext& context) {
  const std::vector<OrderColumn> order = order_columns({}, sort.keys, input);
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
  const std::vector<OrderColumn> order = order_columns(limit.group, limit.order, input);
  const size_t group_keys = limit.group.size();
  const uint64_t needed =
      std::clamp<UInt128>(UInt128{limit.offset} + limit.count.value_or(UINT64_MAX), 1, UINT64_MAX);
  const Tasks tasks = context.tasks();
  Batch rows = concatenate(collect_group_tops(input, order, group_keys, needed, context), tasks);
  const GroupedOrder sorted = sort_groups(rows, order, group_keys, tasks);
  return pipeline_of(limit_groups(std::move(rows), sorted, limit, tasks), input, context);
}

}  // namespace swathe
