#include "exec/join/probe_order.h"

#include <utility>

#include "exec/scan/condition.h"
#include "plan/rewrite.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Allows a few descents, such as those between sorted files.
bool mostly_ascends(const Vector& integers) {
  const Vector words = with_width(as_words(integers), Physical::kInt64);
  int64_t previous = INT64_MIN;
  uint32_t descents = 0;
  for (uint32_t row = 0; row < words.size(); ++row) {
    const int64_t word = words.data<int64_t>()[row];
    if (!words.is_null(row)) descents += word < std::exchange(previous, word);
  }
  return descents <= words.size() / 64;
}

}  // namespace

bool seems_ascending(const Plan& plan, const Expr& key) {
  const std::optional<ColumnId> id = integer_column_behind(key);
  if (!id || !find_column(plan, *id)) return false;
  if (const auto* filter = plan.as<Filter>()) return seems_ascending(*filter->input, key);
  if (const auto* limit = plan.as<Limit>()) return seems_ascending(*limit->input, key);
  if (const auto* join = plan.as<Join>()) return seems_ascending(*join->left, key);
  if (const auto* project = plan.as<Project>()) {
    return seems_ascending(*project->input, *definitions_of(project->exprs).at(*id));
  }
  if (const auto* sort = plan.as<Sort>()) {
    return !sort->keys.empty() && sort->keys[0].column == *id && !sort->keys[0].descending;
  }
  const auto* scan = plan.as<Scan>();
  if (!scan || scan->source->row_count() == 0) return false;
  return mostly_ascends(scan->source->sample(source_column_of(*scan, *id)));
}

bool is_short_scan(const Plan& plan) {
  if (plan.as<Filter>() || plan.as<Project>()) return is_short_scan(*plan.inputs()[0]);
  const auto* scan = plan.as<Scan>();
  return plan.as<Values>() || (scan && scan->source->row_count() <= kMorselRows);
}

}  // namespace swathe
