// Searches one text with the SIMD instructions that every processor has, and reads nothing outside
// it.
#pragma once

#include <algorithm>
#include <bit>
#include <string_view>

#include "kernel/prelude.h"

namespace swathe {

/// Text is looked at this many bytes at a time.
inline constexpr size_t kTextBlock = 16;
using TextBlock = uint8_t __attribute__((ext_vector_type(kTextBlock)));

/// A bit for each byte of the block at `at` that passes a test. `at` is at most the size.
template <class Test>
SWATHE_KERNEL uint32_t find_in_block(std::string_view text, size_t at, Test test) {
  using Bits = bool __attribute__((ext_vector_type(kTextBlock)));
  const auto bits_of = [&](TextBlock block) -> uint32_t {
    return __builtin_bit_cast(uint16_t, __builtin_convertvector(test(block), Bits));
  };
  if (text.size() >= kTextBlock) {
    const size_t start = std::min(at, text.size() - kTextBlock);
    return bits_of(load_unaligned<TextBlock>(text.data() + start)) >> (at - start);
  }
  // Two loads that overlap are far quicker than a copy into a block.
  using Halves = uint64_t __attribute__((ext_vector_type(2)));
  Halves halves = 0;
  if (text.size() >= 8) {
    halves = {load_unaligned<uint64_t>(text.data()), load_unaligned<uint64_t>(&text.back() - 7)};
    const uint32_t bits = bits_of(__builtin_bit_cast(TextBlock, halves));
    return ((bits & 0xff) | bits >> 8 << (text.size() - 8)) >> at;
  }
  for (size_t i = 0; i < text.size(); ++i) halves[0] |= uint64_t{uint8_t(text[i])} << 8 * i;
  return (bits_of(__builtin_bit_cast(TextBlock, halves)) & ((1U << text.size()) - 1)) >> at;
}

/// The place of the first byte from `at` on that passes a test, or the end.
template <class Test>
SWATHE_KERNEL size_t find_first(std::string_view text, size_t at, Test test) {
  for (; at < text.size(); at += kTextBlock) {
    if (const uint32_t hits = find_in_block(text, at, test)) return at + std::countr_zero(hits);
  }
  return text.size();
}

/// The same for many searches close to one another. It tests 64 bytes at once, after which a search
/// among them is only a shift.
template <class Test>
class ByteFinder {
 public:
  SWATHE_KERNEL explicit ByteFinder(std::string_view text) : text_(text) { look_at(0); }

  SWATHE_KERNEL size_t find(size_t at) {
    for (;; look_at(at)) {
      if (at - begin_ < kWindow) [[likely]] {
        if (const uint64_t hits = hits_ >> (at - begin_)) [[likely]]
          return at + std::countr_zero(hits);
        at = begin_ + kWindow;
      }
      if (at >= text_.size()) return text_.size();
    }
  }

 private:
  static constexpr size_t kWindow = 64;

  SWATHE_KERNEL void look_at(size_t at) {
    if (text_.size() < kTextBlock) {
      hits_ = find_in_block(text_, 0, Test());
      return;
    }
    const size_t last = text_.size() - kTextBlock;
    begin_ = std::min(at, last), hits_ = 0;
    for (size_t offset = 0; offset < kWindow; offset += kTextBlock) {
      const size_t block = std::min(begin_ + offset, last);
      hits_ |= uint64_t{find_in_block({text_.data() + block, kTextBlock}, 0, Test())}
               << (block - begin_);
    }
  }

  std::string_view text_;
  size_t begin_ = 0;
  uint64_t hits_ = 0;
};

}  // namespace swathe
