// What a plan suggests about the rows that will probe a join. A wrong guess costs only time.
#pragma once

#include "plan/plan.h"

namespace swathe {

/// True if the integers of `key` seem to leave `plan` in ascending order.
bool seems_ascending(const Plan& plan, const Expr& key);

/// True if `plan` only reads, filters and projects a morsel's worth of rows or fewer.
bool is_short_scan(const Plan& plan);

}  // namespace swathe
