// One worker's first phase of one grouping.
//
// It folds its rows in a table of its own. When that outgrows the cache or the worker's share of
// memory, its groups are set aside, and if it has hardly reduced its input, rows are set aside
// unfolded for a while.
#pragma once

#include "exec/aggregate/partials.h"

namespace swathe {

class Folder {
 public:
  Folder(const FoldLayout& layout, Partials& partials, OperatorProfile* profile)
      : layout_(layout), partials_(partials), profile_(profile), table_(layout) {}

  /// `position` is that of the batch's first row.
  void add(const Batch& batch, int64_t position);
  void end_morsel();
  void finish();

 private:
  /// How far the table had come at some point.
  struct Progress {
    uint64_t rows = 0;
    uint64_t hits = 0;  ///< Rows that met a group of earlier batches.
  };

  bool is_full();
  bool has_too_many_keys();
  void count_memory(uint64_t bytes);
  HashedRows take_groups();
  void partition_groups();
  void set_groups_aside();
  void bypass(const Batch& batch);
  HashedRows take_loose_rows();

  const FoldLayout& layout_;
  Partials& partials_;
  OperatorProfile* profile_;
  GroupTable table_;
  uint64_t all_rows_ = 0;
  Progress in_table_;
  Progress sample_;
  bool has_sorted_ = false;
  int64_t rows_to_bypass_ = 0;  ///< The table is empty while there are any.
  std::vector<Batch> loose_;
  Array<uint64_t> loose_hashes_;
  uint32_t loose_rows_ = 0;
  uint64_t bytes_ = 0;  ///< Of the table or the loose rows, as counted against the allowance.
  int64_t position_ = 0;
};

}  // namespace swathe
