// Subqueries in expressions. Each becomes an Apply, whose result the expression reads.
#include "sql/clauses.h"
#include "sql/expr_binder.h"

namespace swathe::binding {
namespace {

/// The comparison that is TRUE exactly where this one is FALSE.
std::string_view opposite(std::string_view comparison) {
  static constexpr std::string_view kPairs[] = {"eq", "ne", "lt", "ge", "gt", "le"};
  return kPairs[(std::ranges::find(kPairs, comparison) - kPairs) ^ 1];
}

}  // namespace

ExprPtr ExprBinder::add_apply(ApplyKind kind, PlanPtr subquery, Column result, ExprPtr test,
                              Span span) {
  steps_.emplace_back(
      Apply{kind, nullptr, std::move(subquery), result, std::move(test), guard(), span});
  return make_column(result, span);
}

ExprPtr ExprBinder::bind_node(const ast::Subquery& subquery, const ast::Expr& whole) {
  PlanPtr plan = bind_query(context_, &scope_, *subquery.query).plan;
  if (plan->columns().size() != 1) {
    throw SqlError(ErrorCode::kSyntax, whole.span, "subquery must return only one column");
  }
  Column result = context_.new_column(plan->columns()[0].type, plan->columns()[0].name);
  return add_apply(ApplyKind::kScalar, std::move(plan), std::move(result), nullptr, whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::Exists& exists, const ast::Expr& whole) {
  PlanPtr plan = bind_query(context_, &scope_, *exists.query).plan;
  Column result = context_.new_column(TypeId::kBoolean, "exists");
  // Its select list is not evaluated, so EXISTS (SELECT 1 / 0) is TRUE.
  if (const auto* select_list = plan->as<Project>()) plan = select_list->input;
  return add_apply(ApplyKind::kExists, std::move(plan), std::move(result), nullptr, whole.span);
}

/// `x < ALL (q)` is `NOT (x >= ANY (q))`, NULLs included.
ExprPtr ExprBinder::bind_node(const ast::Quantified& quantified, const ast::Expr& whole) {
  const auto* subquery = quantified.right->as<ast::Subquery>();
  if (!subquery) unsupported(quantified.right->span, "ANY or ALL over a list");
  Exprs left = bind_row(*quantified.left);
  for (ExprPtr& field : left) {
    if (!is_deterministic(*field)) field = compute_first(field);  // Once, not once for each pair.
  }
  BoundQuery query = bind_query(context_, &scope_, *subquery->query);
  if (query.outputs.size() != left.size()) {
    throw SqlError(ErrorCode::kSyntax, quantified.right->span, "subquery has too {} columns",
                   query.outputs.size() > left.size() ? "many" : "few");
  }
  const auto function = quantified.all ? opposite(quantified.function) : quantified.function;
  ExprPtr test = compare(function, left, query.outputs, whole.span);
  ExprPtr any =
      add_apply(ApplyKind::kAny, std::move(query.plan),
                context_.new_column(TypeId::kBoolean, "any"), std::move(test), whole.span);
  return quantified.all ? make_call("not", {std::move(any)}, whole.span) : any;
}

}  // namespace swathe::binding
