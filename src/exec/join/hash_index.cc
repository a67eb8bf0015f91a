// A join index for any words: a hash table of exact size.
//
// Its buckets are cut into parts that fit the cache. The words are first sorted by part, and then
// one worker fills each, with no atomic operation and no miss. A word that would run over the end
// of its part waits until all are filled. A repeated word's rows hang off its first.
#include <mutex>
#include <numeric>
#include <utility>

#include "base/simd.h"
#include "exec/bucket_table.h"
#include "exec/join/index.h"
#include "kernel/pace.h"
#include "vector/key.h"
#include "vector/mask.h"

namespace swathe {
namespace {

constexpr uint64_t kBucketsPerPart = 4096, kMostParts = 1024;

struct [[gnu::packed]] Entry {
  /// Once the entry is in the table: the first row with its word plus one, or zero if it is that.
  uint64_t hash;
  uint32_t row;
};

/// The rows that are not NULL, sorted by part within each chunk.
class SortedEntries {
 public:
  SortedEntries(const Vector& words, uint64_t part_count, const Tasks& tasks)
      : part_count_(part_count),
        entries_(words.size()),
        starts_(chunk_count(words.size()) * (part_count + 1), 0) {
    tasks.for_each_chunk(
        words.size(), [&](RowRange chunk) { sort(words.slice(chunk.begin, chunk.size()), chunk); });
  }

  /// Calls `visit` with each piece of a part, in the rows' order.
  void for_each_piece(size_t part, const Cancellation& cancellation, auto visit) const {
    const size_t step = part_count_ + 1;
    for (size_t at = part; at < starts_.size(); at += step) {
      const std::span piece(entries_.data() + starts_[at], starts_[at + 1] - starts_[at]);
      if (at + step < starts_.size()) __builtin_prefetch(entries_.data() + starts_[at + step]);
      if (piece.size() > kLongWork) cancellation.check();
      visit(piece);
    }
  }

 private:
  void sort(const Vector& words, RowRange chunk) {
    const Array<uint64_t> hashes = hash_rows({&words, 1}, words.size());
    const Array<uint16_t> parts(words.size());
    // NULLs go after the last part.
    vectorized([from = hashes.data(), valid = words.validity(), to = parts.data(),
                size = parts.size(), count = part_count_] {
      for (size_t i = 0; i < size; ++i) to[i] = static_cast<uint32_t>(from[i]) * count >> 32;
      if (!valid) return;
      for (size_t i = 0; i < size; ++i) to[i] = valid[i] ? to[i] : count;
    });
    std::array<uint32_t, kMostParts + 1> next{};
    for (const uint16_t part : parts) ++next[part];
    uint32_t* starts = &starts_[chunk.index * (part_count_ + 1)];
    std::exclusive_scan(next.data(), next.data() + part_count_ + 1, starts, chunk.begin);
    std::copy_n(starts, part_count_ + 1, next.data());
    Entry* to = entries_.data();
    const uint64_t* hash = hashes.data();
    for (auto row = static_cast<uint32_t>(chunk.begin); const uint16_t part : parts)
      to[next[part]++] = {*hash++, row++};
  }

  const uint64_t part_count_;
  const Array<Entry> entries_;
  const Array<uint32_t> starts_;  ///< By chunk and part.
};

class HashIndex final : public JoinIndex {
 public:
  HashIndex(const Vector& words, const Tasks& tasks) {
    // Two words and two thirds for each bucket, so that one in 30 is not in its own.
    const uint64_t wanted = std::max<uint64_t>(uint64_t{words.size()} * 3 / 8, 64);
    const uint64_t part_count = std::clamp<uint64_t>(wanted / kBucketsPerPart, 1, kMostParts);
    part_size_ = wanted / part_count;
    table_ = BucketTable(part_count * part_size_);
    const SortedEntries entries(words, part_count, tasks);
    const Tasks filling{words.size() > kMorselRows ? tasks.pool : nullptr, tasks.cancellation,
                        tasks.profile};
    if (!fill(entries, part_count, filling)) return;
    duplicates_ = Array<uint32_t>(words.size());
    tasks.for_each_chunk(words.size(), [&](RowRange chunk) {
      std::fill_n(duplicates_.data() + chunk.begin, chunk.size(), kNoRow);
    });
    filling.for_each(part_count, [&](size_t part) {
      entries.for_each_piece(part, tasks.cancellation, [&](auto piece) { link_duplicates(piece); });
    });
  }

