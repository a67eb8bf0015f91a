// A time zone's offsets from UTC, in a form that answers in constant time for instants in any
// order.
//
// Time is cut into periods with one offset each, and also into buckets of 24 days, each of which
// names the period that it starts in. All counts are seconds, and offsets are positive in the east.
#pragma once

#include "kernel/calendar.h"

namespace swathe {

struct ZoneTable {
  static constexpr int kBucketBits = 21;
  /// The calendar repeats after 400 years, and so do the rules for summer time.
  static constexpr int64_t kCycle = 146'097 * kSecondsPerDay;

  /// By period. The first starts at the least integer, and an empty last one at the greatest.
  const int64_t* starts;
  const int32_t* offsets;
  /// They cover `first` to `last`. Beyond an end, the offset stays as it is or the cycle repeats.
  const uint16_t* buckets;
  int64_t first, last;
  bool repeats_before, repeats_after;

  SWATHE_KERNEL uint32_t period_at(int64_t utc) const { return look_up(utc - cycles_beyond(utc)); }
  SWATHE_KERNEL int32_t offset_at(int64_t utc) const { return offsets[period_at(utc)]; }

  /// A time that the clocks skip takes the offset before the change, and one that they show twice
  /// takes the offset after it.
  SWATHE_KERNEL int32_t offset_of_local(int64_t local) const {
    local -= cycles_beyond(local - kSecondsPerDay);
    const uint32_t next = look_up(local - kSecondsPerDay) + 1;
    return offsets[next - (local - offsets[next] < starts[next])];
  }

 private:
  SWATHE_KERNEL int64_t cycles_beyond(int64_t utc) const {
    if (utc > last && repeats_after) return -floor_divide(last - utc, kCycle) * kCycle;
    if (utc < first && repeats_before) return floor_divide(utc - first, kCycle) * kCycle;
    return 0;
  }

  SWATHE_KERNEL uint32_t look_up(int64_t utc) const {
    utc = lesser(greater(utc, first), last);
    uint32_t period = buckets[(utc - first) >> kBucketBits];
    // The usual step takes no branch, which would be mispredicted on unsorted instants.
    period += utc >= starts[period + 1];
    while (utc >= starts[period + 1]) ++period;
    return period;
  }
};

}  // namespace swathe
