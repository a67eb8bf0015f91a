// Repeats each row a computed number of times, with joins alone.
#pragma once

#include "sql/context.h"

namespace swathe::binding {

struct Repeated {
  PlanPtr plan;
  /// Numbers the copies of a row from 0.
  ExprPtr index;
};

/// Each row of `input`, `count` times: not at all if that is NULL or not positive.
Repeated repeat_rows(Context& context, const PlanPtr& input, const ExprPtr& count, Span span);

}  // namespace swathe::binding
