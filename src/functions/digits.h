// Writes the numbers in dates and times.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace swathe {

inline constexpr auto kDigitPairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (int i = 0; i < 100; ++i) pairs[i] = {char('0' + i / 10), char('0' + i % 10)};
  return pairs;
}();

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
    for (uint64_t rest = x; --width > 0;) {
      if ((rest /= 10) == 0) *out++ = '0';
    }
    out = std::to_chars(out, out + 20, x).ptr;
  }
  return out;
}

}  // namespace swathe
