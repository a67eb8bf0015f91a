// A span of time whose months and days have no fixed length.
#pragma once

#include "kernel/prelude.h"

namespace swathe {

inline constexpr int64_t kMicrosPerDay = 86'400'000'000;

struct Interval {
  int32_t months;
  int32_t days;
  int64_t micros;

  /// What intervals are compared by: a month counts as 30 days, and a day as 24 hours.
  SWATHE_KERNEL Int128 length() const {
    return Int128{int64_t{months} * 30 + days} * kMicrosPerDay + micros;
  }
};

}  // namespace swathe
