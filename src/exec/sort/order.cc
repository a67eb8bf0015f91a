// What is sorted is a word for each row: as many bits of its normalized key as fit, then its
// number. Sampled splitters cut the words into cache-sized buckets, which workers radix sort
// independently, so nothing is merged. Rows that tie on a word are sorted again on the key's next
// bits. A key so frequent that it becomes a splitter has a bucket to itself, and if that is large,
// all workers go through the same steps for it.
//
// Breaks are read off neighbouring words while those are in cache.
#include "exec/sort/order.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "base/simd.h"
#include "exec/running_totals.h"
#include "exec/sort/presorted.h"
#include "exec/sort/radix.h"
#include "exec/sort/splitters.h"
#include "exec/sort/whole_columns.h"

namespace swathe {
namespace {

constexpr size_t kMostRowsAlone = 1 << 16;
constexpr size_t kEncodedAtOnce = 256;
constexpr size_t kShortRun = 16;
constexpr size_t kFewestAtOnce = 4;

/// Places in the order whose rows have keys that agree before bit `position`.
struct Run {
  size_t begin;
  size_t size;
  uint64_t position;
  bool is_encoded = false;  ///< Its words from there on are in place.
};

template <class Word>
class Sorter {
 public:
  /// `result` starts with the rows in their own order, and with no breaks or all of them kTie.
  Sorter(const NormalizedKey& key, uint64_t group_bits, const GroupedOrder& result,
         const Tasks& tasks)
      : key_(key),
        group_bits_(group_bits),
        order_(result.order),
        breaks_(result.breaks.data()),
        tasks_(tasks),
        row_bits_(bit_width(order_.size() - 1)),
        row_mask_((Word{1} << row_bits_) - 1),
        words_(order_.size()) {}

  void sort() const {
    std::vector<Run> large{{0, order_.size(), 0}}, seams;
    while (!large.empty()) {
      const Run run = large.back();
      large.pop_back();
      if (run.size > kMostRowsAlone) {
        sort_together(run, large, seams);
      } else {
        encode(rows_of(run), run.position, words_of(run).data());
        finish_alone(run);
      }
    }
    for (const Run& seam : seams) breaks_[seam.begin + 1] = break_between(seam);
  }

 private:
  static constexpr int kWordBits = 8 * sizeof(Word);

  Rows rows_of(const Run& run) const { return {order_.data() + run.begin, run.size}; }
  std::span<Word> words_of(const Run& run) const { return {words_.data() + run.begin, run.size}; }

  /// Where the key goes on after a word that starts at `position`.
  uint64_t after_word(uint64_t position) const {
    return std::min<uint64_t>(position + kWordBits - row_bits_, key_.bit_count());
  }

  void encode(Rows rows, uint64_t position, Word* words) const {
    const uint64_t end = after_word(position);
    for (size_t done = 0; done < rows.size(); done += kEncodedAtOnce) {
      const Rows some = rows.subspan(done, std::min(kEncodedAtOnce, rows.size() - done));
      if (done % kMostRowsAlone == kMostRowsAlone / 2) tasks_.cancellation.check();
      Word* to = words + done;
      std::ranges::copy(some, to);
      uint64_t bits[kEncodedAtOnce];
      for (uint64_t at = position; at < end;) {
        at += key_.read(some, at, end - at, bits);
        const uint64_t shift = kWordBits - (at - position);
        for (size_t i = 0; i < some.size(); ++i) to[i] |= Word{bits[i]} << shift;
      }
    }
  }

  void store_rows(const Run& run) const {
    std::ranges::transform(words_of(run), order_.data() + run.begin,
                           [mask = row_mask_](Word word) { return uint32_t(word & mask); });
  }

