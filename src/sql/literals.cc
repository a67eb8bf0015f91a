#include "sql/literals.h"

#include <algorithm>
#include <charconv>

#include "base/names.h"
#include "sql/context.h"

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

struct TypeSpelling {
  std::string name;
  TypeId id;
};

/// PostgreSQL's internal name for each type comes first.
const TypeSpelling kTypeSpellings[] = {
    {"bool", TypeId::kBoolean},
    {"boolean", TypeId::kBoolean},
    {"tinyint", TypeId::kTinyInt},
    {"int1", TypeId::kTinyInt},
    {"int2", TypeId::kSmallInt},
    {"smallint", TypeId::kSmallInt},
    {"int4", TypeId::kInteger},
    {"int", TypeId::kInteger},
    {"integer", TypeId::kInteger},
    {"int8", TypeId::kBigInt},
    {"bigint", TypeId::kBigInt},
    {"numeric", TypeId::kDecimal},
    {"decimal", TypeId::kDecimal},
    {"dec", TypeId::kDecimal},
    {"float4", TypeId::kReal},
    {"real", TypeId::kReal},
    {"float8", TypeId::kDouble},
    {"float", TypeId::kDouble},
    {"double", TypeId::kDouble},
    {"double precision", TypeId::kDouble},
    {"text", TypeId::kText},
    {"string", TypeId::kText},
    {"varchar", TypeId::kText},
    {"char varying", TypeId::kText},
    {"character varying", TypeId::kText},
    {"char", TypeId::kText},
    {"character", TypeId::kText},
    {"bpchar", TypeId::kText},
    {"bytea", TypeId::kBytea},
    {"blob", TypeId::kBytea},
    {"date", TypeId::kDate},
    {"time", TypeId::kTime},
    {"time without time zone", TypeId::kTime},
    {"timestamp", TypeId::kTimestamp},
    {"timestamp without time zone", TypeId::kTimestamp},
    {"datetime", TypeId::kTimestamp},
    {"timestamptz", TypeId::kTimestampTz},
    {"timestamp with time zone", TypeId::kTimestampTz},
    {"interval", TypeId::kInterval},
};

constexpr std::string_view kUnsupportedTypes[] = {"list",
                                                  "struct",
                                                  "map",
                                                  "union",
                                                  "enum",
                                                  "json",
                                                  "jsonb",
                                                  "uuid",
                                                  "bit",
                                                  "money",
                                                  "serial",
                                                  "bigserial",
                                                  "hugeint",
                                                  "utinyint",
                                                  "usmallint",
                                                  "uinteger",
                                                  "ubigint",
                                                  "timetz",
                                                  "time with time zone"};

TypeId find_type(const std::string& spelling, Span span) {
  const auto* found = std::ranges::find(kTypeSpellings, spelling, &TypeSpelling::name);
  if (found != std::end(kTypeSpellings)) return found->id;
  if (std::ranges::count(kUnsupportedTypes, spelling) > 0) unsupported(span, "type " + spelling);
  std::vector<std::string> names;
  for (const TypeSpelling& known : kTypeSpellings) names.push_back(known.name);
  throw SqlError(ErrorCode::kUnknownObject, span, "no type named \"{}\"", spelling)
      .with_suggestion(closest_name(spelling, names));
}

/// The number in the type's parentheses at `index`, which must lie within the bounds.
int modifier(const ast::TypeName& name, size_t index, std::string_view what, int least, int most) {
  const ast::TypeArgument& argument = name.arguments[index];
  const std::string& text = argument.word.text;
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (argument.type || error != std::errc() || *end != '\0' || number < least || number > most) {
    throw SqlError(ErrorCode::kInvalidArgument, name.span, "the {} of {} must be between {} and {}",
                   what, name.name, least, most);
  }
  return number;
}

Type decimal_type(const ast::TypeName& name) {
  const int precision = modifier(name, 0, "precision", 1, Type::kMaxPrecision);
  return Type::decimal(precision,
                       name.arguments.size() > 1 ? modifier(name, 1, "scale", 0, precision) : 0);
}

Type time_type(TypeId id, const ast::TypeName& name) {
  const int digits = modifier(name, 0, "precision", 0, 9);
  if (digits != 6 && digits != 9) unsupported(name.span, "a precision other than 6 or 9");
  return digits == 9 ? Type::nanoseconds(id) : id;
}

DeclaredType modified_type(TypeId id, const std::string& spelling, const ast::TypeName& name) {
  constexpr int kMaxLength = 10'485'760;
  const size_t count = name.arguments.size();
  if (id == TypeId::kInterval) unsupported(name.span, "an INTERVAL type with fields or precision");
  if (id == TypeId::kDecimal && count <= 2) return {decimal_type(name)};
  if (count == 1) {
    if (id >= TypeId::kTime && id <= TypeId::kTimestampTz) return {time_type(id, name)};
    if (id == TypeId::kText) return {id, modifier(name, 0, "length", 1, kMaxLength)};
    if (spelling == "float")
      return {modifier(name, 0, "precision", 1, 53) <= 24 ? TypeId::kReal : id};
  }
  throw SqlError(ErrorCode::kSyntax, name.span, "too many modifiers for type {}", spelling);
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

DeclaredType bind_type(const ast::TypeName& name) {
  const std::string spelling = fold_case(name.name);
  const TypeId id = find_type(spelling, name.span);
  if (!name.arguments.empty()) return modified_type(id, spelling, name);
  if (id == TypeId::kDecimal) return {Type::decimal(Type::kMaxPrecision, 12), std::nullopt, true};
  if (spelling == "char" || spelling == "character") return {id, 1};
  return {id};
}

std::string column_name_for(const ast::TypeName& name) {
  const std::string spelling = fold_case(name.name);
  if (spelling.find("var") != spelling.npos) return "varchar";
  if (spelling.find("char") != spelling.npos) return "bpchar";
  return std::ranges::find(kTypeSpellings, bind_type(name).type.id(), &TypeSpelling::id)->name;
}

ExprPtr with_known_type(ExprPtr expr) {
  if (expr->type.id() != TypeId::kUnknown) return expr;
  return make_cast(std::move(expr), TypeId::kText, CastContext::kImplicit);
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
  return common.value_or(TypeId::kText);
}

}  // namespace swathe::binding
