#include "plan/change.h"

#include "plan/rewrite.h"

namespace swathe {

Query with_source(Query query, const SourcePtr& stand_in, const SourcePtr& source) {
  query.root = transform_plan(query.root, [&](const PlanPtr& node) -> PlanPtr {
    const auto* scan = node->as<Scan>();
    if (!scan || scan->source != stand_in) return nullptr;
    return make_plan<Scan>(scan->name, source, scan->columns, scan->source_columns);
  });
  return query;
}

}  // namespace swathe
