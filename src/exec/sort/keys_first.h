// Late materialization for a top-N over files.
//
// A split that has even one row within the cutoff costs a page of every column, and until the
// cutoff is tight, many have. So a top-N of wide rows first runs on its keys alone. It then runs
// again with all columns, on just the splits that had the winners.
#pragma once

#include "plan/rewrite.h"

namespace swathe {

/// Whether that is both sound and likely to pay, for a top-N that must hold `columns`.
bool should_find_keys_first(const Sort& sort, const ColumnSet& columns);

}  // namespace swathe
