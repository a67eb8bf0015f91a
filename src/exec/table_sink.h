// Writes a pipeline's rows into a table.
#pragma once

#include "exec/pipeline.h"
#include "storage/source.h"

namespace swathe {

/// A new version of `table`, which is a Table, with the pipeline's rows after its own, in order.
SourcePtr append_to_table(const SourcePtr& table, const Pipeline& rows, const RunContext& context);

}  // namespace swathe
