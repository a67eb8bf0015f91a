#include "sql/series.h"

#include "expr/analysis.h"
#include "expr/literal.h"
#include "functions/coercion.h"
#include "sql/clauses.h"
#include "sql/literals.h"
#include "storage/series.h"

namespace swathe::binding {
namespace {

ExprPtr integer(int value) { return make_constant(Value::integer(TypeId::kInteger, value)); }

/// A literal such as 1e6 is a DOUBLE here, but PostgreSQL's users write it for an exact number.
ExprPtr exact_if_literal(const ExprPtr& arg) {
  if (arg->kind != ExprKind::kConstant || !arg->type.is_floating() || arg->value.is_null()) {
    return arg;
  }
  const Value text = Value::text(format_value(arg->value), TypeId::kUnknown);
  const ExprPtr exact = as_short_decimal(make_constant(text, arg->span));
  return is_unknown(exact->type) ? arg : exact;
}

/// The type of a series with a DOUBLE argument, which in PostgreSQL would often be a NUMERIC.
Type fit_floating(std::vector<ExprPtr>& args, bool leaves_out_last) {
  const Expr& step = *args[2];
  const bool counts_up = step.type.is_integer() && step.kind == ExprKind::kConstant &&
                         !step.value.is_null() && step.value.as_integer() > 0;
  if (!counts_up || !args[0]->type.is_integer()) return Type::decimal(Type::kMaxPrecision, 12);
  args[1] = make_call(leaves_out_last ? "ceil" : "floor", {args[1]}, args[1]->span);
  return TypeId::kBigInt;
}

/// The distance between two values, in the units that their type counts. None if it varies.
std::optional<Int128> stride_of(const Value& step, const Type& type) {
  if (step.type().id() != TypeId::kInterval) return step.as_integer();
  const Interval interval = step.as_interval();
  const bool days_vary = type.id() == TypeId::kTimestampTz;
  if (interval.months != 0 || (days_vary && interval.days != 0)) return std::nullopt;
  return Int128{interval.days} * kMicrosPerDay + interval.micros;
}

}  // namespace

Series type_series(std::string name, std::vector<ExprPtr> args, Span span) {
  const auto require = [&](bool fits) {
    if (fits) return;
    throw SqlError(ErrorCode::kUnknownFunction, span, "{} does not take these arguments", name)
        .with_hint("it takes two numbers and perhaps a step, or two timestamps and an interval");
  };
  require(!args.empty() && args.size() <= 3);
  if (args.size() == 1) args.insert(args.begin(), integer(0));
  std::ranges::transform(args, args.begin(), exact_if_literal);
  Type type = common_column_type(std::span(args).first(2), name);
  const bool steps_in_time = args.size() == 3 && args[2]->type.id() == TypeId::kInterval;
  if (steps_in_time && is_unknown(args[0]->type) && is_unknown(args[1]->type)) {
    type = TypeId::kTimestampTz;
  }
  const bool over_time = type.id() == TypeId::kDate || is_timestamp(type);
  if (over_time) {
    require(args.size() == 3);
    require(is_unknown(args[2]->type) || args[2]->type.id() == TypeId::kInterval);
    type = type.id() == TypeId::kTimestampTz ? TypeId::kTimestampTz : TypeId::kTimestamp;
  } else {
    require(type.is_numeric() || type.id() == TypeId::kText);
    if (args.size() == 2) args.push_back(integer(1));
    require(is_unknown(args[2]->type) || args[2]->type.is_numeric());
    type = common_column_type(args, name);
    require(type.is_numeric());
    if (type.is_floating()) type = fit_floating(args, name == "range");
    if (type.id() < TypeId::kInteger) type = TypeId::kInteger;
    if (name == "range" && type.is_integer()) type = TypeId::kBigInt;
  }
  const auto cast = [&](size_t i, const Type& to) {
    return make_cast(args[i], to, CastContext::kAssignment);
  };
  return {std::move(name), cast(0, type), cast(1, type),
          cast(2, over_time ? TypeId::kInterval : type), span};
}

PlanPtr scan_series(Context& context, const Series& series) {
  for (const ExprPtr& arg : {series.first, series.last, series.step}) {
    if (!columns_of(*arg).empty()) return nullptr;
  }
  const Value first = evaluate_constant(*series.first), last = evaluate_constant(*series.last);
  const Value step = evaluate_constant(*series.step);
  const auto scan = [&](int64_t from, int64_t to, int64_t by) {
    return make_scan(context, series.name, make_series({series.name, first.type()}, from, to, by));
  };
  if (first.is_null() || last.is_null() || step.is_null()) return scan(1, 0, 1);
  const std::optional<Int128> stride = stride_of(step, first.type());
  if (!stride) return nullptr;
  for (const Int128 number : {first.as_integer(), last.as_integer(), *stride}) {
    if (!Range::of<int64_t>().contains(number)) return nullptr;
  }
  if (*stride == 0) {
    throw SqlError(ErrorCode::kInvalidArgument, series.span, "the step of a series cannot be zero");
  }
  const Int128 end = last.as_integer() - (series.name != "range" ? 0 : *stride > 0 ? 1 : -1);
  if (!first.type().range().contains(end)) return scan(1, 0, 1);
  return scan(first.as_integer(), end, *stride);
}

ExprPtr list_of(const Series& series) {
  return make_call(series.name, {series.first, series.last, series.step}, series.span);
}

}  // namespace swathe::binding
