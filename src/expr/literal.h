// Fits literals to what they meet, so that the other operand needs no cast.
//
// Scans turn `column op constant` into range filters, so a comparison takes that shape wherever it
// can without changing any result.
#pragma once

#include <optional>

#include "expr/expr.h"

namespace swathe {

/// The same value in another type, if both types count exact units and `to` can hold it.
std::optional<Value> convert_exactly(const Value& value, const Type& to);

/// An integer or quoted literal as a DECIMAL of just the digits that it has. Anything else, and
/// text that is no number, is returned as it is.
ExprPtr as_short_decimal(const ExprPtr& expr);

/// `left name right` as `operand op constant` in the operand's own type. Null if `name` is not a
/// comparison, or there is no such form, or it has that form already.
ExprPtr compare_in_own_type(std::string_view name, const ExprPtr& left, const ExprPtr& right,
                            Span span);

/// The operand of a cast that keeps all values apart and in order, or else `expr` itself.
ExprPtr without_widening(const ExprPtr& expr);

}  // namespace swathe
