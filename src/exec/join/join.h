// Joins of every kind. The right input is built into a table, and the left one streams past it.
// With no keys all build rows share one word, which makes it a nested loop.
#pragma once

#include "exec/sideways_filter.h"
#include "plan/rewrite.h"

namespace swathe {

/// Opens an input of the join. The pipeline has at least the columns asked for.
using InputOpener = std::function<Pipeline(const PlanPtr& input, const ColumnSet& needed,
                                           const SidewaysFilters& sideways)>;

/// Runs the build side. `output` is some of the join's columns, and `sideways` are filters on them.
Pipeline open_join(Join join, std::vector<Column> output, const SidewaysFilters& sideways,
                   const InputOpener& open_input, const RunContext& context);

}  // namespace swathe
