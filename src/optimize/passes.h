// The steps that optimizer.cc puts in order. Each is described in the file that defines it.
//
// A rule looks at one node and returns a replacement, or null. A pass takes a whole tree. Either
// returns a plan with the same columns in the same order.
#pragma once

#include "optimize/context.h"

namespace swathe {

// Rules.
PlanPtr scan_struct_fields(Context& context, const PlanPtr& plan);
PlanPtr filter_before_subqueries(Context& context, const PlanPtr& plan);
PlanPtr merge_projects(Context& context, const PlanPtr& plan);
PlanPtr lift_projects(Context& context, const PlanPtr& plan);
PlanPtr push_limit(Context& context, const PlanPtr& plan);
PlanPtr group_few_rows(Context& context, const PlanPtr& plan);
PlanPtr share_shifted_sums(Context& context, const PlanPtr& plan);
PlanPtr split_distinct(Context& context, const PlanPtr& plan);
PlanPtr postpone_derived_keys(Context& context, const PlanPtr& plan);
PlanPtr aggregate_eagerly(Context& context, const PlanPtr& plan);
PlanPtr drop_determined_keys(Context& context, const PlanPtr& plan);
PlanPtr flip_mark_join(Context& context, const PlanPtr& plan);
PlanPtr limit_numbered_rows(Context& context, const PlanPtr& plan);
PlanPtr share_invariants(Context& context, const PlanPtr& plan);
PlanPtr find_join_keys(Context& context, const PlanPtr& plan);

// Passes.
PlanPtr unnest(Context& context, const PlanPtr& plan);
PlanPtr simplify_outer_joins(Context& context, const PlanPtr& plan);

PlanPtr order_joins(Context& context, const PlanPtr& plan);

// Steps that work across all of a query's plans.
void push_filters(Context& context);
void prune_columns(Context& context);
void inline_shared_plans(Context& context);
/// For joins that give more rows than they read, which cost more to store than to make again. False
/// if there are none.
bool inline_growing_joins(Context& context);
void share_repeated_plans(Context& context);
void drop_unused_plans(Query& query);

/// The plans that the root needs, itself included, each before all that read it.
std::vector<PlanPtr*> plans_in_dependency_order(Query& query);
/// The position of `slot`, if it is an element of `plans`.
std::optional<size_t> index_in(const std::vector<PlanPtr>& plans, const PlanPtr& slot);

}  // namespace swathe
