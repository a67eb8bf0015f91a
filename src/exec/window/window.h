// Window functions.
#pragma once

#include "exec/pipeline.h"
#include "plan/plan.h"

namespace swathe {

/// Runs `input` to its end, and ignores the node's own. `output` is some of the node's columns, and
/// the result has at least those. With no partition and no order, rows keep their order.
Pipeline run_window(const Pipeline& input, const Window& window, std::vector<Column> output,
                    const RunContext& context);

}  // namespace swathe
