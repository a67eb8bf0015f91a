#include "api/queries.h"

#include "base/session_clock.h"
#include "distribute/distribute.h"
#include "exec/collect.h"
#include "exec/profile_page.h"
#include "exec/report.h"
#include "optimize/cache/plan_cache.h"
#include "optimize/optimizer.h"
#include "plan/explain.h"
#include "reference/reference.h"

namespace swathe::api {
namespace {

bool uses_reference(const Settings& settings) {
  return settings.engine == Engine::kReference || settings.engine == Engine::kReferencePoison;
}

class ReferenceStream final : public BatchStream {
 public:
  ReferenceStream(const Query& query, const RunContext& context)
      : cursor_(query,
                context.settings.engine == Engine::kReference ? reference::Mode::kWrittenOrder
                                                              : reference::Mode::kPoison,
                context.cancellation),
        batch_size_(context.settings.batch_size) {}

  std::optional<Batch> next() override { return cursor_.next(batch_size_); }

 private:
  reference::Cursor cursor_;
  uint32_t batch_size_;
};

class ReplayStream final : public BatchStream {
 public:
  explicit ReplayStream(std::vector<Batch> batches) : batches_(std::move(batches)) {}

  std::optional<Batch> next() override {
    if (next_ == batches_.size()) return std::nullopt;
    return std::move(batches_[next_++]);
  }

 private:
  std::vector<Batch> batches_;
  size_t next_ = 0;
};

/// Tasks resolve the plan's functions again, and must do so by the `clock` that it was bound with.
std::unique_ptr<BatchStream> stream_optimized(const Query& plan, const SessionClock& clock,
                                              const RunContext& context) {
  if (context.cluster) {
    const ZoneScope as_bound(clock);
    if (auto spread = distribute::stream_on_cluster(plan, context)) return spread;
  }
  return stream_query(plan, context);
}

}  // namespace

Schema schema_of(const Query& query) {
  Schema schema;
  for (const Column& column : query.root->columns()) schema.push_back({column.name, column.type});
  return schema;
}

Pipeline pipeline_of(std::vector<Batch> batches, const Schema& schema) {
  std::vector<Column> columns;
  for (const Field& field : schema) {
    columns.push_back({static_cast<ColumnId>(columns.size()), field.type, field.name});
  }
  std::erase_if(batches, [](const Batch& batch) { return batch.size == 0; });
  return pipeline_over(std::move(batches), std::move(columns));
}

Query plan_for_engine(const Query& query, const Settings& settings) {
  return uses_reference(settings) ? query : optimize(query, settings);
}

Pipeline open_rows(const Query& plan, const RunContext& context) {
  if (!uses_reference(context.settings)) {
    std::optional<Pipeline> spread = distribute::open_on_cluster(plan, context);
    return spread ? std::move(*spread) : open_query(plan, context);
  }
  ReferenceStream stream(plan, context);
  std::vector<Batch> batches;
  while (std::optional<Batch> batch = stream.next()) batches.push_back(std::move(*batch));
  return pipeline_over(std::move(batches), plan.root->columns());
}

StreamOpener plan_rows(const Query& query, const Settings& settings, PlanCache& cache) {
  Query plan = uses_reference(settings) ? query : cache.plan(query, settings);
  return [plan = std::move(plan), settings, clock = SessionClock::current()](RunContext context) {
    context.settings.engine = settings.engine;
    return uses_reference(settings) ? std::make_unique<ReferenceStream>(plan, context)
                                    : stream_optimized(plan, clock, context);
  };
}

StreamOpener replay(std::vector<Batch> batches) {
  return [batches = std::move(batches)](const RunContext&) {
    return std::make_unique<ReplayStream>(batches);
  };
}

std::vector<Batch> collect_rows(const Query& query, const RunContext& context) {
  const Query plan = plan_for_engine(query, context.settings);
  return collect(open_rows(plan, context), context);
}

std::string explain_query(const BoundExplain& request, std::string_view sql,
                          const RunContext& context, std::vector<Batch>* rows) {
  const Query plan = plan_for_engine(request.query, context.settings);
  const bool is_json = request.format == BoundExplain::kJson,
             is_page = request.format == BoundExplain::kHtml;
  if (!uses_reference(context.settings)) {
    const distribute::Explaining how{request.analyze, is_json,
                                     request.verbose || request.ir || is_page};
    if (auto stages = distribute::explain_on_cluster(plan, how, context)) return std::move(*stages);
  }
  if (!request.analyze) return is_json ? profile_as_json(plan, nullptr) : explain(plan);
  if (uses_reference(context.settings)) {
    throw SqlError(ErrorCode::kNotSupported, "the reference engine keeps no profile")
        .with_hint("SET engine = auto");
  }
  QueryProfile profile{.with_expressions = request.verbose || is_page,
                       .with_ir = request.ir,
                       .with_timeline = is_page};
  profile_query(plan, context, profile, rows);
  if (is_page) return profile_page(sql, plan, profile);
  return is_json ? profile_as_json(plan, &profile) : profile_as_text(plan, profile);
}

}  // namespace swathe::api
