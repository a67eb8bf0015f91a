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

/// Calls `visit` with the offsets of four words at a time, which together cover `size` bytes, eight
/// or more. The last words overlap, so that few sizes differ in the branches that they take.
SWATHE_KERNEL void for_each_four_words(uint32_t size, auto visit) {
  uint32_t at = 0;
  for (; size - at > 32; at += 32) visit(at, at + 8, at + 16, at + 24);
  const auto within = [last = size - 8](uint32_t offset) { return offset < last ? offset : last; };
  visit(within(at), within(at + 8), within(at + 16), size - 8);
}

SWATHE_KERNEL uint64_t folded_product(uint64_t a, uint64_t b) {
  const UInt128 product = UInt128{a} * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

SWATHE_KERNEL uint64_t hash_inline_string(const String& x) {
  return hash_word(folded_product(x.head() ^ 0xa0761d6478bd642f, x.tail() ^ 0xe7037ed1a0b428db));
}

SWATHE_KERNEL uint64_t hash_long_string(const String& x) {
  const auto* data = reinterpret_cast<const char*>(x.tail());
  uint64_t state = hash_word(x.size());
  for_each_four_words(x.size(), [&](uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    const auto word = [data](uint32_t at) { return load_unaligned<uint64_t>(data + at); };
    state = folded_product(word(a) ^ 0xa0761d6478bd642f, word(b) ^ state) +
            folded_product(word(c) ^ 0x8ebc6af09c88c6e3, word(d) ^ 0xe7037ed1a0b428db ^ state);
  });
  return hash_word(state);
}

SWATHE_KERNEL uint64_t hash_value(const String& x) {
  return x.is_inline() ? hash_inline_string(x) : hash_long_string(x);
}

}  // namespace swathe
