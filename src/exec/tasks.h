// Runs the phases of an operator that are not pipelines, as tasks that can be cancelled: on the
// pool, or in a loop when the caller is itself on a worker.
#pragma once

#include "base/cancellation.h"
#include "schedule/morsel_queue.h"
#include "schedule/worker_pool.h"

namespace swathe {

struct OperatorProfile;

/// A morsel's worth of rows.
struct RowRange {
  size_t index;
  size_t begin;
  size_t end;

  size_t size() const { return end - begin; }
};

inline size_t chunk_count(size_t rows) { return (rows + kMorselRows - 1) / kMorselRows; }

struct Tasks {
  WorkerPool* pool;  ///< Null to stay on the calling thread.
  const Cancellation& cancellation;
  OperatorProfile* profile = nullptr;

  void for_each(size_t count, const std::function<void(size_t)>& task) const;
  void for_each_chunk(size_t rows, const std::function<void(RowRange)>& task) const;
};

}  // namespace swathe
