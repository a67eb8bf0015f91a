// The members of a subset, sorted by value within each partition: what DISTINCT, mode and
// percentiles need.
#pragma once

#include "exec/window/subset.h"

namespace swathe::window {

/// For each member, a number that counts from zero in its partition and rises with its value.
struct Ranks {
  Array<uint32_t> of_member;
  uint32_t limit;  ///< All are below this.
};

class ValueOrder {
 public:
  /// `values` have a row for each member, of which there must be some.
  ValueOrder(std::span<const Vector> values, const Subset& members, const Runs& partitions,
             const Tasks& tasks);

  /// Equal values share a rank.
  Ranks dense_ranks(const Tasks& tasks) const;
  /// Equal values are ranked in their order.
  Ranks unique_ranks(const Tasks& tasks) const;
  /// The member with that unique rank in the partition of `neighbour`.
  uint32_t member_ranked(uint32_t rank, uint32_t neighbour) const {
    return member_at(first_of_partition_[neighbour] + rank);
  }
  /// A mask of the members that are the first in their partition to have their value.
  Array<uint8_t> first_occurrences(const Tasks& tasks) const;

 private:
  uint32_t member_at(size_t place) const {
    return sorted_.order.empty() ? place : sorted_.order[place];
  }
  template <class RankChunk>
  Ranks rank(const Tasks& tasks, RankChunk rank_chunk) const;

  /// By member. A partition has the same range of places here as it has of members.
  Array<int64_t> first_of_partition_;
  GroupedOrder sorted_;
};

}  // namespace swathe::window
