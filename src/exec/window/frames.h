// Finds the places in each row's frame.
#pragma once

#include "exec/window/range_bound.h"

namespace swathe::window {

class FrameFinder {
 public:
  /// Keeps a reference to `rows`.
  FrameFinder(const WindowFrame& frame, SortedRows& rows, const Tasks& tasks);

  Frames frames_at(Stretch stretch) const;

 private:
  struct Edge {
    FrameBound bound;
    bool is_end;
    std::optional<RangeBound> search;
  };

  void find(const Edge& edge, Stretch stretch, const Spans& partitions, uint32_t* places) const;
  Frames exclude(const Spans& frames, Stretch stretch) const;

  WindowFrame frame_;
  const Runs& partitions_;
  const Runs* peers_ = nullptr;
  Edge start_;
  Edge end_;
};

/// The number of places in each frame.
Array<uint32_t> sizes_of(const Frames& frames);

}  // namespace swathe::window
