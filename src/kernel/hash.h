// Hashes of single values. Values that is_equal() hash alike, whatever width they are stored in.
// All 64 bits are usable: tables, tags and partitions each take a different part.
#pragma once

#include "kernel/interval.h"
#include "kernel/string.h"

namespace swathe {

inline constexpr uint64_t kNullHash = 0x6a09e667f3bcc909;

/// A bijection, so different words never collide.
SWATHE_KERNEL uint64_t hash_word(uint64_t x) {
  x = (x ^ x >> 32) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
  return x ^ x >> 32;
}

SWATHE_KERNEL uint64_t combine_hashes(uint64_t first, uint64_t next) {
  return (first << 27 | first >> 37) * 0x94d049bb133111eb + next;
}

template <SignedInteger T>
SWATHE_KERNEL uint64_t hash_value(T x) {
  const auto low = static_cast<int64_t>(x);
  if constexpr (sizeof(T) > 8) {
    const auto high = static_cast<uint64_t>((UInt128(x) - UInt128(Int128{low})) >> 64);
    return hash_word(low ^ hash_word(high));  // hash_word(0) is 0.
  } else {
    return hash_word(low);
  }
}

SWATHE_KERNEL uint64_t hash_value(double x) {
  return x != x ? ~kNullHash : hash_word(__builtin_bit_cast(uint64_t, x + 0.0));
}

SWATHE_KERNEL uint64_t hash_value(const Interval& x) { return hash_value(x.length()); }

SWATHE_KERNEL uint64_t hash_value(const String& x) {
  const auto mix = [](uint64_t state, uint64_t a, uint64_t b) {
    const UInt128 product = UInt128{a ^ 0xa0761d6478bd642f} * (b ^ state ^ 0xe7037ed1a0b428db);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  if (x.is_inline()) return hash_word(mix(0, x.head(), x.tail()));
  const auto word = [data = x.data()](uint32_t at) { return load_unaligned<uint64_t>(data + at); };
  const uint32_t size = x.size();
  uint64_t state = x.head();
  for (uint32_t at = 0; at + 16 < size; at += 16) state = mix(state, word(at), word(at + 8));
  return hash_word(mix(state, word(size < 16 ? 0 : size - 16), word(size - 8)));
}

}  // namespace swathe
