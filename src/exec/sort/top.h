// The first rows of a sort, without holding the others.
#pragma once

#include "exec/sort/merge.h"

namespace swathe {

/// Beyond this, sorting candidates again and again costs more than sorting everything once.
inline constexpr uint64_t kLargestTop = 1 << 17;

/// Runs `input` to its end. The result starts with the rows that the job wants, at least one, and
/// has a column more than the input.
Sorted sort_top(const Pipeline& input, SortJob job, const RunContext& context);

/// Runs `input`, which is a scan's morsels, and settles the job's cutoff on those that have the
/// wanted rows. It stays unsettled if even their keys do not fit in memory.
void settle_cutoff(const Pipeline& input, const SortJob& job, const RunContext& context);

}  // namespace swathe
