// Folds any range of an array without ever taking a value out again, so nothing cancels.
//
// Each level above the leaves has the totals of the blocks below it. A long range is the end of one
// block, the start of another, and a range of the next level. Each level remembers those three, so
// ranges that move on gradually cost a constant time each, and any other a logarithmic one. A
// result depends only on its range, never on the ranges before it: peers get the same bits on any
// worker.
#pragma once

#include "exec/tasks.h"
#include "memory/array.h"

namespace swathe::window {

/// `merge(state, later)` folds the second into the first. Copies share the levels, and each is for
/// one thread.
template <class State, class Merge>
class FoldTree {
 public:
  FoldTree(std::span<const State> leaves, Owner owner, Merge merge, const Tasks& tasks)
      : merge_(merge), levels_{{leaves, std::move(owner)}} {
    while (levels_.back().values.size() > kBlock) {
      const State* below = levels_.back().values.data();
      const Array<State> totals(levels_.back().values.size() / kBlock);
      tasks.for_each_chunk(totals.size() * kBlock, [&](RowRange chunk) {
        for (size_t at = chunk.begin; at < chunk.end; at += kBlock) {
          State total = below[at];
          for (size_t i = 1; i < kBlock; ++i) merge_(total, below[at + i]);
          totals[at / kBlock] = total;
        }
      });
      levels_.push_back({totals, totals.memory()});
    }
  }

  /// The range must not be empty.
  State fold(uint32_t begin, uint32_t end) { return fold(levels_.data(), begin, end); }

 private:
  static constexpr uint32_t kBlock = 16;
  static constexpr uint32_t kNone = UINT32_MAX;
  static_assert(kMorselRows % kBlock == 0);

  struct Level {
    std::span<const State> values;
    Owner owner;

    uint32_t short_begin = kNone, short_end = 0;
    State short_total{};

    uint32_t first_block = kNone, last_block = kNone;
    State suffixes[kBlock]{};
    State between{};
    State prefixes[kBlock]{};
  };

  [[gnu::always_inline]] State fold(Level* level, uint32_t begin, uint32_t end) {
    if (end - begin <= kBlock) return fold_short(*level, begin, end);
    const uint32_t first = begin / kBlock, last = (end - 1) / kBlock;
    if (first != level->first_block || last != level->last_block) move_to(level, first, last);
    State total = level->suffixes[begin % kBlock];
    if (first + 1 < last) merge_(total, level->between);
    merge_(total, level->prefixes[(end - 1) % kBlock]);
    return total;
  }

  State fold_short(Level& level, uint32_t begin, uint32_t end) const {
    const State* values = level.values.data();
    const bool goes_on = begin == level.short_begin && end >= level.short_end;
    State total = goes_on ? level.short_total : values[begin];
    for (uint32_t at = goes_on ? level.short_end : begin + 1; at < end; ++at) {
      merge_(total, values[at]);
    }
    level.short_begin = begin;
    level.short_end = end;
    return level.short_total = total;
  }

  [[gnu::noinline]] void move_to(Level* level, uint32_t first, uint32_t last) {
    if (first != level->first_block) {
      const State* block = &level->values[size_t{first} * kBlock];
      State later = level->suffixes[kBlock - 1] = block[kBlock - 1];
      for (uint32_t i = kBlock - 1; i-- > 0;) {
        State total = block[i];
        merge_(total, later);
        level->suffixes[i] = later = total;
      }
    }
    if (last != level->last_block) {
      const std::span<const State> rest = level->values.subspan(size_t{last} * kBlock);
      State total = level->prefixes[0] = rest[0];
      for (size_t i = 1; i < std::min<size_t>(kBlock, rest.size()); ++i) {
        merge_(total, rest[i]);
        level->prefixes[i] = total;
      }
    }
    level->first_block = first;
    level->last_block = last;
    if (first + 1 < last) level->between = fold(level + 1, first + 1, last);
  }

  Merge merge_;
  std::vector<Level> levels_;
};

}  // namespace swathe::window
