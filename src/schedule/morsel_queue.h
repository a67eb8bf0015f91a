// Hands out morsels, each exactly once, to many workers.
//
// A worker gets the lowest-numbered morsel left on its own NUMA node, and steals from another node
// when there is none. Morsels finish in any order; a sink that needs the input order sorts by
// number.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace swathe {

inline constexpr uint32_t kMorselRows = 98'304;

class MorselQueue {
 public:
  /// `home(morsel)` is the node that holds a morsel's memory, modulo `node_count`. With one node it
  /// is never called, and morsels go out strictly in order.
  MorselQueue(size_t count, uint32_t node_count, const std::function<uint32_t(size_t)>& home);
  ~MorselQueue();

  std::optional<size_t> claim(uint32_t node);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace swathe