  Matches find(const Vector& words) const override {
    const Selection rows = table_.find_all(hash_rows({&words, 1}, words.size()));
    const Array<uint8_t> found = mask_matches(rows, words);
    if (count_set(found) == rows.size()) return {{}, rows};
    return {select_set(found), keep_set(rows, found)};
  }

  Array<uint8_t> contains(const Vector& words) const override {
    return mask_matches(table_.find_all(hash_rows({&words, 1}, words.size())), words);
  }

  View view_in_cache() const override {
    return table_.bytes() <= kCacheBytes ? HashedWords(table_) : View();
  }

  std::string_view name() const override { return "hash"; }

 private:
  static Array<uint8_t> mask_matches(const Selection& rows, const Vector& words) {
    const Array<uint8_t> found = mask_found(rows, true);
    if (!words.validity()) return found;
    vectorized([to = found.data(), valid = words.validity(), size = found.size()] {
      for (size_t i = 0; i < size; ++i) to[i] &= valid[i];
    });
    return found;
  }

  /// True if any word repeats.
  bool fill(const SortedEntries& entries, uint64_t part_count, const Tasks& tasks) const {
    std::mutex mutex;
    Array<Entry*> waiting;
    std::atomic<bool> repeats = false;
    const auto put_off = [&](Entry& entry) __attribute__((noinline)) {
      const std::lock_guard lock(mutex);
      waiting.resize(waiting.size() + 1, &entry);
    };
    tasks.for_each(part_count, [&](size_t part) {
      table_.clear(part * part_size_, part_size_);
      const HashBucket* end = table_.buckets + (part + 1) * part_size_;
      entries.for_each_piece(part, tasks.cancellation, [&](std::span<Entry> piece) {
        if (enter(piece, end, put_off) && !repeats) repeats = true;
      });
    });
    for (Pace pace; Entry * entry : waiting) {
      pace.add();
      entry->hash = table_.find_or_add(entry->hash, entry->row + 1);
      if (entry->hash != 0) repeats = true;
    }
    return repeats;
  }

  /// Uses no bucket from `end` on. True if any word was there already.
  bool enter(std::span<Entry> entries, const HashBucket* end, const auto& put_off) const {
    return vectorized([=, table = HashedWords(table_), &put_off] {
      uint32_t any = 0;
      for (Entry& entry : entries) {
        HashBucket* bucket = table.home_of(entry.hash);
        uint32_t held = bucket->find_or_add(entry.hash, entry.row + 1);
        while (held == HashBucket::kGoOn && ++bucket != end)
          held = bucket->find_or_add(entry.hash, entry.row + 1);
        if (held == HashBucket::kGoOn) {
          put_off(entry);
        } else {
          any |= entry.hash = held;
        }
      }
      return any != 0;
    });
  }

  void link_duplicates(std::span<const Entry> entries) const {
    uint32_t* next = duplicates_.data();
    const auto link_of = [=](size_t i) { return next + entries[i].hash; };
    for_each_prefetched(entries.size(), link_of, [=](size_t i) {
      const Entry entry = entries[i];
      if (entry.hash != 0)
        next[entry.row] = std::exchange(next[entry.hash - 1], uint32_t{entry.row});
    });
  }

  BucketTable table_;
  uint64_t part_size_;
};

}  // namespace

std::unique_ptr<JoinIndex> make_hash_index(const Vector& words, const RunContext& context) {
  return std::make_unique<HashIndex>(words, context.tasks());
}

}  // namespace swathe
