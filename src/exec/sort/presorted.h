// Notices rows that need no sorting, by comparing each with the one before it.
#pragma once

#include <optional>

#include "exec/sort/order.h"

namespace swathe {

/// GroupedOrder::breaks if the rows, of which there must be some, are in order. Gives up on nested
/// keys, and soon after the first row that is out of place.
std::optional<Array<uint8_t>> breaks_if_sorted(const Batch& rows,
                                               std::span<const OrderColumn> order,
                                               size_t group_keys, const Tasks& tasks);

}  // namespace swathe
