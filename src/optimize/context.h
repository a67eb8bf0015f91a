// The query that is being optimized, and what all rules share.
#pragma once

#include "optimize/estimator.h"
#include "optimize/facts.h"

namespace swathe {

struct Context {
  explicit Context(Query bound) : query(std::move(bound)) {}
  Context(const Context&) = delete;

  Query query;
  Facts facts;
  Estimator estimator{query};

  Column new_column(Type type, std::string name);
  Column new_column_like(const Column& column) { return new_column(column.type, column.name); }

  /// Moves a plan to Query::shared, and returns a scan of it with the same columns. One that reads
  /// a working table differs in each round, and is returned as it is. Either way, copies of the
  /// result give the same rows. May throw unless `can_share`.
  PlanPtr share(const PlanPtr& plan);
  static bool can_share(const Plan& plan);
  /// Shares the largest parts of a recursion's step that are the same in every round, other than
  /// those that may `stay`.
  PlanPtr share_invariants(const PlanPtr& plan, bool (*stay)(const Plan&));
  /// `plan`, or a scan of it if running a copy would be wrong or make the query too large.
  PlanPtr copyable(const PlanPtr& plan);
  /// The same plan under new ids, with its columns in the same order.
  PlanPtr copy(const PlanPtr& plan);
  /// A copy of the plan that `scan` reads, with the scan's columns.
  PlanPtr expand(const SharedScan& scan);
  /// Moves a plan of one column and at most one row to Query::init_plans, and returns its value.
  ExprPtr add_init_plan(const PlanPtr& plan, Span span);

  /// Replaces each of the query's plans, but not those that `rewrite` adds.
  void rewrite_plans(const PlanMap& rewrite);
  /// Brings `facts` up to date with the columns that rules have added.
  void learn_facts();
};

AggregateCall make_aggregate_call(Context& context, std::string_view name,
                                  std::vector<ExprPtr> args, Span span = {});

}  // namespace swathe
