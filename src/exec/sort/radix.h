// Sorts words that fit in cache. A word is key bits above a row number.
#pragma once

#include <bit>
#include <vector>

#include "base/cancellation_scope.h"
#include "kernel/prelude.h"
#include "memory/array.h"

namespace swathe {

inline int bit_width(UInt128 x) {
  const auto high = static_cast<uint64_t>(x >> 64);
  return high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(x));
}

/// Most significant digit first. Each pass takes its digit from the span of the keys before it and
/// aims at one word for each bucket, and one insertion sort settles all the small buckets at the
/// end.
template <class Word>
class RadixSorter {
 public:
  /// The keys end above the lowest `row_bits`. Words with equal keys must come in order.
  void sort(std::span<Word> words, int row_bits) {
    if (std::ranges::is_sorted(words)) return;
    if (words.size() > kSmallBucket) pending_.push_back(words);
    while (!pending_.empty()) {
      const std::span<Word> bucket = pending_.back();
      pending_.pop_back();
      distribute(bucket, row_bits);
      if (bucket.size() > kLongBucket) CancellationScope::check();
    }
    if (sizeof(Word) <= 8 && words.size() > kSmallBucket) sort_triples(words);
    insertion_sort(words);
  }

 private:
  static constexpr size_t kSmallBucket = 16;
  static constexpr size_t kLongBucket = 1 << 12;
  static constexpr int kWidestDigit = 16;

  void distribute(std::span<Word> words, int row_bits) {
    Word min = words[0], max = min;
    for (const Word word : words) min = std::min(min, word), max = std::max(max, word);
    min = min >> row_bits << row_bits;
    const int span_bits = bit_width(max - min);
    if (span_bits <= row_bits) return;
    const int digit_bits = std::min(bit_width(words.size()), kWidestDigit);
    const int shift = std::max(span_bits - digit_bits, row_bits);
    if (scratch_.size() < words.size()) {
      scratch_ = Array<Word>(words.size());
      digits_ = Array<uint16_t>(words.size());
    }

    starts_.assign(static_cast<size_t>((max - min) >> shift) + 1, 0);
    uint32_t* starts = starts_.data();
    uint16_t* digits = digits_.data();
    for (size_t i = 0; i < words.size(); ++i) ++starts[digits[i] = (words[i] - min) >> shift];
    uint32_t total = 0;
    for (uint32_t& start : starts_) {
      const uint32_t count = start;
      if (count > kSmallBucket && shift > row_bits) {
        pending_.push_back(words.subspan(total, count));
      }
      start = total;
      total += count;
    }
    Word* scratch = scratch_.data();
    for (size_t i = 0; i < words.size(); ++i) scratch[starts[digits[i]]++] = words[i];
    std::copy_n(scratch, words.size(), words.data());
  }

  /// Two passes of a bubble sort, without branches. They settle the buckets of up to three words,
  /// and leave the insertion sort few moves to mispredict.
  static void sort_triples(std::span<Word> words) {
    Word low = std::min(words[0], words[1]), high = std::max(words[0], words[1]);
    for (size_t i = 2; i < words.size(); ++i) {
      const Word word = words[i];
      const Word lesser = __builtin_unpredictable(word < high) ? word : high;
      high ^= word ^ lesser;
      const Word least = __builtin_unpredictable(lesser < low) ? lesser : low;
      low ^= lesser ^ least;
      words[i - 2] = least;
    }
    words[words.size() - 2] = low;
    words.back() = high;
  }

  static void insertion_sort(std::span<Word> words) {
    for (size_t i = 1; i < words.size(); ++i) {
      const Word word = words[i];
      size_t at = i;
      for (; at > 0 && word < words[at - 1]; --at) words[at] = words[at - 1];
      words[at] = word;
    }
  }

  std::vector<std::span<Word>> pending_;
  std::vector<uint32_t> starts_;
  Array<Word> scratch_;
  Array<uint16_t> digits_;
};

}  // namespace swathe
