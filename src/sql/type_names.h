// The types that SQL text names, and casts to them.
#pragma once

#include "expr/expr.h"
#include "sql/syntax/ast.h"

namespace swathe::binding {

struct DeclaredType {
  Type type;
  std::optional<uint32_t> max_length;  ///< From VARCHAR(n) or CHAR(n).
  bool is_bare_numeric = false;        ///< A cast to it keeps an exact operand's scale.
  std::optional<int> second_digits;    ///< A cast to it rounds the seconds to so many decimals.
  std::string interval_fields;         ///< Such as "day to minute", or empty.
};

bool is_type_name(std::string_view name);
DeclaredType bind_type(const ast::TypeName& name);

/// An explicit cast, which also cuts or rounds the value as the type's modifiers say.
ExprPtr cast_as_declared(ExprPtr operand, const DeclaredType& declared, Span span);

/// The name of a result column that is a cast to this type, such as "int4".
std::string column_name_for(const ast::TypeName& name);

/// What pg_typeof calls a type, such as "double precision".
std::string postgres_name(const Type& type);

}  // namespace swathe::binding
