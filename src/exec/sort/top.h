// The first rows of a sort, without holding the others.
#pragma once

#include "exec/pipeline.h"
#include "exec/sort/key.h"

namespace swathe {

/// Runs `input` to its end and returns its first `count` rows, at least one, in sorted order.
Batch run_top(const Pipeline& input, std::span<const OrderColumn> order, uint32_t count,
              const RunContext& context);

}  // namespace swathe
