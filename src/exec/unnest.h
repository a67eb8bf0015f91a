// The step that turns the elements of lists into rows.
#pragma once

#include "exec/pipeline.h"
#include "plan/plan.h"

namespace swathe {

/// `output` is some of the node's columns.
void add_unnest(Pipeline& pipeline, const Unnest& unnest, std::vector<Column> output,
                const RunContext& context);

}  // namespace swathe
