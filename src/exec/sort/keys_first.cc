#include "exec/sort/keys_first.h"

#include <cmath>

#include "exec/sort/top.h"
#include "storage/paged.h"

namespace swathe {
namespace {

/// What it costs to open a column of a split at all, as so many bytes of its pages.
constexpr double kOpeningBytes = 4096;

/// The columns of its input that a projection needs in order to give `columns`.
ColumnSet needed_by(const Project& project, const ColumnSet& columns) {
  ColumnSet needed;
  for (const auto& [column, expr] : project.exprs) {
    if (columns.contains(column.id)) add_columns_read(*expr, needed);
  }
  return needed;
}

/// 0 unless the source is paged.
double cost_of_split(const Scan& scan, const ColumnSet& columns) {
  double cost = 0;
  for (size_t i = 0; i < scan.columns.size(); ++i) {
    if (!columns.contains(scan.columns[i].id)) continue;
    const uint64_t bytes = page_bytes_of(*scan.source, scan.source_columns[i]);
    if (bytes > 0) cost += kOpeningBytes + static_cast<double>(bytes);
  }
  return cost;
}

}  // namespace

bool should_find_keys_first(const Sort& sort, const ColumnSet& columns) {
  if (!sort.top || *sort.top == 0 || *sort.top > kLargestTop) return false;
  ColumnSet early, all = columns;
  for (const SortKey& key : sort.keys) early.insert(key.column);
  // The scan is given the cutoff only if the first key is one of its columns.
  ColumnId first_key = sort.keys[0].column;
  const Plan* plan = sort.input.get();
  while (!plan->as<Scan>()) {
    const auto* project = plan->as<Project>();
    const auto* filter = plan->as<Filter>();
    if (!project && !filter) return false;
    for (const ExprPtr& expr : exprs_of(*plan)) {
      if (!is_deterministic(*expr)) return false;
      if (filter) add_columns_read(*expr, early), add_columns_read(*expr, all);
    }
    if (project) {
      const ExprPtr key = definitions_of(project->exprs).at(first_key);
      if (key->kind != ExprKind::kColumn) return false;
      first_key = key->id;
      early = needed_by(*project, early), all = needed_by(*project, all);
    }
    plan = (project ? project->input : filter->input).get();
  }
  const Scan& scan = *plan->as<Scan>();
  if (scan.source->split_count() <= *sort.top) return false;
  // In one pass over rows in random order, about N (1 + ln(splits / N)) splits have a row that is
  // among the best so far. Two passes read N splits in full, but their early columns twice.
  const double spared = std::log(static_cast<double>(scan.source->split_count()) / *sort.top);
  const double early_cost = cost_of_split(scan, early);
  return spared * (cost_of_split(scan, all) - early_cost) > 2 * early_cost;
}

}  // namespace swathe