  /// Sorts a run whose words are in place.
  void finish_alone(Run run) const {
    RadixSorter<Word> radix;
    std::vector<Run> ties;
    for (size_t unchecked = 0;; unchecked += run.size) {
      radix.sort(words_of(run), kWordBits - (after_word(run.position) - run.position));
      store_rows(run);
      if (breaks_) mark_breaks(run);
      const size_t older_ties = ties.size();
      find_ties(run, ties);
      if (ties.size() - older_ties >= kFewestAtOnce)
        encode_short(std::span(ties).subspan(older_ties));
      do {
        if (ties.empty()) return;
        run = ties.back();
        ties.pop_back();
        if (!run.is_encoded) run.position = key_.skip_common_text(rows_of(run), run.position);
      } while (run.position == key_.bit_count());
      if (!run.is_encoded) encode(rows_of(run), run.position, words_of(run).data());
      if (unchecked > kMostRowsAlone) tasks_.cancellation.check(), unchecked = 0;
    }
  }

  /// Encodes the short ones among runs of one position together, so that their cache misses
  /// overlap.
  void encode_short(std::span<Run> runs) const {
    uint32_t rows[kEncodedAtOnce], places[kEncodedAtOnce];
    Word words[kEncodedAtOnce];
    for (auto run = runs.begin(); run != runs.end();) {
      size_t count = 0;
      for (; run != runs.end() && count + kShortRun <= kEncodedAtOnce; ++run) {
        run->is_encoded = run->size <= kShortRun;
        for (size_t i = 0; run->is_encoded && i < run->size; ++i, ++count) {
          rows[count] = order_[places[count] = run->begin + i];
        }
      }
      encode({rows, count}, runs[0].position, words);
      for (size_t i = 0; i < count; ++i) words_[places[i]] = words[i];
    }
  }

  void mark_breaks(const Run& run) const {
    const uint64_t group_end = std::clamp(group_bits_, run.position, after_word(run.position));
    const Word row_mask = row_mask_, after_group = ~Word{0} >> (group_end - run.position);
    const std::span<const Word> words = words_of(run);
    uint8_t* breaks = breaks_ + run.begin;
    for (size_t i = 1; i < words.size(); ++i) {
      const Word difference = words[i] ^ words[i - 1];
      breaks[i] = (difference > row_mask) + (difference > after_group);
    }
  }

  /// For two rows whose keys differ.
  Break break_between(const Run& pair) const {
    uint64_t bits[2];
    uint64_t at = pair.position;
    while ((at = key_.skip_common_text(rows_of(pair), at)) < group_bits_) {
      at += key_.read(rows_of(pair), at, NormalizedKey::kReadBits, bits);
      if (bits[0] != bits[1]) return kNewGroup;
    }
    return kNewValue;
  }

  /// Lists the rows of a sorted run that later bits of the key must decide between.
  void find_ties(const Run& run, std::vector<Run>& ties) const {
    const uint64_t position = after_word(run.position);
    if (position == key_.bit_count()) return;
    const std::span<const Word> words = words_of(run);
    for (size_t begin = 0, end = 1; begin < words.size(); begin = end++) {
      while (end < words.size() && (words[end] ^ words[begin]) <= row_mask_) ++end;
      if (end - begin > 1) ties.push_back({run.begin + begin, end - begin, position});
    }
  }

  /// Sorts a run on all workers, except for the buckets that it adds to `large`. If breaks are
  /// wanted, `seams` gains the pairs of places at which buckets meet.
  void sort_together(const Run& run, std::vector<Run>& large, std::vector<Run>& seams) const {
    const size_t most_alone = std::clamp(run.size / 128, kMostRowsAlone, 16 * kMostRowsAlone);
    const std::vector<Run> buckets = partition(run);
    std::vector<Run> small;
    for (size_t i = 0; i < buckets.size(); ++i) {
      Run bucket = buckets[i];
      const bool all_tie = i % 2 == 1;
      if (bucket.size == 0) continue;
      if (breaks_ && bucket.begin > run.begin) seams.push_back({bucket.begin - 1, 2, run.position});
      // Keys that differ are split further by the radix sort, however many of them there are.
      if (!all_tie || bucket.size <= most_alone) {
        small.push_back(bucket);
        continue;
      }
      tasks_.for_each_chunk(bucket.size, [&](RowRange chunk) {
        store_rows({bucket.begin + chunk.begin, chunk.size()});
      });
      const uint64_t tied_until = std::min(bucket.position + 64, after_word(bucket.position));
      bucket.position = skip_common_text(rows_of(bucket), tied_until);
      if (bucket.position < key_.bit_count()) large.push_back(bucket);
    }
    tasks_.for_each(small.size(), [&](size_t i) { finish_alone(small[i]); });
  }

