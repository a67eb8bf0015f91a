// The proleptic Gregorian calendar. Days count from 1970-01-01, and year 0 is 1 BC.
//
// Times and timestamps count ticks, of which a million or a thousand million make a second.
#pragma once

#include "kernel/interval.h"
#include "kernel/scalar.h"

namespace swathe {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kSecondsPerDay = 86'400;

struct CivilDate {
  int32_t year;
  int32_t month;
  int32_t day;
};

/// Counts in years that start in March, so that a leap day comes last. `shift` is a number of
/// 400-year cycles that makes the count positive.
template <class Unsigned>
SWATHE_KERNEL CivilDate civil_from_shifted(int32_t days, Unsigned shift) {
  const Unsigned quarter_days = 4 * (Unsigned(days) + 719'468 + 146'097 * shift) + 3;
  const uint32_t in_century = uint32_t(quarter_days % 146'097) | 3;
  const uint32_t day_of_year = in_century % 1461 / 4;
  const uint32_t month_and_day = 2141 * day_of_year + 197'913;
  const uint32_t next_year = day_of_year >= 306;
  return {int32_t(100 * (quarter_days / 146'097) + in_century / 1461 + next_year - 400 * shift),
          int32_t((month_and_day >> 16) - 12 * next_year),
          int32_t((month_and_day & 0xffff) / 2141 + 1)};
}

/// Dates from 1880 to 2059 fit in 16 bits, and then 32-bit SIMD lanes are enough.
SWATHE_KERNEL CivilDate civil_from_days(int16_t days) {
  return civil_from_shifted<uint32_t>(days, 0);
}
SWATHE_KERNEL CivilDate civil_from_days(int32_t days) {
  return civil_from_shifted<uint64_t>(days, 15'000);
}

SWATHE_KERNEL int64_t days_from_civil(int64_t year, int32_t month, int32_t day) {
  const int64_t from_march = year - (month <= 2), in_cycle = floor_modulo<int64_t>(from_march, 400);
  const int32_t day_of_year = (153 * (month > 2 ? month - 3 : month + 9) + 2) / 5 + day - 1;
  return floor_divide<int64_t>(from_march, 400) * 146'097 + in_cycle * 365 + in_cycle / 4 -
         in_cycle / 100 + day_of_year - 719'468;
}

SWATHE_KERNEL int32_t days_in_month(int64_t year, int32_t month) {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return 30 + ((month + month / 8) & 1);
}

/// Monday is 0.
SWATHE_KERNEL int32_t weekday(int64_t days) { return int32_t(floor_modulo<int64_t>(days + 3, 7)); }

/// Rounds down. Dividing by a constant is several times quicker than dividing by a variable.
SWATHE_KERNEL int64_t whole_micros(int64_t ticks, int64_t per_second) {
  return __builtin_expect(per_second == kMicrosPerSecond, 1) ? ticks
                                                             : floor_divide<int64_t>(ticks, 1000);
}

struct DayAndTime {
  int32_t days;
  int64_t ticks;  ///< Since midnight.
};

SWATHE_KERNEL DayAndTime split_timestamp(int64_t ticks, int64_t per_second) {
  const int64_t days = floor_divide(whole_micros(ticks, per_second), kMicrosPerDay);
  // The midnight before the earliest timestamps is out of range, so this may wrap and wrap back.
  return {int32_t(days), int64_t(ticks - uint64_t(days) * kSecondsPerDay * per_second)};
}

SWATHE_KERNEL Fault join_timestamp(int64_t days, Int128 ticks, int64_t per_second, int64_t& out) {
  const Int128 total = Int128{days} * (kSecondsPerDay * per_second) + ticks;
  out = int64_t(total);
  return fault_if(out != total, Fault::kDatetimeOverflow);
}

}  // namespace swathe
