// Turns written types and literals into types and values.
#pragma once

#include "expr/expr.h"
#include "sql/syntax/ast.h"

namespace swathe::binding {

/// A number is INTEGER, BIGINT or DECIMAL, whichever first holds it; with an exponent, or more
/// digits than those, it is DOUBLE. A string's type is left to its context.
ExprPtr bind_literal(const ast::Literal& literal, Span span);

struct DeclaredType {
  Type type;
  std::optional<uint32_t> max_length;  ///< From VARCHAR(n) or CHAR(n).
  bool is_bare_numeric = false;        ///< A cast to it keeps an exact operand's scale.
};

DeclaredType bind_type(const ast::TypeName& name);

/// The name of a result column that is a cast to this type, such as "int4".
std::string column_name_for(const ast::TypeName& name);

/// An untyped literal as TEXT, and anything else as it is.
ExprPtr with_known_type(ExprPtr expr);

/// The type that a column of VALUES or UNION takes.
Type common_column_type(std::span<const ExprPtr> values, std::string_view construct);

}  // namespace swathe::binding
