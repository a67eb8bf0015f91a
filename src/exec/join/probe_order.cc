#include "exec/join/probe_order.h"

#include "exec/join/index.h"
#include "exec/scan/condition.h"
#include "plan/rewrite.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {

bool seems_ascending(const Plan& plan, const Expr& key, const RunContext& context) {
  const std::optional<ColumnId> id = integer_column_behind(key);
  if (!id || !find_column(plan, *id)) return false;
  if (const auto* filter = plan.as<Filter>()) return seems_ascending(*filter->input, key, context);
  if (const auto* limit = plan.as<Limit>()) return seems_ascending(*limit->input, key, context);
  if (const auto* join = plan.as<Join>()) return seems_ascending(*join->left, key, context);
  if (const auto* project = plan.as<Project>()) {
    return seems_ascending(*project->input, *definitions_of(project->exprs).at(*id), context);
  }
  if (const auto* sort = plan.as<Sort>()) {
    return !sort->keys.empty() && sort->keys[0].column == *id && !sort->keys[0].descending;
  }
  const auto* scan = plan.as<Scan>();
  if (!scan || scan->source->row_count() == 0) return false;
  Vector sample = as_words(scan->source->sample(source_column_of(*scan, *id)));
  if (sample.validity()) sample = gather(sample, select_set({sample.validity(), sample.size()}));
  sample.set_validity(nullptr);
  return sample.size() != 0 && is_ascending(sample, Repeats::kAllowed, context);
}

bool is_short_scan(const Plan& plan) {
  if (plan.as<Filter>() || plan.as<Project>()) return is_short_scan(*plan.inputs()[0]);
  const auto* scan = plan.as<Scan>();
  return plan.as<Values>() || (scan && scan->source->row_count() <= kMorselRows);
}

}  // namespace swathe
