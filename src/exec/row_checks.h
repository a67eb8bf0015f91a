// The constraints that one row can break by itself: lengths, NOT NULL and CHECK.
#pragma once

#include "exec/pipeline.h"
#include "plan/catalog.h"
#include "plan/change.h"

namespace swathe {

/// Makes the pipeline of `rows.query` throw for a row that `table` cannot take. Both must outlive
/// its run.
void add_row_checks(Pipeline& pipeline, const CatalogEntry& table, const NewRows& rows,
                    const RunContext& context);

/// A short text for the value.
std::string shown_in_error(const Value& value);

}  // namespace swathe
