// Takes a bound query to the engine that the settings choose.
#pragma once

#include "api/outcome.h"
#include "sql/binder.h"

namespace swathe::api {

StreamOpener plan_rows(const Query& query, const Settings& settings);

/// A new version of `table`, with the query's rows after its own.
SourcePtr append_query(const CatalogEntry& table, const Query& query, const RunContext& context);

/// The plan as text or JSON. With ANALYZE it runs the query, and discards the rows.
std::string explain_query(const BoundExplain& request, const RunContext& context);

}  // namespace swathe::api
