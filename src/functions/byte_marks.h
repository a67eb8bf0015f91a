// A bit for each byte of a text, from which the marks in any stretch are counted without a branch.
#pragma once

#include <bit>

#include "kernel/utf8.h"
#include "memory/array.h"

namespace swathe {

class ByteMarks {
 public:
  static constexpr uint32_t kLongestNeedle = 32;

  /// Marks the bytes that continue a character. Reads nothing outside the text.
  static ByteMarks of_continuations(Bytes text);
  /// Marks the starts of a needle's occurrences, from the left and without overlaps. The text needs
  /// 128 zero bytes after it, and the needle must hold no zero byte.
  static ByteMarks of_occurrences(Bytes text, Bytes needle);

  /// Also marks the byte before each of these places.
  void add_before(std::span<const uint32_t> places);

  uint32_t count() const { return counts_.end()[-1]; }
  /// For any place up to the end of the text.
  SWATHE_KERNEL uint32_t count_before(uint32_t place) const {
    return counts_[place / 64] + std::popcount(words_[place / 64] & ((1ULL << place % 64) - 1));
  }
  SWATHE_KERNEL uint32_t count_within(uint32_t begin, uint32_t end) const {
    return count_before(end) - count_before(begin);
  }
  /// The first mark from `begin` on if it is before `end`, and otherwise no less than `end`.
  SWATHE_KERNEL uint32_t next(uint32_t begin, uint32_t end) const {
    constexpr uint32_t kAtOnce = 56;
    for (const auto* bytes = reinterpret_cast<const char*>(words_.data());; begin += kAtOnce) {
      const uint64_t bits = load_unaligned<uint64_t>(bytes + begin / 8) >> begin % 8;
      const uint32_t distance = std::countr_zero(bits | uint64_t{1} << kAtOnce);
      if (begin + kAtOnce >= end || distance < kAtOnce) return begin + distance;
    }
  }
  /// The marked places in ascending order, and then kNotFound.
  Array<uint32_t> places() const;

 private:
  explicit ByteMarks(uint32_t size) : words_(size / 64 + 1), counts_(words_.size() + 1) {
    *words_.end() = 0;  // next() reads into the padding.
  }

  void keep_occurrences(Bytes text, Bytes needle);
  void add_up();

  Array<uint64_t> words_;
  Array<uint32_t> counts_;  ///< The marks before each word, and at last all of them.
};

/// Whether no byte has its high bit set.
bool is_ascii(Bytes text);

}  // namespace swathe
