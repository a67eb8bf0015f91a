// Groups and their folds, for one thread.
//
// It takes batches of keys followed by fold inputs, and gives a batch of the same shape with one
// row for each group. So its output can be its input again, which is all that merging needs.
#pragma once

#include "exec/aggregate/accumulator.h"
#include "exec/aggregate/grouper.h"

namespace swathe {

struct FoldLayout {
  struct Column {
    Fold fold;
    Type type;
  };

  size_t key_count;
  std::vector<Column> folds;
  bool direct_addressing;
  uint64_t table_bytes;  ///< What one worker's table may hold.
  uint32_t level;        ///< The number of times that the rows have been on disk.

  bool collects() const { return std::ranges::count(folds, Fold::kCollect, &Column::fold) != 0; }
};

/// Hashing text means reading it from all over memory, so its hashes travel with it.
struct HashedRows {
  Batch rows;
  Array<uint64_t> hashes;  ///< Of the keys, or none.
};

class GroupTable {
 public:
  explicit GroupTable(const FoldLayout& layout)
      : layout_(layout),
        grouper_(layout.key_count, layout.direct_addressing, layout.table_bytes / 2),
        accumulators_(layout.folds.size()) {}

  /// `hashes` are none, or those of the keys. Returns how many rows met a group of earlier batches.
  uint32_t add(const Batch& batch, std::span<const uint64_t> hashes = {});
  void expect(uint32_t groups) { grouper_.expect(groups); }

  uint32_t group_count() const { return grouper_.group_count(); }
  /// The most rows that any fold has kept as they are.
  uint64_t collected() const;
  /// Roughly what it holds, with the room that it needs to grow.
  uint64_t bytes();
  Grouper::Method method() const { return grouper_.method(); }

  /// The groups, of which there must be some. The table starts again from none.
  HashedRows take();

 private:
  void stop_sharing_counts(size_t fold, uint32_t groups_so_far);

  const FoldLayout& layout_;
  Grouper grouper_;
  /// Null for a fold that has only counted rows so far. Those share `row_counts_`.
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  std::unique_ptr<Accumulator> row_counts_;
};

}  // namespace swathe
