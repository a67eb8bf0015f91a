#include "exec/window/value_order.h"

namespace swathe::window {

ValueOrder::ValueOrder(std::span<const Vector> values, const Subset& members,
                       const Runs& partitions, const Tasks& tasks)
    : first_of_partition_(members.size()) {
  tasks.for_each_chunk(members.size(), [&](RowRange chunk) {
    uint32_t run = partitions.run_at(members.place_of(chunk.begin));
    for (size_t member = chunk.begin; member < chunk.end; ++member) {
      while (partitions.start_of(run + 1) <= members.place_of(member)) ++run;
      first_of_partition_[member] = members.count_before(partitions.start_of(run));
    }
  });
  Batch keys{members.size(), {Vector::view(first_of_partition_)}};
  keys.columns.insert(keys.columns.end(), values.begin(), values.end());
  std::vector<OrderColumn> order;
  while (order.size() < keys.columns.size()) order.push_back({order.size()});
  sorted_ = sort_groups(keys, order, 1, tasks);
}

/// `rank_chunk` gives the ranks at a chunk of the places.
template <class RankChunk>
Ranks ValueOrder::rank(const Tasks& tasks, RankChunk rank_chunk) const {
  const Array<uint32_t> of_member(sorted_.breaks.size());
  std::vector<uint32_t> highest(chunk_count(of_member.size()));
  tasks.for_each_chunk(of_member.size(), [&](RowRange chunk) {
    const Array<uint32_t> ranks =
        rank_chunk(Stretch{uint32_t(chunk.begin), uint32_t(chunk.size())});
    for (size_t i = 0; i < ranks.size(); ++i) of_member[member_at(chunk.begin + i)] = ranks[i];
    highest[chunk.index] = std::ranges::max(ranks);
  });
  return {of_member, std::ranges::max(highest) + 1};
}

Ranks ValueOrder::dense_ranks(const Tasks& tasks) const {
  const Runs values(sorted_.breaks, kNewValue, tasks);
  return rank(tasks, [&](Stretch stretch) {
    return values.runs_within_groups(stretch, first_of_partition_[stretch.first]);
  });
}

Ranks ValueOrder::unique_ranks(const Tasks& tasks) const {
  return rank(tasks, [&](Stretch stretch) {
    const Array<uint32_t> ranks(stretch.size);
    for (uint32_t i = 0; i < stretch.size; ++i) {
      ranks[i] = stretch.first + i - first_of_partition_[stretch.first + i];
    }
    return ranks;
  });
}

Array<uint8_t> ValueOrder::first_occurrences(const Tasks& tasks) const {
  const Array<uint8_t> first(sorted_.breaks.size());
  tasks.for_each_chunk(first.size(), [&](RowRange chunk) {
    for (size_t at = chunk.begin; at < chunk.end; ++at) {
      first[member_at(at)] = sorted_.breaks[at] != kTie;
    }
  });
  return first;
}

}  // namespace swathe::window
