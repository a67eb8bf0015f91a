// Rules that merge projections into what reads them, and lift them out from between joins. Both
// only delay a computation, so it meets the same rows or fewer.
#include "expr/literal.h"
#include "optimize/passes.h"
#include "optimize/predicates.h"

namespace swathe {
namespace {

bool is_trivial(const ExprPtr& expr) { return is_column(expr) || is_constant(expr); }

void add_reads(const Expr& expr, std::vector<ColumnId>& reads) {
  if (expr.kind == ExprKind::kColumn) reads.push_back(expr.id);
  for (const ExprPtr& operand : expr.operands()) add_reads(*operand, reads);
}

/// True if `reader` can compute the definitions itself, without computing one twice.
bool can_absorb(const Plan& reader, const Substitution& definitions, const Facts& facts) {
  ColumnSet computed;
  std::vector<ColumnId> reads;
  for (const ExprPtr& expr : exprs_of(reader)) {
    reads.clear();
    add_reads(*expr, reads);
    for (const ColumnId id : reads) {
      const auto found = definitions.find(id);
      if (found == definitions.end() || is_trivial(found->second)) continue;

      if (!computed.insert(id).second || !can_inline(*found->second, *expr, facts)) return false;
    }
  }
  return true;
}

/// x, if `expr` widens it and casts it back, as the sum of a single partial sum does.
ExprPtr undo_widening(const ExprPtr& expr) {
  if (!expr->is_call("cast")) return nullptr;
  const ExprPtr narrow = without_widening(expr->args[0]);
  return narrow->type == expr->type ? narrow : nullptr;
}

bool is_join_tree(const Plan& plan) {
  const auto* filter = plan.as<Filter>();
  return filter ? is_join_tree(*filter->input) : plan.as<Join>() != nullptr;
}

/// True if `reader` needs nothing from the projection but columns that it renames.
bool can_lift(const Project& project, const Plan& reader) {
  if (!is_join_tree(*project.input)) return false;
  ColumnSet read;
  for (const ExprPtr& expr : exprs_of(reader)) add_columns_read(*expr, read);
  return std::ranges::all_of(project.exprs, [&](const NamedExpr& named) {
    return is_column(named.expr) ||
           (!read.contains(named.column.id) && is_deterministic(*named.expr));
  });
}

}  // namespace

/// Project(Project(x)) => Project(x), and Aggregate(Project(x)) => Aggregate(x).
PlanPtr merge_projects(Context& context, const PlanPtr& plan) {
  if (!plan->as<Project>() && !as_grouping(*plan)) return nullptr;
  const PlanPtr input = plan->inputs()[0];
  const auto* project = input->as<Project>();
  if (!project) return nullptr;
  const Substitution definitions = definitions_of(project->exprs);
  if (!can_absorb(*plan, definitions, context.facts)) return nullptr;
  return map_exprs(with_inputs(plan, {project->input}), [&](const ExprPtr& expr) {
    return transform(substitute(expr, definitions), undo_widening);
  });
}

/// Join(Project(Join(a, b)), c) => Project(Join(Join(a, b), c)), and the same through a filter.
PlanPtr lift_projects(Context& context, const PlanPtr& plan) {
  const auto* join = plan->as<Join>();
  if (join ? join->kind == JoinKind::kFull : !plan->as<Filter>()) {
    return merge_projects(context, plan);
  }
  std::vector<PlanPtr> inputs = plan->inputs();
  const size_t liftable = join && join->kind == JoinKind::kInner ? 2 : 1;
  Substitution definitions;
  for (PlanPtr& input : std::span(inputs).first(liftable)) {
    const auto* project = input->as<Project>();
    if (!project || !can_lift(*project, *plan)) continue;
    definitions.merge(definitions_of(project->exprs));
    input = PlanPtr(project->input);
  }
  if (inputs == plan->inputs()) return nullptr;
  const PlanPtr below = map_exprs(with_inputs(plan, std::move(inputs)),
                                  [&](const ExprPtr& e) { return substitute(e, definitions); });
  return project_to(below, plan->columns(), definitions);
}

}  // namespace swathe
