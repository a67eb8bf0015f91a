// A wavelet matrix: finds the n-th smallest number in any range of an array, a bit at a time.
//
// Each level has one bit of every number, from the highest down. Between levels the numbers are
// stably split by that bit, so a range stays a range, and counting its set bits tells which half
// has the answer. It takes two bits for each number and level.
#pragma once

#include "exec/window/frames.h"
#include "exec/window/value_order.h"

namespace swathe::window {

class WaveletMatrix {
 public:
  /// Uses the ranks' memory as scratch.
  WaveletMatrix(Ranks ranks, const Tasks& tasks);

  /// For each frame, the number that has `skips[i]` smaller ones in it. The frame must have more
  /// than that many. Changes both arguments.
  Array<uint32_t> select(const Frames& frames, std::span<uint32_t> skips) const;

 private:
  struct Word {
    uint32_t bits;
    uint32_t ones_before;
  };

  struct Level {
    Array<Word> words;
    uint32_t zeros;
  };

  std::vector<Level> levels_;
};

}  // namespace swathe::window
