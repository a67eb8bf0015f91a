// Bounds on integers, and so on decimals, dates and everything else that is stored as one.
#pragma once

#include <algorithm>

#include "kernel/prelude.h"

namespace swathe {

/// Inclusive at both ends. The default holds everything.
struct Range {
  Int128 min = kMin<Int128>;
  Int128 max = kMax<Int128>;

  template <SignedInteger T>
  static constexpr Range of() {
    return {kMin<T>, kMax<T>};
  }
  /// Holds nothing, and changes no range that it is united with.
  static constexpr Range none() { return {kMax<Int128>, kMin<Int128>}; }

  bool empty() const { return min > max; }
  bool contains(Int128 x) const { return min <= x && x <= max; }
  bool contains(const Range& other) const { return min <= other.min && other.max <= max; }
  /// One less than the number of values in a range that is not empty.
  UInt128 span() const { return UInt128(max) - UInt128(min); }

  Range unite(const Range& other) const {
    return {std::min(min, other.min), std::max(max, other.max)};
  }
  Range intersect(const Range& other) const {
    return {std::max(min, other.min), std::min(max, other.max)};
  }
  bool operator==(const Range&) const = default;
};

}  // namespace swathe
