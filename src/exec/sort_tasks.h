// Runs the phases of a sort as cancellable tasks: on the pool, or in a loop when the sort itself
// runs on a worker.
#pragma once

#include "base/cancellation.h"
#include "schedule/morsel_queue.h"
#include "schedule/worker_pool.h"

namespace swathe {

/// Consecutive rows, at most a morsel's worth.
struct Chunk {
  size_t index;
  size_t begin;
  size_t end;

  size_t size() const { return end - begin; }
};

inline size_t chunk_count(size_t rows) { return (rows + kMorselRows - 1) / kMorselRows; }

struct SortTasks {
  WorkerPool* pool;  ///< Null to stay on the calling thread.
  const Cancellation& cancellation;

  void for_each(size_t count, const std::function<void(size_t)>& task) const {
    const auto checked = [&](size_t index) {
      cancellation.check();
      task(index);
    };
    if (pool) return pool->for_each(count, checked);
    for (size_t index = 0; index < count; ++index) checked(index);
  }

  void for_each_chunk(size_t rows, const std::function<void(Chunk)>& task) const {
    for_each(chunk_count(rows), [&](size_t index) {
      task({index, index * kMorselRows, std::min(rows, (index + 1) * kMorselRows)});
    });
  }
};

}  // namespace swathe
