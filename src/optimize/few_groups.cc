// GROUP BY ... LIMIT n without ORDER BY may give any n groups, so most rows need not be grouped.
//
// An init plan finds the n-th smallest value of one key among the input's first rows. The rows
// whose key is at most that are whole groups, and at least n of them. If the first rows have fewer
// values, the bound is NULL and all rows are grouped.
#include "optimize/passes.h"
#include "optimize/predicates.h"

namespace swathe {
namespace {

constexpr uint64_t kFirstRows = 16'384;
/// The filter must keep at most one such part of the rows, and the init plan read no more.
constexpr uint64_t kLeastGain = 16;

/// Such a plan stops as soon as a limit has its rows.
bool only_streams(const Plan& plan) {
  return !any_node(plan, [](const Plan& node) {
    return !node.as<Scan>() && !node.as<Filter>() && !node.as<Project>();
  });
}

/// A key with far more than `groups` values, or null. Integers are the cheapest to compare.
ExprPtr choose_key(Context& context, const Aggregate& aggregate, uint64_t groups) {
  ExprPtr best;
  std::pair<bool, double> best_merit;
  for (const NamedExpr& key : aggregate.keys) {
    if (key.expr->type.is_nested() || !equality_is_identity(key.expr->type) ||
        !context.facts.is_movable(*key.expr)) {
      continue;
    }
    const double values = context.estimator.groups(aggregate.input, {&key.expr, 1});
    const std::pair merit(key.expr->type.is_integer_backed(), values);
    if (values < static_cast<double>(groups * kLeastGain) || merit <= best_merit) continue;
    best = key.expr;
    best_merit = merit;
  }
  return best;
}

/// NULL sorts last, so it is the result only if there are too few other values.
ExprPtr nth_early_value(Context& context, const PlanPtr& input, const ExprPtr& key, uint64_t n) {
  const Column value = context.new_column(key->type, "value");
  const Column bound = context.new_column(key->type, "bound");
  PlanPtr plan = make_plan<Project>(input, std::vector<NamedExpr>{{value, key}});
  plan = make_plan<Limit>(plan, 0U, kFirstRows);
  plan = make_plan<Aggregate>(plan, std::vector<NamedExpr>{{bound, make_column(value)}});
  plan = make_plan<Sort>(plan, std::vector<SortKey>{{bound.id}}, n);
  return context.add_init_plan(context.copy(make_plan<Limit>(plan, n - 1, 1U)), key->span);
}

}  // namespace

PlanPtr group_few_rows(Context& context, const PlanPtr& plan) {
  const auto* limit = plan->as<Limit>();
  const auto* aggregate = limit ? limit->input->as<Aggregate>() : nullptr;
  if (!aggregate || !limit->count || *limit->count == 0 ||
      std::max(limit->offset, *limit->count) > kFirstRows / kLeastGain) {
    return nullptr;
  }
  const PlanPtr& input = aggregate->input;
  if (!only_streams(*input) || !is_repeatable(*input) || context.facts.can_fail(*input) ||
      context.estimator.rows(input) < kFirstRows * kLeastGain) {
    return nullptr;
  }
  const uint64_t groups = limit->offset + *limit->count;
  const ExprPtr key = choose_key(context, *aggregate, groups);
  if (!key) return nullptr;
  const ExprPtr bound = nth_early_value(context, input, key, groups);
  const ExprPtr keeps = make_or({make_call("le", {key, bound}), make_call("is_null", {bound})});
  const auto* filter = input->as<Filter>();
  const PlanPtr few = filter ? make_filter(filter->input, concatenated(filter->conjuncts, {keeps}))
                             : make_filter(input, {keeps});
  return with_inputs(plan, {with_inputs(limit->input, {few})});
}

}  // namespace swathe
