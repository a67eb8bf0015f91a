// A window's frame: checks its bounds, and computes their offsets in the types that Window takes.
#include <cmath>

#include "expr/analysis.h"
#include "expr/literal.h"
#include "functions/coercion.h"
#include "sql/expr_binder.h"
#include "sql/windows.h"

namespace swathe::binding {
namespace {

using Kind = ast::FrameBound::Kind;

void check_bounds(const ast::Window& window) {
  const ast::Frame& frame = *window.frame;
  const auto refuse_if = [&](bool wrong, std::string_view problem) {
    if (wrong) throw SqlError(ErrorCode::kWindowing, window.span, "{}", problem);
  };
  const auto &start = frame.start, &end = frame.end;
  refuse_if(start.kind == Kind::kFollowing && !start.offset,
            "a frame cannot start at UNBOUNDED FOLLOWING");
  refuse_if(end.kind == Kind::kPreceding && !end.offset,
            "a frame cannot end at UNBOUNDED PRECEDING");
  refuse_if(start.kind > end.kind, "a frame cannot end before it starts");
  refuse_if(frame.unit == ast::Frame::Unit::kGroups && window.order_by.empty(),
            "a GROUPS frame needs an ORDER BY");
  refuse_if(frame.unit == ast::Frame::Unit::kRange && (start.offset || end.offset) &&
                window.order_by.size() != 1,
            "a RANGE frame with an offset needs exactly one ORDER BY key");
}

/// `offset` in the type of a distance between two values of `key`.
ExprPtr as_distance(const ExprPtr& offset, const Type& key) {
  const bool is_untyped = is_unknown(offset->type);
  const auto as = [&](const Type& type) { return make_cast(offset, type, CastContext::kImplicit); };
  if (key.is_integer()) {
    if (is_untyped || offset->type.is_integer()) return as(TypeId::kBigInt);
  } else if (key.id() == TypeId::kDecimal) {
    const ExprPtr number = as_short_decimal(offset);
    if (is_exact_number(number->type)) return number;
    if (is_untyped) return as(key);
  } else if (key.is_floating()) {
    if (is_untyped || offset->type.is_numeric()) return as(TypeId::kDouble);
  } else if (is_timestamp(key) || key.id() == TypeId::kDate || key.id() == TypeId::kTime ||
             key.id() == TypeId::kInterval) {
    if (is_untyped || offset->type.id() == TypeId::kInterval) return as(TypeId::kInterval);
  }
  throw SqlError(ErrorCode::kNotSupported, offset->span,
                 "a RANGE frame over {} cannot take an offset of type {}", key.to_string(),
                 offset->type.to_string());
}

bool is_negative(const Value& offset, const Type* key) {
  if (offset.type().is_floating()) return std::isnan(offset.as_double()) || offset.as_double() < 0;
  if (offset.type().id() != TypeId::kInterval) return offset.as_integer() < 0;
  if (key->id() == TypeId::kTime) return offset.as_interval().micros < 0;
  return compare(offset, Value::interval({})) < 0;
}

/// `offset` with at least `scale` decimals. If that is too large, so is any distance between keys.
Value with_scale(const Value& offset, int scale) {
  if (offset.type().scale() >= scale) return offset;
  const Type type = Type::decimal(Type::kMaxPrecision, scale);
  return convert_exactly(offset, type).value_or(Value::integer(type, type.range().max));
}

/// `range_key` is null for ROWS and GROUPS.
FrameBound bind_bound(Context& context, const Scope& scope, const ast::FrameBound& bound,
                      const Type* range_key) {
  FrameBound result{static_cast<FrameBound::Kind>(bound.kind)};
  if (!bound.offset) return result;
  constexpr std::string_view kClause = "a frame's offset";
  const Span span = bound.offset->span;
  Steps steps;
  ExprPtr written = bind_outside(context, scope, *bound.offset, kClause, steps);
  written = as_constant(context, written, std::move(steps), kClause);
  result.offset = evaluate_constant(
      *(range_key ? as_distance(written, *range_key) : as_row_count(written, kClause)));
  if (result.offset.is_null()) {
    throw SqlError(ErrorCode::kNullNotAllowed, span, "{} must not be NULL", kClause);
  }
  if (is_negative(result.offset, range_key)) {
    throw SqlError(ErrorCode::kInvalidFrameOffset, span, "{} must not be negative", kClause);
  }
  if (range_key && range_key->id() == TypeId::kDecimal) {
    result.offset = with_scale(result.offset, range_key->scale());
  }
  return result;
}

}  // namespace

WindowFrame bind_frame(Context& context, const Scope& scope, const ast::Window& window,
                       std::span<const OrderedExpr> order) {
  if (!window.frame) return {};
  check_bounds(window);
  const ast::Frame& frame = *window.frame;
  const bool is_range = frame.unit == ast::Frame::Unit::kRange && !order.empty();
  const Type* key = is_range ? &order[0].expr->type : nullptr;
  // The syntax tree and the plan list their choices in the same order.
  return {static_cast<WindowFrame::Unit>(frame.unit), bind_bound(context, scope, frame.start, key),
          bind_bound(context, scope, frame.end, key),
          static_cast<WindowFrame::Exclusion>(frame.exclusion)};
}

}  // namespace swathe::binding