  /// NormalizedKey::skip_common_text on all workers. Chunks overlap by a row, which links them.
  uint64_t skip_common_text(Rows rows, uint64_t position) const {
    std::vector<uint64_t> skips(chunk_count(rows.size() - 1));
    tasks_.for_each_chunk(rows.size() - 1, [&](RowRange chunk) {
      skips[chunk.index] =
          key_.skip_common_text(rows.subspan(chunk.begin, chunk.size() + 1), position);
    });
    return std::ranges::min(skips);
  }

  /// Puts a run's words in place, bucket by bucket and otherwise in their order.
  std::vector<Run> partition(const Run& run) const {
    const Array<Word> words(run.size);
    tasks_.for_each_chunk(run.size, [&](RowRange chunk) {
      encode(rows_of(run).subspan(chunk.begin, chunk.size()), run.position, &words[chunk.begin]);
    });
    const Splitters<Word> splitters(words, row_mask_);
    const size_t bucket_count = splitters.bucket_count();
    const Array<uint16_t> bucket_of(run.size);
    const Array<uint32_t> places(chunk_count(run.size) * bucket_count, 0);
    tasks_.for_each_chunk(run.size, [&](RowRange chunk) {
      const std::span<uint16_t> buckets(&bucket_of[chunk.begin], chunk.size());
      splitters.classify({&words[chunk.begin], chunk.size()}, buckets.data());
      uint32_t* counts = &places[chunk.index * bucket_count];
      for (const uint16_t bucket : buckets) ++counts[bucket];
    });
    std::vector<Run> buckets = lay_out(run, places, bucket_count);
    tasks_.for_each_chunk(run.size, [&](RowRange chunk) {
      uint32_t* next = &places[chunk.index * bucket_count];
      const uint16_t* bucket = bucket_of.data();
      const Word* from = words.data();
      Word* to = words_.data();
      for (size_t i = chunk.begin; i < chunk.end; ++i) to[next[bucket[i]]++] = from[i];
    });
    return buckets;
  }

  /// Turns each chunk's count for each bucket into the place of its first word there.
  std::vector<Run> lay_out(const Run& run, std::span<uint32_t> places, size_t bucket_count) const {
    const auto advance = [&](std::vector<uint32_t>& next, bool writes) {
      for (size_t first = 0; first < places.size(); first += bucket_count) {
        tasks_.cancellation.check();
        vectorized([=, counts = &places[first], sums = next.data()] {
          for (size_t i = 0; i < bucket_count; ++i) {
            const uint32_t count = counts[i];
            counts[i] = writes ? sums[i] : count;
            sums[i] += count;
          }
        });
      }
    };
    std::vector<uint32_t> next(bucket_count);
    advance(next, false);
    std::vector<Run> buckets;
    for (size_t begin = run.begin; uint32_t& size : next) {
      buckets.push_back({begin, size, run.position});
      begin += std::exchange(size, begin);
    }
    advance(next, true);
    return buckets;
  }

