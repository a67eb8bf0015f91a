// Runs any aggregate over lists of rows, in time that grows with their total length.
//
// GROUP BY does that for the calls that must see a whole group at once. A window can do it for its
// frames.
#pragma once

#include "exec/sort/key.h"
#include "functions/aggregate.h"

namespace swathe {

/// One result for each of `lists`, which may be empty or NULL, and may overlap. Their elements are
/// structs of the call's arguments, or of any one field without NULLs for `count(*)`, and then of
/// any other fields. The function sees each list in `order`, which names fields, and otherwise as
/// it stands. With `distinct`, the order may name only arguments.
Vector aggregate_lists(const AggregateFunction& function, const Vector& lists, bool distinct,
                       std::span<const OrderColumn> order, const Tasks& tasks);

}  // namespace swathe
