// Sorts rows by the hash or the value of their keys, so that equal keys from any number of chunks
// can be brought together in pieces that fit the cache.
#pragma once

#include <array>

#include "vector/vector.h"

namespace swathe {

inline constexpr uint32_t kPartitionCount = 256;

/// Cuts a range of fewer than 2^32 integers into partitions of equal width.
class KeyRanges {
 public:
  explicit KeyRanges(const Range& all);

  /// For flat integers within the range.
  Array<uint8_t> partitions_of(const Vector& keys) const;
  /// The keys of partitions [begin, end).
  Range keys_of(uint32_t begin, uint32_t end) const;

 private:
  Range all_;
  uint64_t scale_;  ///< Partitions for each key, with 32 bits after the point.
};

class PartitionedChunk {
 public:
  /// The first `key_count` columns are the keys. The partitions of one `level` say nothing about
  /// those of another. `hashes` are those of the keys, or null.
  PartitionedChunk(const Batch& rows, size_t key_count, uint32_t level,
                   const uint64_t* hashes = nullptr);
  /// The first column is the only key.
  PartitionedChunk(const Batch& rows, const KeyRanges& ranges);

  const Batch& rows() const { return rows_; }
  /// The rows of partitions [begin, end).
  Batch partitions(uint32_t begin, uint32_t end) const;
  /// It keeps the hashes of keys that are costly to hash.
  bool has_hashes() const { return hashes_.size() != 0; }
  Vector hashes(uint32_t begin, uint32_t end) const;

 private:
  void arrange(const Batch& rows, size_t key_count, const Array<uint8_t>& partitions);

  Batch rows_;
  Vector hashes_;
  std::array<uint32_t, kPartitionCount + 1> starts_{};
};

}  // namespace swathe
