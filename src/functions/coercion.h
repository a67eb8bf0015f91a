// Which types convert to which, and the types that operands are brought to.
#pragma once

#include "functions/function.h"

namespace swathe {

inline bool is_unknown(const Type& type) { return type.id() == TypeId::kUnknown; }
inline bool is_exact_number(const Type& type) {
  return type.is_integer() || type.id() == TypeId::kDecimal;
}
inline bool is_timestamp(const Type& type) {
  return type.id() == TypeId::kTimestamp || type.id() == TypeId::kTimestampTz;
}

/// For a time or timestamp.
inline Int128 ticks_per_second(const Type& type) { return power_of_ten(type.scale()); }

/// The most permissive context that has this cast, if any has.
std::optional<CastContext> cast_context(const Type& from, const Type& to);

/// The digits before the point that an integer or decimal type can have.
int whole_digits(const Type& type);

/// A decimal with room for these digits, as far as 38 allow.
Type decimal_with(int whole, int scale);

/// The type in which an operator takes both. It differs from common_type() in that REAL with any
/// other number gives DOUBLE.
std::optional<Type> operand_type(const Type& a, const Type& b);

/// The common type of all, which is TEXT if all are unknown.
std::optional<Type> common_type_of(std::span<const Type> types);

}  // namespace swathe
