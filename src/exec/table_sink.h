// Writes a pipeline's rows into a table.
#pragma once

#include "exec/pipeline.h"
#include "plan/catalog.h"

namespace swathe {

/// A new version of `table`, a catalog entry of kind kTable, with the pipeline's rows after its
/// own, in order. Throws if a row breaks a constraint. The old version is never changed.
SourcePtr append_to_table(const CatalogEntry& table, const Pipeline& rows,
                          const RunContext& context);

}  // namespace swathe
