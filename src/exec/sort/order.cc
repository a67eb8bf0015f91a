// What is sorted is a word for each row: as many bits of its normalized key as fit, then its
// number. Sampled splitters cut the words into cache-sized buckets, which workers radix sort
// independently, so nothing is merged. Rows that tie on a word are sorted again on the key's next
// bits. A key so frequent that it becomes a splitter has a bucket to itself, and if that is large,
// all workers go through the same steps for it.
#include "exec/sort/order.h"

#include <numeric>
#include <utility>

#include "exec/sort/radix.h"
#include "exec/sort/splitters.h"

namespace swathe {
namespace {

constexpr size_t kMostRowsAlone = 1 << 16;
constexpr size_t kEncodedAtOnce = 256;

/// Places in the order whose rows have keys that agree before bit `position`.
struct Run {
  size_t begin;
  size_t size;
  uint64_t position;
};

template <class Word>
class Sorter {
 public:
  Sorter(const NormalizedKey& key, const Selection& order, const Tasks& tasks)
      : key_(key),
        order_(order),
        tasks_(tasks),
        row_bits_(bit_width(order.size() - 1)),
        row_mask_((Word{1} << row_bits_) - 1),
        words_(order.size()) {}

  void sort() const {
    std::vector<Run> large{{0, order_.size(), 0}};
    while (!large.empty()) {
      const Run run = large.back();
      large.pop_back();
      if (run.size > kMostRowsAlone) {
        sort_together(run, large);
      } else {
        encode(rows_of(run), run.position, words_of(run).data());
        finish_alone(run);
      }
    }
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
      find_ties(run, ties);
      do {
        if (ties.empty()) return;
        run = ties.back();
        ties.pop_back();
        run.position = key_.skip_common_text(rows_of(run), run.position);
      } while (run.position == key_.bit_count());
      encode(rows_of(run), run.position, words_of(run).data());
      if (unchecked > kMostRowsAlone) tasks_.cancellation.check(), unchecked = 0;
    }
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

  /// Sorts a run on all workers, except for the buckets that it adds to `large`.
  void sort_together(const Run& run, std::vector<Run>& large) const {
    const size_t most_alone = std::max(kMostRowsAlone, run.size / 128);
    const std::vector<Run> buckets = partition(run);
    std::vector<Run> small;
    for (size_t i = 0; i < buckets.size(); ++i) {
      Run bucket = buckets[i];
      const bool all_tie = i % 2 == 1;
      if (bucket.size == 0) continue;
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
  static std::vector<Run> lay_out(const Run& run, std::span<uint32_t> places, size_t bucket_count) {
    std::vector<Run> buckets;
    size_t next = run.begin;
    for (size_t bucket = 0; bucket < bucket_count; ++bucket) {
      const size_t begin = next;
      for (size_t i = bucket; i < places.size(); i += bucket_count) {
        next += std::exchange(places[i], next);
      }
      buckets.push_back({begin, next - begin, run.position});
    }
    return buckets;
  }

  const NormalizedKey& key_;
  const Selection& order_;
  const Tasks& tasks_;
  const int row_bits_;
  const Word row_mask_;
  const Array<Word> words_;  ///< In step with order_.
};

}  // namespace

Selection sort_order(const Batch& rows, std::span<const OrderColumn> order, const Tasks& tasks) {
  const Selection result(rows.size);
  tasks.for_each_chunk(rows.size, [&](RowRange chunk) {
    std::iota(result.data() + chunk.begin, result.data() + chunk.end, chunk.begin);
  });
  const NormalizedKey key(rows, order, tasks);
  if (key.bit_count() == 0) return result;
  if (key.bit_count() + bit_width(rows.size - 1) <= 64) {
    Sorter<uint64_t>(key, result, tasks).sort();
  } else {
    Sorter<UInt128>(key, result, tasks).sort();
  }
  return result;
}

}  // namespace swathe
