// Holds a pipeline's rows in memory, in order, and makes a pipeline of them again.
#pragma once

#include "exec/pipeline.h"

namespace swathe {

/// The batches' strings are their own.
std::vector<Batch> collect(const Pipeline& pipeline, const RunContext& context);

/// Joins batches end to end on all workers. With no batches, the result has no columns.
Batch concatenate(std::vector<Batch> batches, const Tasks& tasks);

/// Joins neighbours that are well below the batch size.
std::vector<Batch> join_small_batches(std::vector<Batch> batches, const RunContext& context);

/// A morsel is as many whole batches as it takes to reach `morsel_rows`.
std::shared_ptr<const Producer> produce(std::vector<Batch> batches,
                                        uint64_t morsel_rows = kMorselRows);
Pipeline pipeline_over(std::vector<Batch> batches, std::vector<Column> columns);

}  // namespace swathe
