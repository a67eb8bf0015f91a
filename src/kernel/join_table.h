// The tables behind joins, as probes see them. In a hash table, a word's value is its first row
// plus one.
#pragma once

#include "kernel/hash_bucket.h"

namespace swathe {

/// Ends a chain.
inline constexpr uint32_t kNoRow = ~uint32_t{0};

/// A bitmap of the words that are present. A word's rank among them addresses its first row.
struct RankedWords {
  const uint64_t* bits;
  const uint32_t* bits_before;  ///< For each element of `bits`.
  const uint32_t* first_rows;   ///< By rank. Null if the rank is the row.
  uint64_t min;
  uint64_t span;

  SWATHE_KERNEL bool contains(uint64_t word) const {
    const bool within = word - min <= span;
    const uint64_t bit = within ? word - min : 0;
    return within & (bits[bit / 64] >> bit % 64);
  }

  SWATHE_KERNEL uint32_t rank_of(uint64_t member) const {
    const uint64_t bit = member - min, below = (uint64_t{1} << bit % 64) - 1;
    return bits_before[bit / 64] + __builtin_popcountll(bits[bit / 64] & below);
  }

  /// Without branches on the word, which a processor could not predict.
  SWATHE_KERNEL uint32_t find(uint64_t word) const {
    const bool present = contains(word);
    const uint32_t rank = rank_of(present ? word : min) & -uint32_t{present};
    return (first_rows ? first_rows[rank] : rank) | (uint32_t{present} - 1);
  }
};

}  // namespace swathe
