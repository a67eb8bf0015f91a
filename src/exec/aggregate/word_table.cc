#include "exec/aggregate/word_table.h"

#include <utility>

#include "base/simd.h"
#include "vector/mask.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

/// A full table has so many words for each bucket. Then one in 22 is not in its own.
constexpr size_t kWordsPerBucket = 3;

}  // namespace

Grouping with_missing(const Array<uint32_t>& groups, Rows rows, const Grouping& missing) {
  uint32_t* to = groups.data();
  for (const uint32_t* group = missing.groups.data(); const uint32_t row : rows) to[row] = *group++;
  translate(missing.first_rows, rows);
  return {groups, missing.first_rows};
}

void WordTable::reserve(size_t count) {
  if (count <= table_.bucket_count * kWordsPerBucket) return;
  table_ = {};
  table_ = BucketTable(std::bit_ceil(count / kWordsPerBucket + 1));
  table_.clear(0, table_.bucket_count);
  for_each_stretch(hashes_.size(), [&](size_t begin, size_t end) {
    vectorized([begin, table = HashedWords(table_),
                hashes = std::span(hashes_.data() + begin, end - begin)] {
      BucketTable::for_each(table, hashes,
                            [=](size_t i) { table.find_or_add(hashes[i], begin + i + 1); });
    });
  });
}

Grouping WordTable::assign(std::span<const uint64_t> hashes) {
  Grouping grouping;
  if (most_are_new_ || hashes_.empty()) {
    grouping = enter(hashes);
  } else {
    // Searching alone is quicker, and leaves the buckets of the other words in the cache.
    grouping.groups = table_.find_all(hashes);
    const Array<uint8_t> is_missing = mask_found(grouping.groups, false);
    if (count_set(is_missing) == 0) return grouping;
    const Selection rows = select_set(is_missing);
    const Array<uint64_t> missing(rows.size());
    std::ranges::transform(rows, missing.data(), [hashes](uint32_t row) { return hashes[row]; });
    grouping = with_missing(grouping.groups, rows, enter(missing));
  }
  most_are_new_ = grouping.first_rows.size() > hashes.size() / 2;
  return grouping;
}

Grouping WordTable::enter(std::span<const uint64_t> hashes) {
  const size_t before = hashes_.size();
  reserve(before + hashes.size());
  const Array<uint32_t> groups(hashes.size());
  const Array<uint8_t> is_new(hashes.size());
  vectorized([=, table = HashedWords(table_), to = groups.data(), marks = is_new.data()] {
    auto next = static_cast<uint32_t>(before + 1);
    BucketTable::for_each(table, hashes, [&](size_t i) {
      const uint32_t held = table.find_or_add(hashes[i], next);
      to[i] = (held | (-uint32_t{held == 0} & next)) - 1;
      next += marks[i] = held == 0;
    });
  });
  const Selection first_rows = select_set(is_new);
  hashes_.resize(before + first_rows.size());
  std::ranges::transform(first_rows, hashes_.data() + before,
                         [hashes](uint32_t row) { return hashes[row]; });
  return {groups, first_rows};
}

Array<uint64_t> WordTable::clear() {
  if (!hashes_.empty()) table_.clear(0, table_.bucket_count);
  return std::exchange(hashes_, {});
}

}  // namespace swathe
