// Memory for the blocks that one worker writes, on that worker's NUMA node.
//
// The pool shares its huge pages between threads and reuses them, so it cannot promise a node. With
// several nodes, a large load therefore takes whole chunks, moves them, and cuts blocks from those.
#pragma once

#include "schedule/worker_pool.h"
#include "vector/vector.h"

namespace swathe {

class BlockMemory {
 public:
  explicit BlockMemory(const WorkerPool& pool) : pool_(pool) {}

  uint32_t node() const { return node_; }
  void set_node(uint32_t node);

  /// As allocate_bytes.
  std::shared_ptr<void> allocate(size_t size);
  Vector allocate_vector(Physical physical, uint32_t size) {
    return Vector::view(physical, size, allocate(size * width_of(physical)));
  }

 private:
  const WorkerPool& pool_;
  uint32_t node_ = 0;
  size_t total_ = 0;
  std::shared_ptr<void> chunk_;
  size_t left_ = 0;
};

}  // namespace swathe
