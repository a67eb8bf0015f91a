// Rewrites a bound query into one that the executor can run, and run fast.
//
// No rewrite adds an error: a fallible expression never meets a row that would not have reached it
// in written order.
#pragma once

#include "base/settings.h"
#include "plan/plan.h"

namespace swathe {

/// With optimizer=off, this only unnests subqueries and finds join keys.
Query optimize(Query query, const Settings& settings);

}  // namespace swathe
