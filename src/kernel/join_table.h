// The lock-free chained hash table behind joins.
//
// A 64-bit slot holds the first row of its chain in the low bits and, in the top 16, a filter with
// one bit set for each key in the chain. Most probes that have no match end at that filter. Rows
// are inserted concurrently, by compare-and-swap; probing starts after every insert has finished.
#pragma once

#include "kernel/prelude.h"

namespace swathe {

/// Ends a chain.
inline constexpr uint32_t kNoRow = ~uint32_t{0};

struct TaggedTable {
  uint64_t* slots;  ///< Zero when empty.
  uint64_t slot_mask;
  uint32_t* next;  ///< For each row, the next one in its chain.

  SWATHE_KERNEL static uint64_t tag(uint64_t hash) { return uint64_t{1} << (48 + (hash >> 60)); }

  SWATHE_KERNEL void insert(uint64_t hash, uint32_t row) const {
    uint64_t* slot = &slots[hash & slot_mask];
    uint64_t old = __atomic_load_n(slot, __ATOMIC_RELAXED);
    uint64_t replacement;
    do {
      next[row] = static_cast<uint32_t>(old) - 1;
      replacement = (old >> 48 << 48) | tag(hash) | (row + 1);
    } while (!__atomic_compare_exchange_n(slot, &old, replacement, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
  }

  /// The first row of the chain that could hold `hash`, or kNoRow.
  SWATHE_KERNEL uint32_t find_chain(uint64_t hash) const {
    const uint64_t slot = slots[hash & slot_mask];
    return (slot & tag(hash)) != 0 ? static_cast<uint32_t>(slot) - 1 : kNoRow;
  }
};

}  // namespace swathe
