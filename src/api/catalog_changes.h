// The statements that change a catalog. Each works on a private copy, so one that throws part-way
// leaves no trace.
#pragma once

#include "exec/pipeline.h"
#include "sql/binder.h"

namespace swathe::api {

/// Returns the rows written, if there was a query to run.
std::optional<uint64_t> create_table(Catalog& catalog, const BoundCreateTable& create,
                                     const RunContext& context);
uint64_t insert_rows(Catalog& catalog, const BoundInsert& insert, const RunContext& context);
void create_view(Catalog& catalog, const BoundCreateView& create);
void drop_entries(Catalog& catalog, const BoundDrop& drop);

void register_source(Catalog& catalog, std::string_view name, SourcePtr source);
void unregister_source(Catalog& catalog, std::string_view name);

}  // namespace swathe::api
