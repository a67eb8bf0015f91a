// The memory of a hash table of words, and lookups in it a batch at a time.
#pragma once

#include <span>

#include "kernel/hash_bucket.h"
#include "memory/array.h"
#include "vector/prefetch.h"

namespace swathe {

class BucketTable : public HashedWords {
 public:
  BucketTable() : HashedWords{} {}
  /// Uninitialized until it is cleared.
  explicit BucketTable(uint64_t count);

  uint64_t bytes() const { return bucket_count * sizeof(HashBucket); }
  void clear(uint64_t first_bucket, uint64_t count) const;

  /// For each of `hashes`, its value less one. That has all bits set if it is not there.
  Array<uint32_t> find_all(std::span<const uint64_t> hashes) const;

  /// Calls `work(i)` for each position in `hashes`, with its bucket on the way to the cache.
  template <class Work>
  [[gnu::always_inline]] static void for_each(HashedWords table, std::span<const uint64_t> hashes,
                                              Work work) {
    const auto home = [=](size_t i) { return table.home_of(hashes[i]); };
    if (table.bucket_count > kBucketsNearby) return for_each_prefetched(hashes.size(), home, work);
    for (size_t i = 0; i < hashes.size(); ++i) work(i);
  }

 private:
  static constexpr size_t kBucketsNearby = 2048;

  Array<char> memory_;
};

/// A mask of the results of find_all() that are, or are not, there.
Array<uint8_t> mask_found(std::span<const uint32_t> results, bool found);

}  // namespace swathe
