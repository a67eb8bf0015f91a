// Passes the profiles of expression programs on to the registered ExprSetListeners.
#pragma once

#include "expr/profile.h"
#include "swathe/expr_set.h"

namespace swathe::api {

/// Leaves out columns, constants and whatever never ran.
ExprStatsByName totals_by_name(std::span<const ExprProfile> trees);

}  // namespace swathe::api
