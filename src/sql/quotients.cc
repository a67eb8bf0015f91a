#include "sql/quotients.h"

#include "functions/coercion.h"

namespace swathe::binding {
namespace {

/// Whether the value may have been exact before it met a DOUBLE.
bool was_exact(const Expr& value) {
  return value.kind == ExprKind::kConstant || is_exact_number(value.type) ||
         (value.is_call("cast") && is_exact_number(value.args[0]->type));
}

bool is_quotient(const Context& context, const Expr& value) {
  if (value.type.id() != TypeId::kDouble) return false;
  if (value.kind == ExprKind::kColumn) return context.quotients.contains(value.id);
  const bool divides = value.is_call("divide");
  if (divides && is_exact_number(value.args[0]->type)) return true;
  if (!divides && !value.is_call("multiply") && !value.is_call("plus") && !value.is_call("minus") &&
      !value.is_call("negate") && value.kind != ExprKind::kCoalesce) {
    return false;
  }
  bool found = false;
  for (const ExprPtr& operand : value.args) {
    if (was_exact(*operand)) continue;
    if (!is_quotient(context, *operand)) return false;
    found = true;
  }
  return found;
}

}  // namespace

void note_quotient(Context& context, const Column& column, const Expr& value) {
  if (is_quotient(context, value)) context.quotients.insert(column.id);
}

void note_quotient(Context& context, const Column& column, const AggregateFunction& function) {
  if (function.name == "avg" && is_exact_number(function.parameters[0])) {
    context.quotients.insert(column.id);
  }
}

ExprPtr rounded_if_quotient(const Context& context, ExprPtr value) {
  if (!is_quotient(context, *value)) return value;
  const Span span = value->span;
  return make_call("round", {std::move(value), make_constant(Value::bigint(0))}, span);
}

}  // namespace swathe::binding
