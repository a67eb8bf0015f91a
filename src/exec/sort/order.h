// Finds the order of rows that are in memory.
#pragma once

#include "exec/sort/key.h"

namespace swathe {

/// The row numbers in sorted order. Rows that tie keep their order.
Selection sort_order(const Batch& rows, std::span<const OrderColumn> order, const Tasks& tasks);

}  // namespace swathe
