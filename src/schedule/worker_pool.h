// A fixed set of threads that all of a database's queries share.
//
// A job is work that a number of lanes can do at once, in steps of about one morsel. A lane is a
// slot for private state: one thread at a time runs it, usually the same one. After each step a
// worker turns to the next job in turn, so a short query is never stuck behind a long one.
#pragma once

#include <functional>
#include <memory>

#include "base/settings.h"

namespace swathe {

enum class LaneState : uint8_t {
  kReady,   ///< Has more to do.
  kPaused,  ///< Has more to do, but not until the job is resumed.
  kDone,
};

/// Does one step of `lane`'s work, on a thread that belongs to NUMA node `node`.
using StepFunction = std::function<LaneState(uint32_t lane, uint32_t node)>;

/// A job in progress. Destroying it stops further steps and waits for those that are running.
/// It may outlive its pool. In a child process, a job from before the fork throws when it is used.
class Job {
 public:
  virtual ~Job() = default;

  /// Makes paused lanes ready, also a lane whose step is about to return kPaused.
  virtual void resume() = 0;
  /// Returns when every lane is done. If a step threw, no more were started, and this rethrows.
  virtual void wait() = 0;
};

class WorkerPool {
 public:
  /// Threads start when they are first needed.
  WorkerPool(uint32_t threads, Pinning pinning);
  ~WorkerPool();

  uint32_t thread_count() const;
  /// The NUMA nodes that have workers, numbered from zero.
  uint32_t node_count() const;

  /// Steps are charged to the caller's current memory budget. Never call this from a step.
  std::unique_ptr<Job> start(uint32_t lanes, StepFunction step);

  /// Calls `task(i)` for each i below `count`, each as one step, and waits. A single task runs on
  /// the calling thread.
  void for_each(size_t count, const std::function<void(size_t)>& task);

  /// Asks the system to keep these pages on a node.
  void move_to_node(const void* start, size_t size, uint32_t node) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace swathe
