#include "optimize/context.h"

namespace swathe {
namespace {

constexpr int kMaxCopiedNodes = 32;
/// For what cannot be shared. Copies of copies grow exponentially.
constexpr int kMaxNodesOfStep = 4096;

bool has_more_nodes(const Plan& plan, int most) {
  return any_node(plan, [&](const Plan&) { return --most < 0; });
}

}  // namespace

Column Context::new_column(Type type, std::string name) {
  return {query.next_column_id++, std::move(type), std::move(name)};
}

bool Context::can_share(const Plan& plan) {
  return !reads_working_table(plan) ||
         (is_repeatable(plan) && !has_more_nodes(plan, kMaxNodesOfStep));
}

PlanPtr Context::share_invariants(const PlanPtr& plan, bool (*stay)(const Plan&)) {
  if (!reads_working_table(*plan) && !any_node(*plan, is_volatile)) {
    return stay(*plan) ? plan : share(plan);
  }
  return map_inputs(plan, [&](const PlanPtr& input) { return share_invariants(input, stay); });
}

PlanPtr Context::share(const PlanPtr& plan) {
  if (plan->as<SharedScan>()) return plan;
  if (reads_working_table(*plan)) {
    const PlanPtr steady = share_invariants(plan, is_repeatable);
    if (can_share(*steady)) return steady;
    throw SqlError(ErrorCode::kNotSupported, {},
                   "in the recursive part of a query, this subquery cannot follow a LIMIT, a "
                   "volatile function or many other subqueries");
  }
  SharedScan scan{static_cast<uint32_t>(query.shared.size()), plan->columns()};
  for (const Column& column : plan->columns()) scan.from.push_back(column.id);
  query.shared.push_back(plan);
  facts.learn_shared(scan.index, *plan);
  return make_plan<SharedScan>(std::move(scan));
}

PlanPtr Context::copyable(const PlanPtr& plan) {
  return has_more_nodes(*plan, kMaxCopiedNodes) || !is_repeatable(*plan) ? share(plan) : plan;
}

PlanPtr Context::copy(const PlanPtr& plan) {
  Substitution renamed;
  PlanPtr result = copy_plan(plan, query.next_column_id, renamed);
  facts.learn(*result);
  return result;
}

PlanPtr Context::expand(const SharedScan& scan) {
  Substitution renamed;
  const PlanPtr plan = copy_plan(query.shared[scan.index], query.next_column_id, renamed);
  facts.learn(*plan);
  std::vector<NamedExpr> exprs;
  for (size_t i = 0; i < scan.columns.size(); ++i) {
    exprs.push_back({scan.columns[i], renamed.at(scan.from[i])});
  }
  return make_plan<Project>(plan, std::move(exprs));
}

ExprPtr Context::add_init_plan(const PlanPtr& plan, Span span) {
  const auto index = static_cast<uint32_t>(query.init_plans.size());
  query.init_plans.push_back(plan);
  facts.learn(*plan);
  return make_init_value(index, plan->columns()[0].type, facts.can_fail(*plan), span);
}

void Context::rewrite_plans(const PlanMap& rewrite) {
  const size_t shared_count = query.shared.size();
  const size_t init_count = query.init_plans.size();
  // Each plan is passed as a copy, because the lists may grow meanwhile.
  for (size_t i = 0; i < shared_count; ++i) query.shared[i] = rewrite(PlanPtr(query.shared[i]));
  for (size_t i = 0; i < init_count; ++i) {
    query.init_plans[i] = rewrite(PlanPtr(query.init_plans[i]));
  }
  query.root = rewrite(query.root);
}

void Context::learn_facts() {
  for (uint32_t i = 0; i < query.shared.size(); ++i) facts.learn_shared(i, *query.shared[i]);
  for (const PlanPtr& plan : query.init_plans) facts.learn(*plan);
  facts.learn(*query.root);
}

AggregateCall make_aggregate_call(Context& context, std::string_view name,
                                  std::vector<ExprPtr> args, Span span) {
  std::vector<Type> types;
  for (const ExprPtr& arg : args) types.push_back(arg->type);
  AggregatePtr function = resolve_aggregate(name, types, span);
  for (size_t i = 0; i < args.size(); ++i) {
    args[i] = make_cast(args[i], function->parameters[i], CastContext::kImplicit, span);
  }
  return {.column = context.new_column(function->result, std::string(name)),
          .function = std::move(function),
          .args = std::move(args),
          .span = span};
}

}  // namespace swathe
