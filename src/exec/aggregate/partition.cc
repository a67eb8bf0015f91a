#include "exec/aggregate/partition.h"

#include <numeric>

#include "base/simd.h"
#include "kernel/hash.h"
#include "vector/key.h"
#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe {

static_assert(kPartitionCount == 1 << 8);

KeyRanges::KeyRanges(const Range& all)
    : all_(all),
      scale_((uint64_t{kPartitionCount} << 32) / (static_cast<uint64_t>(all.span()) + 1)) {}

Array<uint8_t> KeyRanges::partitions_of(const Vector& keys) const {
  const Array<uint8_t> partitions(keys.size());
  dispatch_integer(keys.physical(), [&]<class T>() {
    vectorized([from = keys.data<T>(), to = partitions.data(), size = partitions.size(),
                least = static_cast<uint32_t>(all_.min), scale = scale_] {
      for (size_t i = 0; i < size; ++i)
        to[i] = (static_cast<uint32_t>(from[i]) - least) * scale >> 32;
    });
  });
  return partitions;
}

Range KeyRanges::keys_of(uint32_t begin, uint32_t end) const {
  const auto first_of = [&](uint64_t partition) {
    return ((partition << 32) + scale_ - 1) / scale_;
  };
  const auto last = static_cast<uint64_t>(all_.span());
  return {all_.min + std::min(first_of(begin), last), all_.min + std::min(first_of(end) - 1, last)};
}

PartitionedChunk::PartitionedChunk(const Batch& rows, size_t key_count, uint32_t level,
                                   const uint64_t* hashes) {
  const std::span keys = std::span(rows.columns).first(key_count);
  const Array<uint64_t> computed = hashes ? Array<uint64_t>() : hash_rows(keys, rows.size);
  if (!hashes) hashes = computed.data();
  const auto is_costly = [](const Vector& key) {
    return key.physical() == Physical::kString || key.physical() >= Physical::kList;
  };
  if (std::ranges::any_of(keys, is_costly))
    hashes_ = Vector::view(Physical::kInt64, rows.size, Owner(Owner(), hashes));
  const Array<uint8_t> partitions(rows.size);
  // The top bits, since hash tables use the bottom ones.
  vectorized([from = hashes, to = partitions.data(), size = partitions.size(),
              factor = hash_word(level) | 1] {
    for (size_t i = 0; i < size; ++i) to[i] = from[i] * factor >> 56;
  });
  arrange(rows, key_count, partitions);
}

PartitionedChunk::PartitionedChunk(const Batch& rows, const KeyRanges& ranges) {
  arrange(rows, 1, ranges.partitions_of(rows.columns[0]));
}

void PartitionedChunk::arrange(const Batch& rows, size_t key_count,
                               const Array<uint8_t>& partitions) {
  for (const uint8_t partition : partitions) ++starts_[partition + 1];
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  auto next = starts_;
  const Selection order(rows.size);
  uint32_t row = 0;
  for (uint32_t* to = order.data(); const uint8_t partition : partitions) {
    to[next[partition]++] = row++;
  }
  rows_ = gather(rows, order);
  if (has_hashes()) hashes_ = gather(hashes_, order);
  // Short lists would otherwise be read from all over their elements, partition after partition.
  constexpr uint64_t kLongList = 16;
  for (Vector& column : std::span(rows_.columns).subspan(key_count)) {
    if (column.physical() == Physical::kList && count_elements(column) < kLongList * rows.size) {
      column = compact_lists(column);
    }
  }
}

Vector PartitionedChunk::hashes(uint32_t begin, uint32_t end) const {
  return hashes_.slice(starts_[begin], starts_[end] - starts_[begin]);
}

Batch PartitionedChunk::partitions(uint32_t begin, uint32_t end) const {
  return slice(rows_, starts_[begin], starts_[end] - starts_[begin]);
}

}  // namespace swathe
