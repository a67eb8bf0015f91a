// Turns written literals into values, and settles the types of those that have none.
#pragma once

#include "sql/type_names.h"

namespace swathe::binding {

/// A number is INTEGER, BIGINT or DECIMAL, whichever first holds it; with an exponent, or more
/// digits than those, it is DOUBLE. A string's type is left to its context.
ExprPtr bind_literal(const ast::Literal& literal, Span span);

/// An untyped literal as TEXT, also within a list or struct, and anything else as it is.
ExprPtr with_known_type(ExprPtr expr);

/// The type that a column of VALUES or UNION takes.
Type common_column_type(std::span<const ExprPtr> values, std::string_view construct);

}  // namespace swathe::binding
