// Runs optimized queries. The calling thread must have a BudgetScope open for each call.
#pragma once

#include "exec/pipeline.h"
#include "plan/plan.h"

namespace swathe {

/// A result that is computed as it is pulled. Workers run only a bounded distance ahead of the
/// caller, and stop when the stream is destroyed.
class BatchStream {
 public:
  virtual ~BatchStream() = default;
  /// The next batch, never an empty one, or none at the end. After it throws, do not call it again.
  virtual std::optional<Batch> next() = 0;
};

/// Runs everything but the query's last pipeline, which the stream runs.
std::unique_ptr<BatchStream> stream_query(const Query& query, const RunContext& context);

/// Runs everything but the query's last pipeline, and returns that.
Pipeline open_query(const Query& query, const RunContext& context);

}  // namespace swathe
