#include "sql/steps.h"

#include <utility>

namespace swathe::binding {

PlanPtr add_steps(Context& context, PlanPtr input, Steps steps) {
  for (Step& step : steps) {
    if (auto* apply = std::get_if<Apply>(&step)) {
      const Span span = apply->span;
      apply->input = std::move(input);
      input = context.checked(make_plan<Apply>(std::move(*apply)), span);
    } else {
      const NamedExpr& value = std::get<NamedExpr>(step);
      input = context.checked(extend(std::move(input), {value}), value.expr->span);
    }
  }
  return input;
}

void map_steps(Steps& steps, const ExprMap& map) {
  for (Step& step : steps) {
    if (auto* value = std::get_if<NamedExpr>(&step)) {
      value->expr = map(value->expr);
      continue;
    }
    Apply& apply = std::get<Apply>(step);
    if (apply.guard) apply.guard = map(apply.guard);
    if (apply.test) apply.test = map(apply.test);
    apply.subquery =
        transform_plan(apply.subquery, [&](const PlanPtr& node) { return map_exprs(node, map); });
  }
}

PlanPtr add_filters(Context& context, PlanPtr input, Conditions conditions) {
  std::vector<ExprPtr> conjuncts;
  for (Condition& condition : conditions) {
    if (!condition.steps.empty()) {
      input = make_filter(std::move(input), std::exchange(conjuncts, {}));
      input = add_steps(context, std::move(input), std::move(condition.steps));
    }
    conjuncts.push_back(std::move(condition.test));
  }
  return make_filter(std::move(input), std::move(conjuncts));
}

ColumnSet outer_columns(const Plan& plan) {
  ColumnSet read, defined;
  any_node(plan, [&](const Plan& node) {
    for (const ExprPtr& expr : exprs_of(node)) add_columns_read(*expr, read);
    for (const Column& column : node.columns()) defined.insert(column.id);
    return false;
  });
  std::erase_if(read, [&](ColumnId id) { return defined.contains(id); });
  return read;
}

PlanPtr single_row() {
  return make_plan<Values>(std::vector<Column>(), std::vector<std::vector<ExprPtr>>(1));
}

}  // namespace swathe::binding
