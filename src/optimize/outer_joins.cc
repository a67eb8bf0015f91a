// Turns an outer join into an inner one where a predicate above drops the rows that it pads, and a
// right join into a left one, so that later rules need not know that kind.
#include "optimize/passes.h"
#include "optimize/predicates.h"

namespace swathe {
namespace {

/// A row with a NULL in one of `rejected` has no effect on the result.
PlanPtr simplify(const Facts& facts, const PlanPtr& plan, ColumnSet rejected);

ColumnSet rejected_below(const Facts& facts, const std::vector<NamedExpr>& exprs,
                         const ColumnSet& rejected) {
  ColumnSet below;
  for (const NamedExpr& named : exprs) {
    if (rejected.contains(named.column.id)) add_strict_columns(*named.expr, facts, below);
  }
  return below;
}

PlanPtr simplify_join(const Facts& facts, Join join, const ColumnSet& rejected) {
  const auto may_be_padded = [&](const PlanPtr& input) {
    return std::ranges::none_of(input->columns(), [&](auto& c) { return rejected.contains(c.id); });
  };
  if (join.kind == JoinKind::kLeft || join.kind == JoinKind::kRight ||
      join.kind == JoinKind::kFull) {
    const bool pads_left = join.kind != JoinKind::kLeft && may_be_padded(join.left);
    const bool pads_right = join.kind != JoinKind::kRight && may_be_padded(join.right);
    join.kind = pads_left ? (pads_right ? JoinKind::kFull : JoinKind::kRight)
                          : (pads_right ? JoinKind::kLeft : JoinKind::kInner);
  }
  if (is_mirrored(join.kind)) join = mirror(std::move(join));

  // The join's own conditions count for an input whose rows matter only if they match.
  ColumnSet matching = rejected;
  for (const ExprPtr& condition : join.conditions) {
    add_null_rejected_columns(*condition, facts, matching);
  }
  const bool filters_left = join.kind == JoinKind::kInner || join.kind == JoinKind::kSemi;
  join.left = simplify(facts, join.left, filters_left ? matching : rejected);
  join.right = simplify(facts, join.right, join.kind == JoinKind::kFull ? rejected : matching);
  return make_plan<Join>(std::move(join));
}

PlanPtr simplify(const Facts& facts, const PlanPtr& plan, ColumnSet rejected) {
  if (const auto* join = plan->as<Join>()) {
    return with_columns(simplify_join(facts, *join, rejected), plan->columns());
  }
  if (const auto* filter = plan->as<Filter>()) {
    for (const ExprPtr& conjunct : filter->conjuncts) {
      add_null_rejected_columns(*conjunct, facts, rejected);
    }
  } else if (const auto* project = plan->as<Project>()) {
    rejected = rejected_below(facts, project->exprs, rejected);
  } else if (const auto* aggregate = plan->as<Aggregate>()) {
    rejected = rejected_below(facts, aggregate->keys, rejected);
  } else if (const auto* sets = plan->as<GroupingSets>()) {
    rejected = rejected_below(facts, common_keys(*sets), rejected);
  } else if (const auto* window = plan->as<Window>()) {
    std::erase_if(rejected,
                  [&](ColumnId id) { return !std::ranges::count(window->partition, id); });
  } else if (const auto* sort = plan->as<Sort>(); !sort || sort->top) {
    rejected.clear();
  }
  return map_inputs(plan, [&](const PlanPtr& input) { return simplify(facts, input, rejected); });
}

}  // namespace

PlanPtr simplify_outer_joins(Context& context, const PlanPtr& plan) {
  const auto is_outer = [](const Plan& node) {
    return node.as<Join>() && node.as<Join>()->kind != JoinKind::kInner;
  };
  return any_node(*plan, is_outer) ? simplify(context.facts, plan, {}) : plan;
}

}  // namespace swathe
