#include "sql/literals.h"

#include <algorithm>

#include "base/names.h"
#include "functions/nested_types.h"

namespace swathe::binding {
namespace {

/// The value of digits in any base, with perhaps one point. None if a DECIMAL cannot hold it.
std::optional<Value> exact_number(std::string_view digits, int base, bool negative) {
  const size_t point = digits.find('.');
  const size_t scale = point == digits.npos ? 0 : digits.size() - point - 1;
  if (scale > Type::kMaxPrecision) return std::nullopt;
  const Int128 largest = power_of_ten(Type::kMaxPrecision) - 1;
  Int128 number = 0;
  for (const char c : digits) {
    if (c == '.') continue;
    const int digit = c <= '9' ? c - '0' : c - 'a' + 10;
    if (number > (largest - digit) / base) return std::nullopt;
    number = number * base + digit;
  }
  int precision = std::max<int>(scale, 1);
  while (precision < Type::kMaxPrecision && number >= power_of_ten(precision)) ++precision;
  if (negative) number = -number;
  for (const Type type : {TypeId::kInteger, TypeId::kBigInt}) {
    if (point == digits.npos && type.range().contains(number)) return Value::integer(type, number);
  }
  return Value::integer(Type::decimal(precision, static_cast<int>(scale)), number);
}

ExprPtr bind_number(std::string_view written, Span span) {
  std::string text = fold_case(written);
  std::erase(text, '_');
  const bool negative = text.starts_with('-');
  const std::string_view number = std::string_view(text).substr(negative);
  const int base = number.starts_with("0x")   ? 16
                   : number.starts_with("0o") ? 8
                   : number.starts_with("0b") ? 2
                                              : 10;
  if (base != 10 || number.find('e') == number.npos) {
    std::optional<Value> exact = exact_number(number.substr(base == 10 ? 0 : 2), base, negative);
    if (exact) return make_constant(std::move(*exact), span);
    if (base != 10) throw SqlError(ErrorCode::kOverflow, span, "the number is out of range");
  }
  const ExprPtr untyped = make_constant(Value::text(text, TypeId::kUnknown), span);
  return make_cast(untyped, TypeId::kDouble, CastContext::kExplicit, span);
}

}  // namespace

ExprPtr bind_literal(const ast::Literal& literal, Span span) {
  using enum ast::Literal::Kind;
  switch (literal.kind) {
    case kNull: return make_constant(Value(), span);
    case kTrue:
    case kFalse: return make_constant(Value::boolean(literal.kind == kTrue), span);
    case kNumber: return bind_number(literal.text, span);
    case kString: return make_constant(Value::text(literal.text, TypeId::kUnknown), span);
  }
  SWATHE_UNREACHABLE();
}

ExprPtr with_known_type(ExprPtr expr) {
  const Type type = settled(expr->type);
  return make_cast(std::move(expr), type, CastContext::kImplicit);
}

Type common_column_type(std::span<const ExprPtr> values, std::string_view construct) {
  std::optional<Type> common;
  for (const ExprPtr& value : values) {
    if (value->type.id() == TypeId::kUnknown || value->type == common) continue;
    const std::optional<Type> wider = common ? common_type(*common, value->type) : value->type;
    if (!wider) {
      throw SqlError(ErrorCode::kTypeMismatch, value->span, "{} types {} and {} cannot be matched",
                     construct, common->to_string(), value->type.to_string());
    }
    common = wider;
  }
  return settled(common.value_or(Type()));
}

}  // namespace swathe::binding
