// Grouping in two parallel phases.
//
// First each worker folds its rows in a table of its own. When that outgrows the cache, its groups
// are set aside in hash partitions, and if it has hardly reduced its input, rows go there unfolded
// for a while. Then each partition is merged by one worker, as a morsel of the next pipeline.
//
// Input that is sorted by its first key needs almost no merging: a morsel's groups are final, but
// for those that it may share with its neighbours.
#pragma once

#include "exec/aggregate/group_table.h"
#include "exec/pipeline.h"

namespace swathe {

/// Runs `input`, whose columns are keys and then fold inputs. The result has the same columns, and
/// one row for each group; with no keys it always has one row.
Pipeline fold_groups(const Pipeline& input, size_t key_count, std::span<const Fold> folds,
                     const RunContext& context);

}  // namespace swathe
