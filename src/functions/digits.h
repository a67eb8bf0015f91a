// Writes the numbers in dates and times.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace swathe {

/// Writes `x` with zeros before it up to `width` digits, and returns the end. There must be room
/// for 20 digits.
inline char* write_digits(char* out, uint64_t x, int width) {
  const auto write_pair = [&](uint32_t pair) {
    *out++ = static_cast<char>('0' + pair / 10);
    *out++ = static_cast<char>('0' + pair % 10);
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
