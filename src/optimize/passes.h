// The steps that optimizer.cc puts in order. Each is described in the file that defines it.
//
// A rule looks at one node and returns a replacement, or null. A pass takes a whole tree. Unless it
// says otherwise, either returns a plan with the same columns in the same order.
#pragma once

#include "optimize/context.h"

namespace swathe {

// Rules.
PlanPtr filter_before_subqueries(Context& context, const PlanPtr& plan);
PlanPtr find_join_keys(Context& context, const PlanPtr& plan);

// Passes.
PlanPtr unnest(Context& context, const PlanPtr& plan);

}  // namespace swathe
