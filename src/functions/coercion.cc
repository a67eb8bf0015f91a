#include "functions/coercion.h"

#include "functions/nested_types.h"

namespace swathe {
namespace {

using enum CastContext;

std::optional<CastContext> between_numbers(const Type& from, const Type& to) {
  // Integers, DECIMAL, REAL and DOUBLE are declared in the order in which they widen.
  return from.id() <= to.id() ? kImplicit : kAssignment;
}

std::optional<CastContext> between_times(const Type& from, const Type& to) {
  const bool has_date = from.id() == TypeId::kDate || is_timestamp(from);
  if (from.id() == to.id() || (has_date && is_timestamp(to))) {
    return from.id() <= to.id() && from.scale() <= to.scale() ? kImplicit : kAssignment;
  }
  if (is_timestamp(from) && (to.id() == TypeId::kDate || to.id() == TypeId::kTime))
    return kAssignment;
  if (from.id() == TypeId::kTime && to.id() == TypeId::kInterval) return kImplicit;
  if (from.id() == TypeId::kInterval && to.id() == TypeId::kTime) return kAssignment;
  return std::nullopt;
}

std::optional<CastContext> to_json_context(const Type& from, const Type& to) {
  if (is_json(from)) return to == Type::jsonb() ? kImplicit : kAssignment;
  return from.is_nested() ? std::optional(kAssignment) : std::nullopt;
}

}  // namespace

std::optional<CastContext> cast_context(const Type& from, const Type& to) {
  if (from == to) return kImplicit;
  if (is_unknown(to)) return std::nullopt;
  if (is_unknown(from)) return kImplicit;
  if (to.id() == TypeId::kText) return kAssignment;
  if (from.id() == TypeId::kText) return kExplicit;
  if (is_json(to)) return to_json_context(from, to);
  if (is_json(from)) return kExplicit;
  if (from.is_nested() && to.is_nested()) return nested_cast_context(from, to);
  if (from.is_numeric() && to.is_numeric()) return between_numbers(from, to);
  if (std::minmax({from.id(), to.id()}) == std::pair(TypeId::kUuid, TypeId::kBytea)) {
    return kExplicit;
  }
  if (from.id() == TypeId::kBoolean && to.is_integer()) return kExplicit;
  if (from.is_integer() && to.id() == TypeId::kBoolean) return kExplicit;
  return between_times(from, to);
}

int whole_digits(const Type& type) {
  switch (type.id()) {
    case TypeId::kTinyInt: return 3;
    case TypeId::kSmallInt: return 5;
    case TypeId::kInteger: return 10;
    case TypeId::kBigInt: return 19;
    default: return type.precision() - type.scale();
  }
}

Type decimal_with(int whole, int scale) {
  return Type::decimal(std::clamp(whole + scale, 1, Type::kMaxPrecision), scale);
}

std::optional<Type> common_type(const Type& a, const Type& b) {
  if (a == b || is_unknown(b)) return a;
  if (is_unknown(a)) return b;
  if (a.is_nested() && b.is_nested()) return common_nested_type(a, b);
  if (is_exact_number(a) && is_exact_number(b) && !(a.is_integer() && b.is_integer())) {
    return decimal_with(std::max(whole_digits(a), whole_digits(b)), std::max(a.scale(), b.scale()));
  }
  if (is_timestamp(a) && is_timestamp(b) && a.scale() != b.scale())
    return Type::nanoseconds(std::max(a.id(), b.id()));
  if (cast_context(a, b) == kImplicit) return b;
  if (cast_context(b, a) == kImplicit) return a;
  return std::nullopt;
}

std::optional<Type> operand_type(const Type& a, const Type& b) {
  std::optional<Type> type = common_type(a, b);
  if (type && type->id() == TypeId::kReal && (is_exact_number(a) || is_exact_number(b)))
    return TypeId::kDouble;
  return type;
}

std::optional<Type> common_type_of(std::span<const Type> types) {
  std::optional<Type> common = Type();
  for (const Type& type : types) {
    if (common) common = common_type(*common, type);
  }
  return common && is_unknown(*common) ? TypeId::kText : common;
}

}  // namespace swathe