  const NormalizedKey& key_;
  const uint64_t group_bits_;
  const Selection& order_;
  uint8_t* const breaks_;  ///< May be null.
  const Tasks& tasks_;
  const int row_bits_;
  const Word row_mask_;
  const Array<Word> words_;  ///< In step with order_.
};

/// Whether a sample suggests that the first `bits` of the key leave few rows tied. Its size is such
/// that it has about two ties if each row ties with one other.
bool tells_rows_apart(const NormalizedKey& key, uint32_t size, uint32_t bits) {
  const uint32_t stride = std::max(static_cast<uint32_t>(std::sqrt(size)) / 2, 1U);
  const Selection rows(size / stride);
  for (uint32_t i = 0; i < rows.size(); ++i) rows[i] = i * stride + hash_word(i) % stride;
  const Array<uint64_t> prefixes(rows.size(), 0), next(rows.size());
  for (uint32_t at = 0, count = 0; at < bits; at += count) {
    count = key.read(rows, at, bits - at, next.data());
    for (size_t i = 0; i < rows.size(); ++i) prefixes[i] = prefixes[i] << count | next[i];
  }
  std::ranges::sort(prefixes);
  return std::ranges::unique(prefixes).size() <= 1;
}

void sort_rows(const Batch& rows, std::span<const OrderColumn> order, size_t group_keys,
               const GroupedOrder& result, const Tasks& tasks) {
  const NormalizedKey key(rows, order, tasks);
  if (key.bit_count() == 0) return;
  const uint64_t group_bits = key.bits_of_columns(group_keys);
  const uint32_t narrow_bits = 64 - bit_width(rows.size - 1);
  if (key.bit_count() <= narrow_bits ||
      (rows.size > kMostRowsAlone && tells_rows_apart(key, rows.size, narrow_bits))) {
    Sorter<uint64_t>(key, group_bits, result, tasks).sort();
  } else {
    Sorter<UInt128>(key, group_bits, result, tasks).sort();
  }
}

}  // namespace

Selection rows_in_turn(uint32_t size, const Tasks& tasks) {
  const Selection rows(size);
  tasks.for_each_chunk(size, [&](RowRange chunk) {
    std::iota(rows.data() + chunk.begin, rows.data() + chunk.end, chunk.begin);
  });
  return rows;
}

Selection sort_order(const Batch& rows, std::span<const OrderColumn> order, const Tasks& tasks) {
  const Selection sorted = order_unless_sorted(rows, order, tasks);
  return sorted.empty() ? rows_in_turn(rows.size, tasks) : sorted;
}

Selection order_unless_sorted(const Batch& rows, std::span<const OrderColumn> order,
                              const Tasks& tasks) {
  if (rows.size <= 1 || breaks_if_sorted(rows, order, 0, tasks)) return {};
  const GroupedOrder result{rows_in_turn(rows.size, tasks)};
  sort_rows(rows, order, 0, result, tasks);
  return result.order;
}

GroupedOrder sort_groups(const Batch& rows, std::span<const OrderColumn> order, size_t group_keys,
                         const Tasks& tasks) {
  if (rows.size == 0) return {};
  if (auto breaks = breaks_if_sorted(rows, order, group_keys, tasks)) return {{}, *breaks};
  const GroupedOrder result{rows_in_turn(rows.size, tasks),
                            filled_array<uint8_t>(rows.size, kTie, tasks)};
  result.breaks[0] = kNewGroup;
  sort_rows(rows, order, group_keys, result, tasks);
  return result;
}

Array<uint32_t> rank_values(const Vector& values, const Tasks& tasks) {
  const OrderColumn ascending{0};
  const GroupedOrder sorted = sort_groups({values.size(), {values}}, {&ascending, 1}, 1, tasks);
  const std::vector<uint32_t> before =
      running_totals<uint32_t>(tasks, values.size(), [&](RowRange chunk) {
        return chunk.size() -
               std::count(&sorted.breaks[chunk.begin], &sorted.breaks[chunk.end], kTie);
      });
  const Array<uint32_t> ranks(values.size());
  tasks.for_each_chunk(values.size(), [&](RowRange chunk) {
    uint32_t seen = before[chunk.index];
    for (size_t i = chunk.begin; i < chunk.end; ++i) {
      seen += sorted.breaks[i] != kTie;
      ranks[sorted.order.empty() ? i : sorted.order[i]] = seen - 1;
    }
  });
  return ranks;
}

}  // namespace swathe
