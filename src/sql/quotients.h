// The DOUBLEs that PostgreSQL would hold as NUMERIC: averages, variances and quotients of exact
// numbers, and what is computed from them.
//
// It rounds a NUMERIC's ties away from zero and a DOUBLE's to even, so round(avg(x)) gives its
// answer only if the binder remembers where the value came from.
#pragma once

#include "sql/context.h"

namespace swathe::binding {

/// Remembers `column` if its value is such a number.
void note_quotient(Context& context, const Column& column, const Expr& value);
void note_quotient(Context& context, const Column& column, const AggregateFunction& function,
                   std::span<const ExprPtr> args);

/// Such a number rounded to a whole one, with ties away from zero. Any other value as it is.
ExprPtr rounded_if_quotient(const Context& context, ExprPtr value);

}  // namespace swathe::binding
