#include "exec/bucket_table.h"

#include "base/simd.h"
#include "vector/stretches.h"

namespace swathe {

BucketTable::BucketTable(uint64_t count)
    : HashedWords{nullptr, count}, memory_(bytes() + alignof(HashBucket)) {
  buckets = reinterpret_cast<HashBucket*>(__builtin_align_up(memory_.data(), alignof(HashBucket)));
}

void BucketTable::clear(uint64_t first_bucket, uint64_t count) const {
  for_each_stretch(count, [first = buckets + first_bucket](size_t begin, size_t end) {
    __builtin_memset(first + begin, 0, (end - begin) * sizeof(HashBucket));
  });
}

Array<uint32_t> BucketTable::find_all(std::span<const uint64_t> hashes) const {
  const Array<uint32_t> results(hashes.size());
  vectorized([hashes, all = HashedWords(*this), to = results.data()] {
    for_each(all, hashes,
             [=](const HashedWords& table, size_t i) { to[i] = table.find(hashes[i]) - 1; });
  });
  return results;
}

Array<uint8_t> mask_found(std::span<const uint32_t> results, bool found) {
  const Array<uint8_t> mask(results.size());
  vectorized([=, to = mask.data()] {
    for (size_t i = 0; i < results.size(); ++i) to[i] = (results[i] != UINT32_MAX) == found;
  });
  return mask;
}

}  // namespace swathe
