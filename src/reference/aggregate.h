// What each aggregate function means, on a plain list of rows.
#pragma once

#include "reference/run.h"

namespace swathe::reference {

/// `rows` has each row's arguments, NULL ones too, in the order in which the call sees them.
Cell aggregate_of(const AggregateFunction& function, std::vector<std::vector<Value>> rows,
                  bool distinct, Span span, const Run& run);

/// Sorts the rows, and drops their repeats.
void keep_distinct(std::vector<std::vector<Value>>& rows);

}  // namespace swathe::reference
