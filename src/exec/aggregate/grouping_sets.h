// GROUPING SETS, ROLLUP and CUBE.
#pragma once

#include "exec/pipeline.h"
#include "plan/plan.h"

namespace swathe {

/// Runs `input` to its end, and ignores the node's own.
Pipeline run_grouping_sets(Pipeline input, const GroupingSets& sets, const RunContext& context);

}  // namespace swathe
