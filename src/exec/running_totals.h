// The first half of a prefix sum on all workers.
#pragma once

#include <numeric>
#include <vector>

#include "exec/tasks.h"

namespace swathe {

/// For each chunk of `rows`, and then for their end, the sum of `total_of` the chunks before it.
template <class T, class TotalOf>
std::vector<T> running_totals(const Tasks& tasks, size_t rows, TotalOf total_of) {
  std::vector<T> totals(chunk_count(rows) + 1, 0);
  tasks.for_each_chunk(rows, [&](RowRange chunk) { totals[chunk.index + 1] = total_of(chunk); });
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  return totals;
}

}  // namespace swathe
