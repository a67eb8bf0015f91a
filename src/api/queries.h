// Takes a bound query to the engine that the settings choose.
#pragma once

#include "api/outcome.h"
#include "plan/catalog.h"

namespace swathe::api {

StreamOpener plan_rows(const Query& query, const Settings& settings);

/// A new version of `table`, with the query's rows after its own.
SourcePtr append_query(const CatalogEntry& table, const Query& query, const RunContext& context);

/// The plan that would run, as text.
std::string describe_plan(const Query& query, const Settings& settings);

}  // namespace swathe::api
