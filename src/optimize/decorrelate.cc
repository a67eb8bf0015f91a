#include "optimize/decorrelate.h"

#include <utility>

namespace swathe {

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
