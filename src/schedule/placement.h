// Decides which NUMA node and which processors each worker runs on.
//
// Workers go to the nodes in turn, and within a node to different cores before any shares one. Only
// processors in the creating thread's affinity mask are used. Workers that are not pinned can run
// anywhere, so they count as one node.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/settings.h"

struct hwloc_topology;
struct hwloc_bitmap_s;

namespace swathe {

class Placement {
 public:
  Placement(uint32_t workers, Pinning pinning);

  uint32_t node_count() const { return nodes_.empty() ? 1 : static_cast<uint32_t>(nodes_.size()); }
  uint32_t node_of(uint32_t worker) const { return seats_.empty() ? 0 : seats_[worker].node; }

  // Both only affect speed, so a refusal by the system is ignored.

  void pin_this_thread(uint32_t worker) const;
  void move_memory(const void* start, size_t size, uint32_t node) const;

 private:
  using Bitmap = std::shared_ptr<hwloc_bitmap_s>;

  struct Node {
    Bitmap memory;
    Bitmap processors;
    std::vector<unsigned> fill_order;
  };

  struct Seat {
    uint32_t node;
    Bitmap processors;
  };

  void find_nodes();
  void assign_seats(uint32_t workers, Pinning pinning);

  std::shared_ptr<hwloc_topology> topology_;
  std::vector<Node> nodes_;
  std::vector<Seat> seats_;  ///< Empty if workers are not pinned.
};

}  // namespace swathe
