// Integers that sort as values do.
#pragma once

#include <algorithm>
#include <bit>

#include "kernel/interval.h"
#include "kernel/string.h"

namespace swathe {

/// A signed integer with the value's place in SQL's order.
template <class T>
auto ordinal(const T& value) {
  if constexpr (FloatingPoint<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    const Bits bits = std::bit_cast<Bits>(value);
    const Bits magnitude = bits & kMax<Bits>;
    return __builtin_isnan(value) ? kMax<Bits> : bits < 0 ? -magnitude : magnitude;
  } else if constexpr (std::is_same_v<T, Interval>) {
    return value.length();
  } else {
    return value;
  }
}

/// Eight bytes from `offset` on, the first one highest, with zeros after the string's end.
inline uint64_t padded_word(const String& string, uint64_t offset) {
  const uint64_t last_word = std::max(string.size(), String::kInlineSize) - 8;
  const uint64_t at = std::min(offset, last_word);
  const uint64_t word = __builtin_bswap64(load_unaligned<uint64_t>(string.data() + at));
  return offset - at < 8 ? word << 8 * (offset - at) : 0;
}

}  // namespace swathe
