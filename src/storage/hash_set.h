// A set of hashes with a fixed capacity, which many threads can fill at once. Copies share it.
#pragma once

#include "kernel/prelude.h"
#include "memory/array.h"

namespace swathe {

class HashSet {
 public:
  /// Marks a free slot, and is never a member.
  static constexpr uint64_t kNone = 0;

  explicit HashSet(size_t capacity)
      : slots_(capacity + capacity / 2 + 1, kNone), capacity_(capacity) {}

  size_t capacity() const { return capacity_; }
  /// The members, among kNones.
  std::span<const uint64_t> slots() const { return slots_; }

  /// Returns false if it was a member already.
  bool insert(uint64_t hash) const {
    for (size_t slot = home(hash);; slot = after(slot)) {
      uint64_t found = __atomic_load_n(&slots_[slot], __ATOMIC_RELAXED);
      if (found == kNone && __atomic_compare_exchange_n(&slots_[slot], &found, hash, false,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        return true;
      }
      if (found == hash) return false;
    }
  }

  /// Not while it is being filled.
  bool contains(uint64_t hash) const {
    size_t slot = home(hash);
    while (slots_[slot] != kNone && slots_[slot] != hash) slot = after(slot);
    return slots_[slot] != kNone;
  }

  /// Calls `visit(i)` for each of the hashes that is not kNone, with its slot in the cache.
  template <class Visit>
  void visit(std::span<const uint64_t> hashes, Visit visit) const {
    constexpr size_t kPrefetchDistance = 16;
    for (size_t i = 0; i < hashes.size(); ++i) {
      __builtin_prefetch(&slots_[home(hashes[std::min(i + kPrefetchDistance, hashes.size() - 1)])]);
      if (hashes[i] != kNone) visit(i);
    }
  }

 private:
  size_t home(uint64_t hash) const { return UInt128{hash} * slots_.size() >> 64; }
  size_t after(size_t slot) const { return slot + 1 == slots_.size() ? 0 : slot + 1; }

  Array<uint64_t> slots_;
  size_t capacity_;
};

}  // namespace swathe
