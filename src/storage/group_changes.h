// Sorts the rows that a statement changes by the group of the table that they are in.
//
// Changes are batches whose last column holds row numbers, which ascend through all of them, as
// flat 64-bit integers. Any other columns hold values for those rows.
#pragma once

#include "storage/table.h"

namespace swathe {

struct GroupChanges {
  size_t group;
  uint64_t first_row;  ///< The number of the group's first row, changed or not.
  uint32_t size = 0;   ///< Of all the parts.
  std::vector<Batch> parts;

  /// The changed rows, counted from the group's first.
  Selection rows() const;
};

std::span<const int64_t> row_numbers_of(const Batch& changes);

/// Leaves out the groups without changes.
std::vector<GroupChanges> by_group(const Table& table, std::span<const Batch> changes);

uint64_t count_rows(std::span<const GroupChanges> changes);

}  // namespace swathe
