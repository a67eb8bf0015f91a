#include "exec/aggregate/partition.h"

#include <numeric>

#include "vector/key.h"
#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe {

PartitionedChunk::PartitionedChunk(const Batch& rows, size_t key_count) {
  // The top bits, since hash tables use the bottom ones.
  const auto partition_of = [](uint64_t hash) { return hash >> 56; };
  static_assert(kPartitionCount == 1 << 8);
  const Array<uint64_t> hashes = hash_rows(std::span(rows.columns).first(key_count), rows.size);
  for (const uint64_t hash : hashes) ++starts_[partition_of(hash) + 1];
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  auto next = starts_;
  const Selection order(rows.size);
  uint32_t row = 0;
  for (uint32_t* to = order.data(); const uint64_t hash : hashes) {
    to[next[partition_of(hash)]++] = row++;
  }
  rows_ = gather(rows, order);
  // Short lists would otherwise be read from all over their elements, partition after partition.
  constexpr uint64_t kLongList = 16;
  for (Vector& column : std::span(rows_.columns).subspan(key_count)) {
    if (column.physical() == Physical::kList && count_elements(column) < kLongList * rows.size) {
      column = compact_lists(column);
    }
  }
}

Batch PartitionedChunk::partitions(uint32_t begin, uint32_t end) const {
  return slice(rows_, starts_[begin], starts_[end] - starts_[begin]);
}

}  // namespace swathe
