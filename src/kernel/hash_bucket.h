// A hash table of 64-bit words, whose buckets are cache lines.
//
// A word's hash is a bijection, so the table holds hashes alone. One vector comparison searches a
// bucket, so a lookup misses the cache once and seldom takes a branch that it could not predict.
// The few words that find their bucket full go on to the next.
#pragma once

#include "kernel/hash.h"

namespace swathe {

/// All zeros when empty. Slots fill in order.
struct alignas(64) HashBucket {
  static constexpr uint32_t kSlots = 5;
  /// What a search gives if the word is not here, and may be in the next bucket.
  static constexpr uint32_t kGoOn = ~uint32_t{0};

  uint64_t hashes[kSlots];
  /// Zero in an empty slot. The last is what a search that finds no slot gives: zero, or kGoOn.
  uint32_t values[kSlots + 1];

  SWATHE_KERNEL uint32_t find(uint64_t hash) const { return values[first_slot(slots_with(hash))]; }

  /// The same, but a new word is added if there is room. `value` is neither zero nor kGoOn.
  SWATHE_KERNEL uint32_t find_or_add(uint64_t hash, uint32_t value) {
    const uint32_t slot = first_slot(slots_with(hash) | empty_slots());
    if (slot == kSlots) [[unlikely]] {
      return values[kSlots] = kGoOn;
    }
    const uint32_t held = values[slot];
    hashes[slot] = hash;
    values[slot] = held | (-uint32_t{held == 0} & value);
    return held;
  }

 private:
  SWATHE_KERNEL static uint32_t first_slot(uint32_t bits) {
    return __builtin_ctz(bits | 1 << kSlots);
  }

  /// A bit for each part of the whole bucket, read as an array of Part, that equals `x`.
  template <class Bits, class Part>
  SWATHE_KERNEL Bits parts_equal_to(Part x) const {
    using Parts = Part __attribute__((ext_vector_type(8 * sizeof(Bits))));
    using Flags = bool __attribute__((ext_vector_type(8 * sizeof(Bits))));
    return __builtin_bit_cast(
        Bits, __builtin_convertvector(*reinterpret_cast<const Parts*>(this) == x, Flags));
  }

  SWATHE_KERNEL uint32_t slots_with(uint64_t hash) const { return parts_equal_to<uint8_t>(hash); }
  SWATHE_KERNEL uint32_t empty_slots() const {
    return parts_equal_to<uint16_t>(uint32_t{0}) >> 2 * kSlots;
  }
};

/// There must always be an empty slot. Only the low half of a hash chooses the bucket.
struct HashedWords {
  HashBucket* buckets;
  uint64_t bucket_count;

  SWATHE_KERNEL HashBucket* home_of(uint64_t hash) const {
    return buckets + (static_cast<uint32_t>(hash) * bucket_count >> 32);
  }

  /// The value of a word, or zero.
  SWATHE_KERNEL uint32_t find(uint64_t hash) const {
    return search(hash, [hash](const HashBucket& bucket) { return bucket.find(hash); });
  }

  /// The same, but if that is zero the word gets `value`.
  SWATHE_KERNEL uint32_t find_or_add(uint64_t hash, uint32_t value) const {
    return search(hash, [=](HashBucket& bucket) { return bucket.find_or_add(hash, value); });
  }

 private:
  SWATHE_KERNEL uint32_t search(uint64_t hash, auto ask) const {
    for (HashBucket* bucket = home_of(hash);;) {
      const uint32_t value = ask(*bucket);
      if (value != HashBucket::kGoOn) [[likely]] {
        return value;
      }
      if (++bucket == buckets + bucket_count) bucket = buckets;
    }
  }
};

}  // namespace swathe
