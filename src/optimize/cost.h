// What the executor's operators take, in nanoseconds for one row. Only the ratios matter.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/type.h"

namespace swathe {

inline constexpr double kOutputCost = 1;
/// For each unit of width that a scan decodes or a join copies to its output.
inline constexpr double kCopyCost = 0.5;
/// For a table that holds only keys.
inline constexpr double kKeySetCost = 4;
inline constexpr double kNestedLoopCost = 3;

/// In units of an integer column.
inline double width_of(const Type& type) {
  return type.is_integer_backed() || type.is_floating() ? 1 : 3;
}

/// From 0 for a hash table that fits in the nearest caches to 1 for one that fits in none.
inline double miss_share(double entries) {
  return std::clamp(std::log2(std::max(entries, 1.0) / 8192) / 9, 0.0, 1.0);
}

inline double build_cost(double width) { return 8 + 1.5 * width; }
inline double probe_cost(double build_rows) { return 1.5 + 9 * miss_share(build_rows); }
/// For finding a place among sorted rows.
inline double search_cost(double rows) { return 2 * std::log2(rows + 2) + probe_cost(rows); }

inline double grouping_cost(double groups, double key_width) {
  if (key_width == 0) return 0.5;
  return (3 + 12 * miss_share(groups)) * (0.75 + 0.25 * key_width);
}

}  // namespace swathe
