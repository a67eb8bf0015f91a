// The order of the optimizer's steps, and the reason for each one's place.
#include "optimize/optimizer.h"

#include "optimize/passes.h"
#include "plan/depth.h"

namespace swathe {
namespace {

using Step = PlanPtr (*)(Context&, const PlanPtr&);

void run_pass(Context& context, Step pass) {
  context.rewrite_plans([&](const PlanPtr& plan) { return pass(context, plan); });
}

/// Tries the rule once on every node, from the leaves up.
void run_rule(Context& context, Step rule) {
  const PlanMap replace = [&](const PlanPtr& node) { return rule(context, node); };
  context.rewrite_plans([&](const PlanPtr& plan) { return transform_plan(plan, replace); });
}

PlanPtr fold_expressions(Context& /*context*/, const PlanPtr& plan) {
  return map_exprs(plan, fold_constants);
}

PlanPtr with_estimates(Context& context, const PlanPtr& plan) {
  const PlanPtr rebuilt =
      map_inputs(plan, [&](const PlanPtr& input) { return with_estimates(context, input); });
  return std::make_shared<const Plan>(rebuilt->node(), context.estimator.rows(plan));
}

void remove_subqueries(Context& context) {
  // Columns that nobody reads would only slow the later steps, and make more look fallible.
  prune_columns(context);
  // A folded constant cannot fail, and what cannot fail is unnested without a domain.
  run_rule(context, fold_expressions);
  context.learn_facts();
  run_rule(context, filter_before_subqueries);
  run_pass(context, unnest);
  // Unnesting shares plans freely, and one that stays shared takes only the filters that all its
  // readers agree on.
  inline_shared_plans(context);
  context.learn_facts();
}

void simplify(Context& context) {
  // This reads the filters above a join, so it comes before they move, and lets them move further.
  run_pass(context, simplify_outer_joins);
  push_filters(context);
  // A join's size shows only once it has its conditions.
  if (inline_growing_joins(context)) push_filters(context);
  // The filter now lies directly on its window, and pruning drops a number that is then unread.
  run_rule(context, limit_numbered_rows);
  // Filters have taken what they need from projections, and widths count in a join's cost.
  prune_columns(context);
  run_rule(context, merge_projects);
  // A projection between two joins would split their search space.
  run_rule(context, lift_projects);
  run_rule(context, merge_projects);
  // Merging has shown what the keys are computed from.
  run_rule(context, postpone_derived_keys);
  // And what the sums are of. Any later split of the aggregate has fewer calls to split.
  run_rule(context, share_shifted_sums);
  // The inner aggregate that this makes can go below a join.
  run_rule(context, split_distinct);
}

void choose_by_cost(Context& context) {
  run_pass(context, order_joins);
  // Only now is it known how many rows reach each mark join.
  run_rule(context, flip_mark_join);
  // The aggregate rules look for joins directly below.
  run_rule(context, merge_projects);
  // Equal joins are now in equal order, and it is known which aggregates get sideways filters.
  share_repeated_plans(context);
  run_rule(context, aggregate_eagerly);
  // An eager aggregate often leaves one row for each of the original groups.
  run_rule(context, drop_determined_keys);
  // A limit fences off what is below it, so it moves last.
  run_rule(context, push_limit);
  // Limits now lie directly on their aggregates.
  run_rule(context, group_few_rows);
  // A shared plan hides its parts from all other rules.
  run_rule(context, share_invariants);
}

Query run_steps(Query query, const Settings& settings) {
  Context context(std::move(query));
  if (settings.optimizer) {
    // First, so that the fields are columns like any other to all that follows.
    run_rule(context, scan_struct_fields);
    remove_subqueries(context);
    simplify(context);
    choose_by_cost(context);
  } else {
    context.learn_facts();
    run_pass(context, unnest);
  }
  // Until here all of a join's predicates are conditions, so that rules know only one form.
  run_rule(context, find_join_keys);
  if (settings.optimizer) {
    run_rule(context, merge_projects);
    prune_columns(context);
  }
  drop_unused_plans(context.query);
  run_pass(context, with_estimates);
  return std::move(context.query);
}

}  // namespace

Query optimize(Query query, const Settings& settings) {
  return with_stack_for(query, [&] { return run_steps(std::move(query), settings); });
}

}  // namespace swathe
