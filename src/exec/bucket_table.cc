#include "exec/bucket_table.h"

#include "base/simd.h"
#include "vector/mask.h"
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
  uint32_t* to = results.data();
  const HashedWords table = *this;
  if (!is_out_of_cache(bytes())) {
    vectorized(
        [=] { for_each(table, hashes, [=](size_t i) { to[i] = table.find(hashes[i]) - 1; }); });
    return results;
  }
  // Going on to the next bucket at once would be a miss that nothing has foreseen.
  const Array<uint8_t> goes_on(hashes.size());
  vectorized([=, marks = goes_on.data()] {
    for_each(table, hashes,
             [=](size_t i) { to[i] = table.home_of(hashes[i])->find(hashes[i]) - 1; });
    for (size_t i = 0; i < hashes.size(); ++i) marks[i] = to[i] == HashBucket::kGoOn - 1;
  });
  const Selection later = select_set(goes_on);
  vectorized([=, rows = Rows(later)] {
    const auto next_buckets = [=](size_t i) {
      const HashBucket* next = table.home_of(hashes[rows[i]]) + 1;
      __builtin_prefetch(next + 1);
      return next;
    };
    for_each_prefetched(rows.size(), next_buckets,
                        [=](size_t i) { to[rows[i]] = table.find(hashes[rows[i]]) - 1; });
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
