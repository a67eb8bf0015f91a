#include "optimize/plan_shapes.h"

namespace swathe {

std::vector<ColumnId> ids_of(std::span<const Column> columns) {
  std::vector<ColumnId> ids;
  for (const Column& column : columns) ids.push_back(column.id);
  return ids;
}

std::vector<Column> columns_by_id(const Plan& plan, std::span<const ColumnId> ids) {
  std::vector<Column> columns;
  for (const ColumnId id : ids) columns.push_back(*find_column(plan, id));
  return columns;
}

bool picks_an_argument(const AggregateFunction& function) {
  static constexpr std::string_view kNames[] = {"min", "max", "bool_and", "bool_or", "any_value"};
  return function.parameters.size() == 1 && std::ranges::count(kNames, function.name) != 0;
}

bool adds_up(const AggregateFunction& function) {
  return function.name == "count" || function.name == "sum" || function.name == "avg";
}

bool counts_earlier_rows(const WindowCall& call) {
  return call.function == WindowFunction::kRowNumber || call.function == WindowFunction::kRank ||
         call.function == WindowFunction::kDenseRank;
}

std::optional<Grouping> as_grouping(const Plan& plan) {
  if (const auto* one = plan.as<Aggregate>()) return Grouping{one->input, one->keys, one->calls};
  const auto* sets = plan.as<GroupingSets>();
  return sets ? std::optional(Grouping{sets->input, sets->keys, sets->calls}) : std::nullopt;
}

PlanPtr regrouped(const Plan& plan, PlanPtr input, std::vector<NamedExpr> keys,
                  std::vector<AggregateCall> calls) {
  const auto* sets = plan.as<GroupingSets>();
  if (!sets) return make_plan<Aggregate>(std::move(input), std::move(keys), std::move(calls));
  return make_plan<GroupingSets>(std::move(input), std::move(keys), std::move(calls), sets->sets,
                                 sets->set_index);
}

std::vector<NamedExpr> common_keys(const GroupingSets& sets) {
  std::vector<NamedExpr> common;
  for (uint32_t key = 0; key < sets.keys.size(); ++key) {
    const auto has_key = [&](const auto& set) { return std::ranges::count(set, key) != 0; };
    if (std::ranges::all_of(sets.sets, has_key)) common.push_back(sets.keys[key]);
  }
  return common;
}

std::unordered_set<uint32_t> working_tables_read(const Plan& plan) {
  if (!plan.has<WorkingTable>()) return {};
  if (const auto* table = plan.as<WorkingTable>()) return {table->id};
  std::unordered_set<uint32_t> ids;
  for (const PlanPtr& input : plan.inputs()) ids.merge(working_tables_read(*input));
  if (const auto* recursion = plan.as<Recursion>()) ids.erase(recursion->id);
  return ids;
}

bool only_picks_rows(const Plan& plan) {
  return plan.as<Filter>() || plan.as<Sort>() || plan.as<Limit>() || plan.as<GroupLimit>();
}

ColumnSet key_columns(const std::vector<NamedExpr>& keys, size_t except) {
  ColumnSet columns;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i != except && keys[i].expr->kind == ExprKind::kColumn) columns.insert(keys[i].expr->id);
  }
  return columns;
}

std::vector<NamedExpr> named_row(const Values& values, size_t row) {
  std::vector<NamedExpr> exprs;
  for (const Column& column : values.columns) {
    exprs.push_back({column, values.rows[row][exprs.size()]});
  }
  return exprs;
}

PlanPtr make_one_row() {
  return make_plan<Values>(std::vector<Column>(), std::vector<std::vector<ExprPtr>>(1));
}

PlanPtr make_no_rows(std::vector<Column> columns) { return make_plan<Values>(std::move(columns)); }

PlanPtr with_columns(const PlanPtr& plan, const std::vector<Column>& columns) {
  const bool has_them = std::ranges::equal(plan->columns(), columns, {}, &Column::id, &Column::id);
  return has_them ? plan : project_to(plan, columns);
}

}  // namespace swathe
