// WITH RECURSIVE: runs a step on the rows of the round before, until it gives none.
#pragma once

#include "exec/stream.h"
#include "plan/plan.h"

namespace swathe {

/// Opens a recursion's step, with `working_table` as the producer of its WorkingTable.
using StepOpener = std::function<Pipeline(std::shared_ptr<const Producer> working_table)>;

/// Each round runs when the caller has pulled the rows of the one before. Uses the node's step only
/// to see whether one opening, and so one build of its joins, can serve all rounds.
std::unique_ptr<BatchStream> stream_recursion(const Recursion& recursion, Pipeline start,
                                              StepOpener open_step, const RunContext& context);

}  // namespace swathe
