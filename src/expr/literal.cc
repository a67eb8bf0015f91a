#include "expr/literal.h"

#include <charconv>

#include "base/session_clock.h"
#include "base/time_zone.h"

namespace swathe {
namespace {

bool is_exact_number(const Type& type) {
  return type.is_integer() || type.id() == TypeId::kDecimal;
}

/// Whether the type's values convert to one another by a fixed factor.
bool is_local_time(const Type& type) {
  if (type.id() == TypeId::kTimestampTz) return SessionClock::current().zone->is_utc();
  return type.id() == TypeId::kDate || type.id() == TypeId::kTimestamp;
}

bool count_the_same_thing(const Type& a, const Type& b) {
  return (is_exact_number(a) && is_exact_number(b)) || (is_local_time(a) && is_local_time(b));
}

/// How many of a type's steps make 1, or make a day.
Int128 steps_per_unit(const Type& type) {
  const bool counts_seconds = type.id() == TypeId::kTimestamp || type.id() == TypeId::kTimestampTz;
  return power_of_ten(type.scale()) * (counts_seconds ? 86'400 : 1);
}

struct Floor {
  Value value;
  bool exact;
};

/// The greatest value of type `to` that is not above `value`, if it lies within that type's range.
std::optional<Floor> floor_in(const Value& value, const Type& to) {
  if (!count_the_same_thing(value.type(), to)) return std::nullopt;
  if (value.is_null()) return Floor{Value::null(to), true};
  // Infinity has no place among the steps of another type.
  const Int128 infinity = value.type().range().max;
  if (is_local_time(to) && (value.as_integer() >= infinity || value.as_integer() <= -infinity)) {
    return std::nullopt;
  }
  const Int128 from_steps = steps_per_unit(value.type()), to_steps = steps_per_unit(to);
  Int128 steps = value.as_integer(), remainder = 0;
  if (to_steps >= from_steps) {
    if (__builtin_mul_overflow(steps, to_steps / from_steps, &steps)) return std::nullopt;
  } else {
    remainder = steps % (from_steps / to_steps);
    steps = steps / (from_steps / to_steps) - (remainder < 0);
  }
  if (!to.range().contains(steps)) return std::nullopt;
  return Floor{Value::integer(to, steps), remainder == 0};
}

struct Comparison {
  std::string_view name;
  std::string_view mirrored;
  /// What gives the same results against the floor of a constant that lies between two values.
  std::string_view against_floor;
};

constexpr Comparison kComparisons[] = {
    {"eq", "eq"},
    {"ne", "ne"},
    {"lt", "gt", "le"},
    {"le", "ge", "le"},
    {"gt", "lt", "gt"},
    {"ge", "le", "gt"},
    {"is_distinct_from", "is_distinct_from"},
    {"is_not_distinct_from", "is_not_distinct_from"},
};

/// The digits after the point that a number in this text needs.
int scale_of_text(std::string_view text) {
  int64_t scale = 0;
  if (const size_t point = text.find('.'); point != text.npos) {
    scale = std::min(text.find_first_not_of("0123456789", point + 1), text.size()) - point - 1;
  }
  if (const size_t e = text.find_first_of("eE"); e != text.npos) {
    int exponent = 0;
    const size_t start = e + (text.substr(e + 1).starts_with('+') ? 2 : 1);
    std::from_chars(text.data() + start, text.data() + text.size(), exponent);
    scale -= exponent;
  }
  return static_cast<int>(std::clamp<int64_t>(scale, 0, Type::kMaxPrecision));
}

}  // namespace

std::optional<Value> convert_exactly(const Value& value, const Type& to) {
  std::optional<Floor> floor = floor_in(value, to);
  if (!floor || !floor->exact) return std::nullopt;
  return std::move(floor->value);
}

ExprPtr as_short_decimal(const ExprPtr& expr) {
  if (expr->kind != ExprKind::kConstant || expr->value.is_null()) return expr;
  Value number = expr->value;
  if (expr->type.id() == TypeId::kUnknown) {
    const Value text = Value::text(expr->value.as_text());
    const Type wide = Type::decimal(Type::kMaxPrecision, scale_of_text(text.as_text()));
    const FunctionPtr parse = resolve_cast(text.type(), wide, CastContext::kExplicit);
    if (parse->apply_row({&text, 1}, number) != Fault::kNone) return expr;
  } else if (!expr->type.is_integer()) {
    return expr;
  }
  int digits = 1;
  for (Int128 rest = number.as_integer() / 10; rest != 0; rest /= 10) ++digits;
  const int scale = number.type().scale();
  const Type type = Type::decimal(std::max(digits, scale), scale);
  return make_constant(Value::integer(type, number.as_integer()), expr->span);
}

ExprPtr without_widening(const ExprPtr& expr) {
  if (!expr->is_call("cast")) return expr;
  const Type &from = expr->args[0]->type, &to = expr->type;
  if (!count_the_same_thing(from, to) || steps_per_unit(from) > steps_per_unit(to)) return expr;
  // A date too late for a timestamp still compares with one, as in PostgreSQL.
  const Bounds any{from.range()};
  if (from.id() != TypeId::kDate && expr->function->can_fail({&any, 1})) return expr;
  return without_widening(expr->args[0]);
}

ExprPtr compare_in_own_type(std::string_view name, const ExprPtr& left, const ExprPtr& right,
                            Span span) {
  const auto* comparison = std::ranges::find(kComparisons, name, &Comparison::name);
  if (comparison == std::end(kComparisons)) return nullptr;
  if (left->kind == ExprKind::kConstant) {
    if (right->kind == ExprKind::kConstant) return nullptr;
    return make_call(comparison->mirrored, {right, left}, span);
  }
  if (right->kind != ExprKind::kConstant) return nullptr;
  const ExprPtr operand = without_widening(left);
  if (operand->type == right->type) return nullptr;
  std::optional<Floor> floor = floor_in(right->value, operand->type);
  if (!floor || (!floor->exact && comparison->against_floor.empty())) return nullptr;
  return make_call(floor->exact ? name : comparison->against_floor,
                   {operand, make_constant(std::move(floor->value), right->span)}, span);
}

}  // namespace swathe
