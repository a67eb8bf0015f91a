// `FROM t, unnest(t.list)` and its kin. The right side starts from one empty row, so its operators
// can run on the left side's rows instead. That needs no join, and keeps the rows in order.
#include "sql/clauses.h"

namespace swathe::binding {
namespace {

bool is_single_row(const Plan& plan) {
  const auto* values = plan.as<Values>();
  return values && values->rows.size() == 1 && values->columns.empty();
}

/// Whether the operator gives exactly one row for each row of its input.
bool keeps_rows(const Plan& plan) {
  const auto* apply = plan.as<Apply>();
  return plan.as<Project>() ||
         (apply && apply->kind != ApplyKind::kLateral && apply->kind != ApplyKind::kLeftLateral);
}

/// The operators of `chain` over `rows`, whose columns they pass on. Null unless each works on one
/// row at a time, and, if `one_to_one`, also keeps it.
PlanPtr move_onto(const PlanPtr& chain, const PlanPtr& rows, bool one_to_one) {
  if (is_single_row(*chain)) return rows;
  const bool is_by_row = chain->as<Filter>() || chain->as<Unnest>();
  if (!keeps_rows(*chain) && (one_to_one || !is_by_row)) return nullptr;
  std::vector<PlanPtr> inputs = chain->inputs();
  inputs[0] = move_onto(inputs[0], rows, one_to_one);
  if (!inputs[0]) return nullptr;
  const auto* project = chain->as<Project>();
  if (!project) return with_inputs(chain, std::move(inputs));
  std::vector<NamedExpr> exprs = pass_through(rows->columns());
  exprs.insert(exprs.end(), project->exprs.begin(), project->exprs.end());
  return make_plan<Project>(inputs[0], std::move(exprs));
}

/// Whether `expr` is an element, the position, or a field of an element.
bool comes_from(const Unnest& unnest, const Expr& expr) {
  if (expr.is_call("struct_extract")) return comes_from(unnest, *expr.args[0]);
  return expr.kind == ExprKind::kColumn &&
         (std::ranges::count(unnest.elements, expr.id, &Column::id) > 0 ||
          (unnest.position && unnest.position->id == expr.id));
}

/// For LEFT JOIN ... ON true. Another list, of one element, keeps a row whose own lists are empty.
PlanPtr unnest_or_pad(Context& context, const PlanPtr& left, const PlanPtr& right) {
  const auto* project = right->as<Project>();
  const auto* written = project ? project->input->as<Unnest>() : nullptr;
  const auto is_padded = [&](const NamedExpr& named) { return comes_from(*written, *named.expr); };
  if (!written || !std::ranges::all_of(project->exprs, is_padded)) return nullptr;
  const PlanPtr rows = move_onto(written->input, left, true);
  if (!rows) return nullptr;

  std::vector<SetCall> calls;
  std::vector<ExprPtr> has_elements;
  for (const ColumnId id : written->lists) {
    const ExprPtr list = make_column(*find_column(*rows, id));
    if (list->type.id() != TypeId::kList) return nullptr;
    calls.push_back({list, written->elements[calls.size()]});
    has_elements.push_back(
        make_call("gt", {make_call("length", {list}), make_constant(Value::bigint(0))}));
  }
  calls.push_back(
      {make_constant(Value::nested(Type::list(TypeId::kBoolean), {Value::boolean(true)})),
       context.new_column(TypeId::kBoolean, "kept")});
  Substitution padded;
  if (const auto& position = written->position) {
    padded[position->id] = make_case(
        {make_or(std::move(has_elements)), make_column(*position), make_constant(Value())});
  }
  std::vector<NamedExpr> exprs = pass_through(left->columns());
  for (const NamedExpr& named : project->exprs) {
    exprs.push_back({named.column, substitute(named.expr, padded)});
  }
  return make_plan<Project>(unnest_lists(context, rows, calls, written->position),
                            std::move(exprs));
}

}  // namespace

PlanPtr unnest_beside(Context& context, JoinKind kind, const PlanPtr& left, const PlanPtr& right,
                      const Conditions& conditions) {
  if (!any_node(*right, [](const Plan& node) { return node.as<Unnest>() != nullptr; })) {
    return nullptr;
  }
  if (kind == JoinKind::kInner) {
    const PlanPtr rows = move_onto(right, left, false);
    return rows ? add_filters(context, rows, conditions) : nullptr;
  }
  const auto is_true = [](const Condition& condition) {
    return condition.test->kind == ExprKind::kConstant && condition.test->value.is_true();
  };
  if (kind != JoinKind::kLeft || !std::ranges::all_of(conditions, is_true)) return nullptr;
  return unnest_or_pad(context, left, right);
}

}  // namespace swathe::binding
