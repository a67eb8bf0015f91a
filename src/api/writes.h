// Carries out the statements that change a catalog. Each works on a private copy, so one that
// throws part-way leaves no trace.
#pragma once

#include "api/outcome.h"
#include "sql/binder.h"

namespace swathe::api {

Outcome write(Catalog& catalog, BoundEdit edit, const RunContext& context);
Outcome write(Catalog& catalog, BoundInsert insert, const RunContext& context);
Outcome write(Catalog& catalog, BoundUpdate update, const RunContext& context);
Outcome write(Catalog& catalog, BoundDelete removal, const RunContext& context);
Outcome write(Catalog& catalog, BoundAlter alter, const RunContext& context);

}  // namespace swathe::api
