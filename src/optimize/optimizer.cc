#include "optimize/optimizer.h"

#include "optimize/passes.h"

namespace swathe {

Query optimize(Query query, const Settings& /*settings*/) {
  Context context{std::move(query)};
  context.learn_facts();
  context.rewrite_plans([&](const PlanPtr& plan) { return unnest(context, plan); });
  context.rewrite_plans([&](const PlanPtr& plan) {
    return transform_plan(plan, [&](const PlanPtr& node) { return find_join_keys(context, node); });
  });
  return std::move(context.query);
}

}  // namespace swathe
