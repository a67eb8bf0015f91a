// Subqueries in expressions. Each becomes an Apply, whose result the expression reads.
#include "sql/clauses.h"
#include "sql/expr_binder.h"
#include "sql/quotients.h"

namespace swathe::binding {
namespace {

/// The comparison that is TRUE exactly where this one is FALSE. Empty if it is no comparison.
std::string_view opposite(std::string_view comparison) {
  static constexpr std::string_view kPairs[] = {"eq", "ne", "lt", "ge", "gt", "le"};
  const auto* found = std::ranges::find(kPairs, comparison);
  return found == std::end(kPairs) ? "" : kPairs[(found - kPairs) ^ 1];
}

void check_width(size_t columns, size_t wanted, Span span) {
  if (columns == wanted) return;
  throw SqlError(ErrorCode::kSyntax, span, "subquery has too {} columns",
                 columns > wanted ? "many" : "few");
}

const Column& only_column(const Plan& subquery, Span span) {
  if (subquery.columns().size() == 1) return subquery.columns()[0];
  throw SqlError(ErrorCode::kSyntax, span, "subquery must return only one column");
}

/// Moves a query's ORDER BY to the call that collects its rows: a subquery's order may not last.
PlanPtr take_order(const PlanPtr& query, AggregateCall& call) {
  const auto* project = query->as<Project>();
  const bool only_drops_keys = project && find_column(*project->input, query->columns()[0].id);
  const PlanPtr rows = only_drops_keys ? project->input : query;
  const auto* limit = rows->as<Limit>();
  const auto* sort = (limit ? limit->input : rows)->as<Sort>();
  if (!sort) return query;
  for (const SortKey& key : sort->keys) {
    call.order.push_back(
        {make_column(*find_column(*rows, key.column)), key.descending, key.nulls_first});
  }
  return limit ? rows : sort->input;
}

}  // namespace

ExprPtr ExprBinder::add_apply(ApplyKind kind, PlanPtr subquery, Column result, ExprPtr test,
                              Span span) {
  reject_recursion_in(context_, *subquery, "a subquery");
  steps_.emplace_back(
      Apply{kind, nullptr, std::move(subquery), result, std::move(test), guard(), span});
  return make_column(result, span);
}

ExprPtr ExprBinder::add_scalar(PlanPtr subquery, Span span) {
  const Column& column = only_column(*subquery, span);
  Column result = context_.new_column(column.type, column.name);
  note_quotient(context_, result, *make_column(column));
  return add_apply(ApplyKind::kScalar, std::move(subquery), std::move(result), nullptr, span);
}

ExprPtr ExprBinder::bind_node(const ast::Subquery& subquery, const ast::Expr& whole) {
  return add_scalar(bind_query(context_, &scope_, *subquery.query).plan, whole.span);
}

ExprBinder::Exprs ExprBinder::bind_row_of(const ast::Query& query, size_t width, Span span) {
  const BoundQuery rows = all_columns_of(bind_query(context_, &scope_, query).plan, span);
  check_width(rows.outputs.size(), width, span);
  const NamedExpr packed = context_.define(make_call("row", rows.outputs, span), "row");
  const ExprPtr row = add_scalar(make_plan<Project>(rows.plan, std::vector{packed}), span);
  Exprs fields;
  for (size_t i = 0; i < width; ++i) fields.push_back(make_field(row, i, span));
  return fields;
}

ExprPtr ExprBinder::bind_list_of(const ast::Query& query, Span span) {
  const PlanPtr plan = bind_query(context_, &scope_, query).plan;
  const Column& element = only_column(*plan, span);
  AggregateCall call{.function = resolve_aggregate("array_agg", {&element.type, 1}, span),
                     .args = {make_column(element, span)},
                     .span = span};
  call.column = context_.new_column(call.function->result, "array");
  const PlanPtr rows = take_order(plan, call);
  const ExprPtr list =
      add_scalar(make_plan<Aggregate>(rows, std::vector<NamedExpr>(), std::vector{call}), span);
  return make_coalesce({list, make_constant(Value::nested(list->type, {}))}, span);
}

ExprPtr ExprBinder::bind_node(const ast::Exists& exists, const ast::Expr& whole) {
  const ast::Query* outer_test = std::exchange(context_.tested_query, exists.query);
  PlanPtr plan = bind_query(context_, &scope_, *exists.query).plan;
  context_.tested_query = outer_test;
  Column result = context_.new_column(TypeId::kBoolean, "exists");
  // Its select list is not evaluated, so EXISTS (SELECT 1 / 0) is TRUE.
  if (const auto* select_list = plan->as<Project>()) plan = select_list->input;
  return add_apply(ApplyKind::kExists, std::move(plan), std::move(result), nullptr, whole.span);
}

/// `x < ALL (q)` is `NOT (x >= ANY (q))`, NULLs included.
ExprPtr ExprBinder::bind_node(const ast::Quantified& quantified, const ast::Expr& whole) {
  const auto* subquery = quantified.right->as<ast::Subquery>();
  if (!subquery) return compare_with_list(quantified, whole.span);
  Exprs left = bind_row(*quantified.left);
  for (ExprPtr& field : left) {
    if (!is_deterministic(*field)) field = compute_first(field);  // Once, not once for each pair.
  }
  BoundQuery query = bind_query(context_, &scope_, *subquery->query);
  check_width(query.outputs.size(), left.size(), quantified.right->span);
  const std::string_view reverse = quantified.all ? opposite(quantified.function) : "";
  ExprPtr test =
      compare(reverse.empty() ? quantified.function : reverse, left, query.outputs, whole.span);
  if (test->type.id() != TypeId::kBoolean) {
    throw SqlError(ErrorCode::kTypeMismatch, whole.span,
                   "the operator before ANY or ALL must give BOOLEAN, not {}",
                   test->type.to_string());
  }
  if (quantified.all && reverse.empty()) test = make_call("not", {test}, whole.span);
  ExprPtr any =
      add_apply(ApplyKind::kAny, std::move(query.plan),
                context_.new_column(TypeId::kBoolean, "any"), std::move(test), whole.span);
  return quantified.all ? make_call("not", {std::move(any)}, whole.span) : any;
}

}  // namespace swathe::binding
