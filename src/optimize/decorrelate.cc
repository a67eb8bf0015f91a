#include "optimize/decorrelate.h"

#include <utility>

namespace swathe {

namespace {

/// The same rows with the columns that they are sorted by, or null if they are not sorted.
PlanPtr with_sort_columns(const PlanPtr& plan, std::vector<SortKey>& keys) {
  if (const auto* sort = plan->as<Sort>()) {
    keys = sort->keys;
    return plan;
  }
  if (!plan->as<Project>() && !plan->as<Filter>() && !plan->as<Limit>()) return nullptr;
  const PlanPtr input = with_sort_columns(plan->inputs()[0], keys);
  if (!input) return nullptr;
  if (!plan->as<Project>()) return with_inputs(plan, {input});
  std::vector<NamedExpr> exprs = plan->as<Project>()->exprs;
  ColumnSet outputs = column_set(*plan);
  for (const SortKey& key : keys) {
    const Column& column = *find_column(*input, key.column);
    if (outputs.insert(column.id).second) exprs.push_back({column, make_column(column)});
  }
  return make_plan<Project>(input, std::move(exprs));
}

bool follows_input_order(const AggregateCall& call) {
  return call.function->order == RowOrder::kOfCall && !call.distinct;
}

}  // namespace

PlanPtr with_order_in_calls(const PlanPtr& subquery) {
  return transform_plan(subquery, [](const PlanPtr& node) -> PlanPtr {
    const std::optional<Grouping> grouping = as_grouping(*node);
    if (!grouping || std::ranges::none_of(grouping->calls, follows_input_order)) return nullptr;
    std::vector<SortKey> keys;
    const PlanPtr input = with_sort_columns(grouping->input, keys);
    if (!input) return nullptr;
    std::vector<AggregateCall> calls = grouping->calls;
    for (AggregateCall& call : calls) {
      if (!follows_input_order(call)) continue;
      for (const auto& [column, descending, nulls_first] : keys) {
        call.order.push_back({make_column(*find_column(*input, column)), descending, nulls_first});
      }
    }
    return regrouped(*node, input, grouping->keys, std::move(calls));
  });
}

bool is_correlated(const Plan& plan, const ColumnSet& columns) {
  return any_node(plan, [&](const Plan& node) {
    return std::ranges::any_of(columns_read_by(node),
                               [&](auto id) { return columns.contains(id); });
  });
}

PlanPtr row_if_any(const PlanPtr& plan, const Column& reached) {
  const std::vector<NamedExpr> constant{{reached, make_boolean(true)}};
  return make_plan<Limit>(make_plan<Project>(plan, constant), 0U, 1U);
}

PlanPtr limit_below_project(const Limit& limit) {
  const auto* project = limit.input->as<Project>();
  if (!project) return nullptr;
  return with_inputs(limit.input, {make_plan<Limit>(project->input, limit.offset, limit.count)});
}

std::vector<NamedExpr> prepare_for_padding(Context& context, std::vector<AggregateCall>& calls) {
  std::vector<NamedExpr> restored;
  for (AggregateCall& call : calls) {
    Value empty = call.function->empty_result();
    if (empty.is_null()) continue;
    const Column original = std::exchange(call.column, context.new_column_like(call.column));
    restored.push_back(
        {original, make_coalesce({make_column(call.column), make_constant(std::move(empty))})});
  }
  return restored;
}

}  // namespace swathe
