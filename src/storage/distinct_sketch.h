// Estimates a number of distinct values to within about 2%, in 4 KB: a HyperLogLog sketch.
//
// Adding a value twice changes nothing, so sketches can be merged and data can be seen again.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace swathe {

class DistinctSketch {
 public:
  void add(uint64_t hash) {
    uint8_t& rank = ranks_[hash >> (64 - kIndexBits)];
    // Without the branch, which is seldom taken, each call would store.
    const auto seen = static_cast<uint8_t>(std::countr_zero(hash | kStopBit) + 1);
    if (seen > rank) [[unlikely]]
      rank = seen;
  }

  void merge(const DistinctSketch& other);
  double estimate() const;

 private:
  static constexpr int kIndexBits = 12;
  static constexpr uint64_t kStopBit = uint64_t{1} << (64 - kIndexBits);

  std::array<uint8_t, 1 << kIndexBits> ranks_{};
};

}  // namespace swathe
