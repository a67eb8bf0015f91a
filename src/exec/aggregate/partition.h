// Sorts rows by the hash of their keys, so that equal keys from any number of chunks can be brought
// together in pieces that fit the cache.
#pragma once

#include <array>

#include "vector/vector.h"

namespace swathe {

inline constexpr uint32_t kPartitionCount = 256;

class PartitionedChunk {
 public:
  /// The first `key_count` columns are the keys.
  PartitionedChunk(const Batch& rows, size_t key_count);

  const Batch& rows() const { return rows_; }
  /// The rows of partitions [begin, end).
  Batch partitions(uint32_t begin, uint32_t end) const;

 private:
  Batch rows_;
  std::array<uint32_t, kPartitionCount + 1> starts_{};
};

}  // namespace swathe
