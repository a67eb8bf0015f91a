#include "schedule/morsel_queue.h"

#include <atomic>
#include <vector>

namespace swathe {
namespace {

/// One node's morsels. Aligned so that nodes do not share a cursor's cache line.
struct alignas(64) NodeQueue {
  std::atomic<size_t> cursor = 0;
  size_t count = 0;
  std::vector<size_t> morsels;  ///< Empty if they are 0, 1, ..., count - 1.

  std::optional<size_t> claim() {
    if (cursor.load(std::memory_order_relaxed) >= count) return std::nullopt;
    const size_t at = cursor.fetch_add(1, std::memory_order_relaxed);
    if (at >= count) return std::nullopt;
    return morsels.empty() ? at : morsels[at];
  }
};

}  // namespace

struct MorselQueue::Impl {
  std::vector<NodeQueue> nodes;
};

MorselQueue::MorselQueue(size_t count, uint32_t node_count,
                         const std::function<uint32_t(size_t)>& home) {
  // A generated series can have more morsels than could be listed, and has no memory to be near.
  constexpr size_t kMostListed = 1 << 20;
  if (node_count <= 1 || count > kMostListed) {
    impl_ = std::make_unique<Impl>(std::vector<NodeQueue>(1));
    impl_->nodes[0].count = count;
    return;
  }
  impl_ = std::make_unique<Impl>(std::vector<NodeQueue>(node_count));
  for (size_t morsel = 0; morsel < count; ++morsel) {
    NodeQueue& queue = impl_->nodes[home(morsel) % node_count];
    queue.morsels.push_back(morsel);
    ++queue.count;
  }
}

MorselQueue::~MorselQueue() = default;

std::optional<size_t> MorselQueue::claim(uint32_t node) {
  std::vector<NodeQueue>& nodes = impl_->nodes;
  // Starting from its own number sends each node's thieves to a different victim.
  for (size_t distance = 0; distance < nodes.size(); ++distance) {
    if (const auto morsel = nodes[(node + distance) % nodes.size()].claim()) return morsel;
  }
  return std::nullopt;
}

}  // namespace swathe
