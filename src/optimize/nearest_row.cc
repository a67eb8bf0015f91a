#include "optimize/nearest_row.h"

#include <utility>

#include "optimize/decorrelate.h"

namespace swathe {
namespace {

/// The column that `id` is a copy of, below any projections.
ColumnId origin_of(const Plan& plan, ColumnId id) {
  const auto* project = plan.as<Project>();
  if (!project) return id;
  const ExprPtr& expr = project->exprs[find_column(plan, id) - plan.columns().data()].expr;
  const bool is_copy = is_column(expr) && find_column(*project->input, expr->id);
  return is_copy ? origin_of(*project->input, expr->id) : id;
}

/// Adds a column to `plan`.
ColumnId computed(Context& context, PlanPtr& plan, const ExprPtr& expr) {
  if (is_column(expr)) return expr->id;
  const Column column = context.new_column(expr->type, "key");
  plan = extend(plan, {{column, expr}});
  return column.id;
}

/// Pairs each row of `input` with the first of its `rows` in that order.
PlanPtr join_first(Context& context, const PlanPtr& input, const PlanPtr& rows, SortKey order,
                   bool pads) {
  if (!find_column(*rows, order.column)) return nullptr;
  const std::optional<Decorrelated> pulled =
      pull_up_correlation(context, rows, column_set(*input), EmptyGroup::kKeep);
  if (!pulled || !pulled->deferred.empty() || !context.facts.are_movable(pulled->conditions)) {
    return nullptr;
  }
  AsOfJoin join{.left = input, .right = pulled->plan, .forward = !order.descending, .outer = pads};
  bool has_time = false;
  for (const ExprPtr& condition : pulled->conditions) {
    const std::optional<JoinKey> key = as_equality(condition, *input, *pulled->plan);
    if (key && !key->nulls_equal && !key->left->type.is_nested()) {
      join.left_keys.push_back(computed(context, join.left, key->left));
      join.right_keys.push_back(computed(context, join.right, key->right));
      continue;
    }
    const std::optional<Inequality> less = as_inequality(condition);
    if (!less || std::exchange(has_time, true)) return nullptr;
    const ExprPtr& own = join.forward ? less->high : less->low;
    const ExprPtr& bound = join.forward ? less->low : less->high;
    if (!is_column(own) || own->id != origin_of(*rows, order.column) || own->type != bound->type ||
        own->type.is_nested() || !reads_only(*bound, *input)) {
      return nullptr;
    }
    join.left_time = computed(context, join.left, bound);
    join.right_time = order.column;
    join.strict = less->strict;
  }
  return has_time ? make_plan<AsOfJoin>(std::move(join)) : nullptr;
}

PlanPtr join_extreme(Context& context, const PlanPtr& input, const Aggregate& aggregate) {
  if (!aggregate.keys.empty() || aggregate.calls.size() != 1) return nullptr;
  const AggregateCall& call = aggregate.calls[0];
  const std::string& name = call.function->name;
  if ((name != "min" && name != "max") || call.filter || call.args.size() != 1 ||
      !is_column(call.args[0]) || call.args[0]->type != call.column.type) {
    return nullptr;
  }
  const SortKey order{call.args[0]->id, name == "max"};
  const PlanPtr joined = join_first(context, input, aggregate.input, order, true);
  return joined ? extend(joined, {{call.column, call.args[0]}}) : nullptr;
}

}  // namespace

PlanPtr join_nearest_row(Context& context, const PlanPtr& input, const PlanPtr& subquery,
                         bool pads) {
  if (const auto* aggregate = subquery->as<Aggregate>()) {
    return join_extreme(context, input, *aggregate);
  }
  if (const auto* project = subquery->as<Project>()) {
    // Anything else would not be NULL in a padded row.
    for (const NamedExpr& named : project->exprs) {
      if (!is_column(named.expr) || !reads_only(*named.expr, *project->input)) return nullptr;
    }
    const PlanPtr joined = join_nearest_row(context, input, project->input, pads);
    std::vector<NamedExpr> renamed = project->exprs;
    std::erase_if(renamed, passes_through);
    return joined ? extend(joined, renamed) : nullptr;
  }
  const auto* limit = subquery->as<Limit>();
  if (!limit || limit->offset != 0 || limit->count != 1) return nullptr;
  if (const PlanPtr swapped = limit_below_project(*limit)) {
    return join_nearest_row(context, input, swapped, pads);
  }
  const auto* sort = limit->input->as<Sort>();
  if (!sort || sort->keys.size() != 1) return nullptr;
  return join_first(context, input, sort->input, sort->keys[0], pads);
}

}  // namespace swathe
