// Holds a pipeline's rows in memory, in order, and makes a pipeline of them again.
#pragma once

#include "exec/pipeline.h"

namespace swathe {

/// The batches' strings are their own.
std::vector<Batch> collect(const Pipeline& pipeline, const RunContext& context);

/// Joins batches end to end on all workers. With no batches, the result has no columns.
Batch concatenate(std::vector<Batch> batches, const Tasks& tasks);

Pipeline pipeline_over(std::vector<Batch> batches, std::vector<Column> columns);

}  // namespace swathe
