// GROUP BY: turns aggregate calls into folds, groups them, and finishes the results.
#pragma once

#include "exec/pipeline.h"
#include "plan/plan.h"

namespace swathe {

/// Runs `input` to its end. Uses the node's keys and calls, and ignores its own `input`.
Pipeline run_aggregate(Pipeline input, const Aggregate& aggregate, const RunContext& context);
Pipeline run_grouping_sets(Pipeline input, const GroupingSets& sets, const RunContext& context);

}  // namespace swathe
