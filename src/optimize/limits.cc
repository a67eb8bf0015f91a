// Moves a limit down to where it saves work: into a sort, which then holds only that many rows, and
// into the inputs of a union.
#include "optimize/passes.h"
#include "optimize/predicates.h"

namespace swathe {
namespace {

uint64_t saturating_sum(uint64_t a, uint64_t b) { return a + std::min(b, UINT64_MAX - a); }

PlanPtr limited(const PlanPtr& input, uint64_t offset, uint64_t count) {
  if (count == 0) return make_no_rows(input->columns());
  const uint64_t end = saturating_sum(offset, count);
  if (input->as<Project>()) {
    return map_inputs(input, [&](const PlanPtr& below) { return limited(below, offset, count); });
  }
  if (const auto* sort = input->as<Sort>()) {
    const PlanPtr top =
        make_plan<Sort>(sort->input, sort->keys, std::min(end, sort->top.value_or(end)));
    return offset == 0 ? top : make_plan<Limit>(top, offset, count);
  }
  if (const auto* inner = input->as<Limit>()) {
    if (inner->count) count = std::min(count, *inner->count - std::min(offset, *inner->count));
    return limited(inner->input, saturating_sum(inner->offset, offset), count);
  }
  const PlanMap first_rows = [&](const PlanPtr& below) { return limited(below, 0, end); };
  const auto sorts = [](const Plan& node) { return node.as<Sort>() != nullptr; };
  // A union that only streams stops early anyway.
  const bool enters = input->as<UnionAll>() && any_node(*input, sorts);
  return make_plan<Limit>(enters ? map_inputs(input, first_rows) : input, offset, count);
}

}  // namespace

PlanPtr push_limit(Context& /*context*/, const PlanPtr& plan) {
  const auto* limit = plan->as<Limit>();
  if (!limit) return nullptr;
  if (limit->count) return limited(limit->input, limit->offset, *limit->count);
  return limit->offset == 0 ? limit->input : nullptr;
}

}  // namespace swathe
