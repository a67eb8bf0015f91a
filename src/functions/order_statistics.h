// Finds the values that some places would have in sorted order, in linear time.
#pragma once

#include "vector/vector.h"

namespace swathe {

class OrderStatistics {
 public:
  /// `values` are flat and not nested.
  explicit OrderStatistics(const Vector& values);

  /// Settles ascending `places`, which lie within `group`. Groups must not overlap.
  void settle(ListEntry group, Rows places);
  /// Only the places that were settled, and the first, may be read.
  const Vector& settled() const { return settled_; }

 private:
  const Vector values_;
  Vector settled_;
  uint64_t draws_ = 0;
};

}  // namespace swathe
