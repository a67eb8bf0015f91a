// Recognizes the subqueries that ask for the nearest row before or after the outer one. Joined
// pair by pair they take quadratic time, and as an ASOF join they do not.
#pragma once

#include "optimize/context.h"

namespace swathe {

/// `input` with the columns of `subquery`, and perhaps others, or null if it has neither form:
///
///   SELECT max(t) FROM b WHERE b.k = a.k AND b.t < a.t
///   SELECT ... FROM b WHERE b.k = a.k AND b.t < a.t ORDER BY b.t DESC LIMIT 1
///
/// With `pads`, a row for which the subquery has none is kept. The result may hold Apply nodes.
PlanPtr join_nearest_row(Context& context, const PlanPtr& input, const PlanPtr& subquery,
                         bool pads);

}  // namespace swathe
