// Names, literals, operators and casts, and the entry points of the expression binder.
#include "sql/expr_binder.h"

#include <utility>

#include "base/names.h"
#include "expr/analysis.h"
#include "expr/literal.h"
#include "sql/grouping.h"
#include "sql/literals.h"

namespace swathe::binding {
namespace {

struct OperatorFunction {
  std::string_view symbol;
  std::string_view function;
  bool negated = false;
};

constexpr OperatorFunction kInfixOperators[] = {
    {"+", "plus"},         {"-", "minus"},          {"*", "multiply"},
    {"%", "mod"},          {"^", "power"},          {"||", "concat_operator"},
    {"^@", "starts_with"}, {"~~", "like"},          {"!~~", "like", true},
    {"~~*", "ilike"},      {"!~~*", "ilike", true},
};

ExprPtr bind_prefix(const std::string& symbol, ExprPtr operand, Span span) {
  if (symbol == "-") return make_call("negate", {std::move(operand)}, span);
  if (symbol == "@") return make_call("abs", {std::move(operand)}, span);
  if (symbol != "+") unsupported(span, "the prefix operator " + symbol);
  if (operand->type.is_numeric() || operand->type.id() == TypeId::kInterval) return operand;
  if (operand->type.id() != TypeId::kUnknown) {
    throw SqlError(ErrorCode::kUnknownFunction, span, "there is no operator + {}",
                   operand->type.to_string());
  }
  if (operand->value.is_null()) return operand;
  return make_cast(std::move(operand), TypeId::kDouble, CastContext::kImplicit, span);
}

/// Rejects the nodes that are values nowhere, or not yet.
[[noreturn]] void reject(const ast::Expr& expr) {
  if (expr.as<ast::Default>()) {
    throw SqlError(ErrorCode::kSyntax, expr.span, "DEFAULT is not allowed in this context");
  }
  if (expr.as<ast::NamedArgument>()) unsupported(expr.span, "a named argument here");
  if (expr.as<ast::GroupingSets>()) unsupported(expr.span, "grouping by ROLLUP, CUBE or sets");
  if (expr.as<ast::Collate>()) unsupported(expr.span, "COLLATE");
  if (expr.as<ast::Row>()) unsupported(expr.span, "a row outside a comparison");
  if (expr.as<ast::List>() || expr.as<ast::Subscript>())
    unsupported(expr.span, "working with lists");
  unsupported(expr.span, "working with structs");
}

ExprPtr cast_as_declared(ExprPtr operand, const DeclaredType& declared, Span span) {
  Type type = declared.type;
  if (declared.is_bare_numeric) {
    if (operand->type.id() == TypeId::kUnknown) operand = as_short_decimal(operand);
    if (operand->type.id() == TypeId::kDecimal) return operand;
    if (operand->type.is_integer()) type = Type::decimal(19, 0);
  }
  ExprPtr cast = make_cast(std::move(operand), type, CastContext::kExplicit, span);
  if (!declared.max_length) return cast;
  const Value length = Value::integer(TypeId::kInteger, *declared.max_length);
  return make_call("left", {std::move(cast), make_constant(length)}, span);
}

void add_conjuncts(Context& context, const Scope& scope, const ast::Expr& expr, Conditions& all) {
  if (const auto* junction = expr.as<ast::Junction>(); junction && junction->is_and) {
    const Context::Nesting nesting(context, expr.span);
    for (const ast::Expr* operand : junction->operands)
      add_conjuncts(context, scope, *operand, all);
    return;
  }
  Steps steps;
  const ExprPtr test = ExprBinder(context, scope, steps).bind_boolean(expr, scope.clause);
  for (ExprPtr& conjunct : conjuncts_of(test)) {
    all.push_back({std::exchange(steps, {}), std::move(conjunct)});
  }
}

}  // namespace

ExprPtr ExprBinder::bind(const ast::Expr& expr) {
  const Context::Nesting nesting(context_, expr.span);
  if (in_alias_ || !context_.open_views.empty()) context_.count_repeat(expr.span);
  const ExprPtr bound = std::visit(
      [&](const auto& node) -> ExprPtr {
        if constexpr (requires { this->bind_node(node, expr); }) return bind_node(node, expr);
        reject(expr);
      },
      expr.node);
  return scope_.grouping ? scope_.grouping->as_key(bound) : bound;
}

ExprPtr ExprBinder::bind_boolean(const ast::Expr& expr, std::string_view construct) {
  ExprPtr bound = bind(expr);
  if (bound->type.id() != TypeId::kBoolean && bound->type.id() != TypeId::kUnknown) {
    throw SqlError(ErrorCode::kTypeMismatch, expr.span, "argument of {} must be BOOLEAN, not {}",
                   construct, bound->type.to_string());
  }
  return make_cast(std::move(bound), TypeId::kBoolean, CastContext::kImplicit);
}

ExprBinder::Exprs ExprBinder::bind_all(const ast::Exprs& exprs) {
  Exprs bound;
  for (const ast::Expr* expr : exprs) bound.push_back(bind(*expr));
  return bound;
}

ExprPtr ExprBinder::bind_node(const ast::Literal& literal, const ast::Expr& whole) {
  return bind_literal(literal, whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::IntervalOf& interval, const ast::Expr& whole) {
  if (interval.last_unit) unsupported(whole.span, "an INTERVAL with a range of fields");
  const std::string unit = fold_case(interval.unit->text);
  const bool in_quarters = unit.starts_with("quarter");
  const Value one = Value::text(in_quarters ? "3 months" : "1 " + unit, TypeId::kUnknown);
  const ExprPtr step = make_cast(make_constant(one), TypeId::kInterval, CastContext::kExplicit);
  ExprPtr amount = bind(*interval.amount);
  if (amount->type.id() == TypeId::kUnknown) {
    amount = as_short_decimal(amount);
    if (amount->type.id() == TypeId::kUnknown && !amount->value.is_null()) {
      throw SqlError(ErrorCode::kInvalidDatetime, amount->span,
                     "an INTERVAL that is followed by its unit must be a plain number");
    }
  }
  return fold_constants(make_call("multiply", {step, std::move(amount)}, whole.span));
}

ExprPtr ExprBinder::bind_node(const ast::Parameter& parameter, const ast::Expr& whole) {
  if (parameter.number > context_.parameters.size()) {
    throw SqlError(ErrorCode::kUnknownParameter, whole.span, "there is no parameter ${}",
                   parameter.number);
  }
  return make_constant(context_.parameters[parameter.number - 1], whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::ColumnRef& reference, const ast::Expr& whole) {
  const ast::Names& path = reference.path;
  if (const Column* column = scope_.find_column(path)) return make_column(*column, whole.span);
  if (path.size() == 1) {
    if (ExprPtr aliased = bind_alias(path[0])) return aliased;
    const std::string name = fold_case(path[0].text);
    if (ExprPtr time = name == "now" ? nullptr : bind_clock(name, whole.span)) return time;
  }
  throw scope_.missing_column(path);
}

ExprPtr ExprBinder::bind_alias(const ast::Name& name) {
  const std::span<const ast::Aliased> items = scope_.aliases;
  std::vector<Column> aliases;
  for (const ast::Aliased& item : items)
    aliases.push_back({.name = item.alias ? item.alias->text : ""});
  const std::optional<size_t> place = find_by_name(aliases, name);
  if (!place) return nullptr;
  if (items[*place].expr->has_subquery) unsupported(name.span, "reusing the alias of a subquery");

  ExprBinder again = *this;
  again.scope_.aliases = items.first(*place);
  again.in_alias_ = true;
  ExprPtr value = again.bind(*items[*place].expr);
  if (!is_deterministic(*value)) unsupported(name.span, "reusing the alias of a volatile value");
  return with_known_type(std::move(value));
}

ExprPtr ExprBinder::bind_node(const ast::Operator& operation, const ast::Expr& whole) {
  const std::string& symbol = operation.symbol;
  if (!operation.left) return bind_prefix(symbol, bind(*operation.right), whole.span);
  const auto* known = std::ranges::find(kInfixOperators, symbol, &OperatorFunction::symbol);
  const bool divides = symbol == "/" || symbol == "//";
  if (known == std::end(kInfixOperators) && !divides) {
    unsupported(whole.span, "the operator " + symbol);
  }
  ExprPtr left = bind(*operation.left), right = bind(*operation.right);
  if (divides) return bind_division(symbol, std::move(left), std::move(right), whole.span);
  ExprPtr call = make_call(known->function, {std::move(left), std::move(right)}, whole.span);
  return known->negated ? make_call("not", {std::move(call)}, whole.span) : call;
}

ExprPtr ExprBinder::bind_division(std::string_view symbol, ExprPtr left, ExprPtr right,
                                  Span span) const {
  ExprPtr quotient = make_call("divide", {left, right}, span);
  if (symbol == "//") {
    return quotient->type.is_integer() ? quotient : make_call("trunc", {quotient}, span);
  }
  if (context_.settings.integer_division || !quotient->type.is_integer()) return quotient;
  left = make_cast(std::move(left), TypeId::kDouble, CastContext::kImplicit);
  return make_call("divide", {std::move(left), std::move(right)}, span);
}

ExprPtr ExprBinder::bind_node(const ast::Cast& cast, const ast::Expr& whole) {
  const DeclaredType declared = bind_type(*cast.type);
  ExprPtr operand = bind(*cast.operand);
  if (!cast.is_try) return cast_as_declared(std::move(operand), declared, whole.span);

  if (operand->type.id() == TypeId::kUnknown) {
    if (operand->value.is_null()) return make_constant(Value::null(declared.type), whole.span);
    operand = with_known_type(declared.is_bare_numeric ? as_short_decimal(operand) : operand);
  }
  // The operand stays outside the TRY: only the conversion's own failure gives NULL.
  Reused reused(*this, "TRY_CAST", false);
  ExprPtr converted = cast_as_declared(reused.hold(std::move(operand)), declared, whole.span);
  return reused.around(make_try(std::move(converted), whole.span), whole.span);
}

Conditions bind_conditions(Context& context, const Scope& scope, const ast::Expr* condition) {
  Conditions conditions;
  if (condition) add_conjuncts(context, scope, *condition, conditions);
  return conditions;
}

ExprPtr bind_constant(Context& context, const Scope* outer, const ast::Expr& expr,
                      std::string_view clause) {
  Steps steps;
  const ExprPtr bound = ExprBinder(context, scope_without_tables(outer, clause), steps).bind(expr);
  if (!columns_of(*bound).empty()) {
    unsupported(expr.span, fmt::format("a column or subquery in {}", clause));
  }
  if (bound->kind == ExprKind::kConstant) return bound;
  return make_constant(evaluate_constant(*bound), expr.span);
}

}  // namespace swathe::binding
