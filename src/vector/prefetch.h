// Loops that reach all over memory. A processor looks only so far ahead on its own, and then spends
// most of its time waiting: told what is to come, it does such a loop up to five times as fast.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "kernel/string.h"

namespace swathe {

/// Whether an array of this size is likely to be far from the core.
constexpr bool is_out_of_cache(size_t bytes) { return bytes > 1 << 20; }

/// Calls `work(i)` for each i below `size`, having asked for `address_of(i)` well before.
[[gnu::always_inline]] inline void for_each_prefetched(size_t size, auto address_of, auto work) {
  constexpr size_t kDistance = 128;
  size_t i = 0;
  for (; i < std::min(size, kDistance); ++i) __builtin_prefetch(address_of(i));
#pragma clang loop unroll_count(2) vectorize(disable)
  for (i = 0; i + kDistance < size; ++i) {
    __builtin_prefetch(address_of(i + kDistance));
    work(i);
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < size; ++i) work(i);
}

/// The same for addresses within so many bytes, which are asked for only if those are many.
[[gnu::always_inline]] inline void for_each_access(size_t size, size_t bytes, auto address_of,
                                                   auto work) {
  if (is_out_of_cache(bytes)) return for_each_prefetched(size, address_of, work);
#pragma clang loop unroll_count(4) vectorize(disable)
  for (size_t i = 0; i < size; ++i) work(i);
}

/// Replaces each of `places` by what `table` has there.
inline void translate(std::span<uint32_t> places, std::span<const uint32_t> table) {
  for_each_access(
      places.size(), table.size_bytes(), [=](size_t i) { return &table[places[i]]; },
      [=](size_t i) { places[i] = table[places[i]]; });
}

/// For the bytes of strings that were gathered or partitioned.
/// Call it at each `row` of a loop over `size` slots. It does nothing for values of other types.
template <class T>
[[gnu::always_inline]] inline void prefetch_ahead(const T* slots, size_t row, size_t size) {
  if constexpr (std::is_same_v<T, String>) {
    constexpr size_t kDistance = 48;
    const String& later = slots[std::min(row + kDistance, size - 1)];
    __builtin_prefetch(later.data());
    __builtin_prefetch(later.data() + later.size());
  }
}

}  // namespace swathe
