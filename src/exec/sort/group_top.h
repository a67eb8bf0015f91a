// Rules out most of the rows that cannot be among the first few of their group, without sorting.
#pragma once

#include "exec/pipeline.h"
#include "exec/sort/key.h"

namespace swathe {

/// Runs `input` to its end. The result keeps its order, and includes the first `count` rows, at
/// least one, of each group. The first `group_keys` columns of `order` make a group.
std::vector<Batch> collect_group_tops(const Pipeline& input, std::span<const OrderColumn> order,
                                      size_t group_keys, uint64_t count, const RunContext& context);

}  // namespace swathe
