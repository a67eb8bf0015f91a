#include "api/queries.h"

#include "exec/table_sink.h"
#include "optimize/optimizer.h"
#include "plan/explain.h"

namespace swathe::api {
namespace {

Query plan_for_engine(const Query& query, const Settings& settings) {
  if (settings.engine == Engine::kReference) {
    throw SqlError(ErrorCode::kNotSupported, "the engine \"reference\" is not supported yet");
  }
  return optimize(query, settings);
}

}  // namespace

StreamOpener plan_rows(const Query& query, const Settings& settings) {
  return [plan = plan_for_engine(query, settings)](const RunContext& context) {
    return stream_query(plan, context);
  };
}

SourcePtr append_query(const CatalogEntry& table, const Query& query, const RunContext& context) {
  const Query plan = plan_for_engine(query, context.settings);
  return append_to_table(table, open_query(plan, context), context);
}

std::string describe_plan(const Query& query, const Settings& settings) {
  return explain(plan_for_engine(query, settings));
}

}  // namespace swathe::api
