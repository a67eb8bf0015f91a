// Aggregates over whole partitions need no order: the rows are grouped, and joined to their groups.
#pragma once

#include "exec/pipeline.h"
#include "plan/plan.h"

namespace swathe::window {

/// Whether every call is an aggregate over all of a partition that has no order.
bool has_only_whole_partitions(const Window& window);

/// `rows` can be run more than once.
Pipeline join_partition_totals(const Pipeline& rows, const Window& window,
                               std::vector<Column> output, const RunContext& context);

}  // namespace swathe::window
