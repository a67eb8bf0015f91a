// Reads and writes decimal digits, eight at a time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "kernel/prelude.h"

namespace swathe {

/// Up to 10^18, or for unsigned words 10^19.
template <class T>
inline constexpr auto kPowersOfTen = [] {
  std::array<T, std::is_unsigned_v<T> ? 20 : 19> powers{};
  for (size_t i = 0; i < powers.size(); ++i) powers[i] = static_cast<T>(power_of_ten(i));
  return powers;
}();

/// Turns a word of eight digits from 0 to 9, the first in the lowest byte, into their number. Each
/// step joins pairs of lanes. It also takes a vector of words.
template <class Words>
SWATHE_KERNEL void join_digits(Words& digits) {
  digits = ((digits << 3) + (digits << 1) + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  digits = (digits & 0xffffffff) * 10'000 + (digits >> 32);
}

inline constexpr auto kDigitPairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (int i = 0; i < 100; ++i) pairs[i] = {char('0' + i / 10), char('0' + i % 10)};
  return pairs;
}();

inline constexpr uint64_t kZeroCharacters = 0x3030303030303030;

/// The digits of a number below 10^8 as bytes from 0 to 9, the first in the lowest. Each step
/// splits all its lanes in two with one multiplication.
[[gnu::always_inline]] inline uint64_t eight_digits(uint32_t x) {
  const uint64_t fours = x / 10'000 | uint64_t{x % 10'000} << 32;
  const uint64_t hundreds = fours * 10'486 >> 20 & 0x0000007f0000007f;
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
  return tens | (twos - 10 * tens) << 8;
}

/// Writes a number below 10^8 with at least `width` digits, from 1 to 8, and returns the end. It
/// stores 8 bytes, and has no branch.
[[gnu::always_inline]] inline char* write_few_digits(char* out, uint32_t x, int width) {
  const uint64_t digits = eight_digits(x);
  const int skipped = std::countr_zero(digits | uint64_t{1} << 8 * (8 - width)) / 8;
  const uint64_t text = (digits | kZeroCharacters) >> 8 * skipped;
  std::memcpy(out, &text, sizeof text);
  return out + 8 - skipped;
}

/// The same for any number, and a width of up to 20. It has no branch between 9 and 20 digits.
inline char* write_many_digits(char* out, uint64_t x, int width) {
  constexpr uint64_t kEight = 100'000'000;
  if (x < kEight && width <= 8) return write_few_digits(out, x, std::max(width, 1));
  const uint32_t top = x / (kEight * kEight);
  const bool has_top = (top != 0) | (width > 16);
  out += (write_few_digits(out, top, std::max(width - 16, 1)) - out) * has_top;
  out = write_few_digits(out, x / kEight % kEight,
                         std::max({8 * has_top, std::min(width - 8, 8), 1}));
  return write_few_digits(out, x % kEight, 8);
}

/// Writes `x` with zeros before it up to `width` digits, and returns the end. There must be room
/// for 20 digits.
[[gnu::always_inline]] inline char* write_digits(char* out, uint64_t x, int width) {
  const auto write_pair = [&](uint32_t pair) {
    out = std::copy_n(kDigitPairs[pair].data(), 2, out);
  };
  if (width == 2 && x < 100) {
    write_pair(x);
  } else if (width == 4 && x < 10'000) {
    write_pair(x / 100), write_pair(x % 100);
  } else {
    out = write_many_digits(out, x, width);
  }
  return out;
}

}  // namespace swathe
