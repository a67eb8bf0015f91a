// The proleptic Gregorian calendar. Days count from 1970-01-01, and year 0 is 1 BC.
//
// Times and timestamps count ticks, of which a million or a thousand million make a second.
// Dates and microsecond timestamps have infinities, at the ends of their integers. Nanoseconds have
// none, since files use every value.
#pragma once

#include "kernel/interval.h"
#include "kernel/scalar.h"

namespace swathe {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kSecondsPerDay = 86'400;

/// 4714-11-24 BC, where Julian days start, and 5874897-12-31. A file may hold dates beyond these,
/// but no function makes one.
inline constexpr int32_t kFirstDay = -2'440'588, kLastDay = 2'145'042'905;

/// 2000-01-01, which PostgreSQL counts from, and so rounds away from.
inline constexpr int32_t kDayOf2000 = 10'957;

template <SignedInteger T>
SWATHE_KERNEL T infinity_like(int64_t sign) {
  return sign < 0 ? -kMax<T> : kMax<T>;
}

SWATHE_KERNEL bool is_infinite_date(int32_t days) {
  return days == kMax<int32_t> || days <= -kMax<int32_t>;
}

SWATHE_KERNEL bool is_infinite_timestamp(int64_t ticks, int64_t per_second) {
  return __builtin_expect(ticks == kMax<int64_t> || ticks <= -kMax<int64_t>, 0) &&
         per_second == kMicrosPerSecond;
}

SWATHE_KERNEL Fault checked_date(Int128 days, int32_t& out) {
  out = int32_t(days);
  return fault_if(days < kFirstDay || days > kLastDay, Fault::kDatetimeOverflow);
}

SWATHE_KERNEL Fault checked_timestamp(Int128 ticks, int64_t per_second, int64_t& out) {
  out = int64_t(ticks);
  const bool in_range =
      per_second != kMicrosPerSecond || (out >= kFirstDay * kMicrosPerDay && out != kMax<int64_t>);
  return fault_if(out != ticks || !in_range, Fault::kDatetimeOverflow);
}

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

/// The days from March 1 to the first of a month.
SWATHE_KERNEL uint32_t days_since_march(int32_t month) {
  return (979 * uint32_t(month + 12 * (month <= 2)) - 2919) / 32;
}

/// The inverse of civil_from_shifted().
template <class Unsigned>
SWATHE_KERNEL Unsigned days_from_shifted(Unsigned year, int32_t month, int32_t day,
                                         Unsigned shift) {
  const Unsigned years = year - (month <= 2) + 400 * shift, centuries = years / 100;
  return years * 1461 / 4 - centuries + centuries / 4 + days_since_march(month) + day - 719'469 -
         146'097 * shift;
}

SWATHE_KERNEL int64_t days_from_civil(int64_t year, int32_t month, int32_t day) {
  return int64_t(days_from_shifted<uint64_t>(year, month, day, 1 << 24));
}

template <SignedInteger Year>
SWATHE_KERNEL bool is_leap_year(Year year) {
  return (year & (year % 25 == 0 ? 15 : 3)) == 0;
}

template <SignedInteger Year>
SWATHE_KERNEL int32_t days_in_month(Year year, int32_t month) {
  return 30 + ((month + month / 8) & 1) - (month == 2) * (2 - is_leap_year(year));
}

/// From 1.
SWATHE_KERNEL int32_t day_of_year(const CivilDate& date) {
  const int32_t from_march = int32_t(days_since_march(date.month)) + date.day;
  return from_march + (date.month <= 2 ? -306 : 59 + is_leap_year(date.year));
}

/// Monday is 0.
template <SignedInteger Days>
SWATHE_KERNEL int32_t weekday(Days days) {
  if constexpr (sizeof days == 2) return int32_t(uint32_t(days + 3 + 7 * 4682) % 7);
  return int32_t(floor_modulo<int64_t>(int64_t{days} + 3, 7));
}

/// The Monday of an ISO year's first week, which is the week of January 4.
SWATHE_KERNEL int64_t start_of_iso_year(int64_t year) {
  const int64_t fourth = days_from_civil(year, 1, 4);
  return fourth - weekday(fourth);
}

/// Rounds down. Dividing by a constant is several times quicker than dividing by a variable.
SWATHE_KERNEL int64_t whole_micros(int64_t ticks, int64_t per_second) {
  return __builtin_expect(per_second == kMicrosPerSecond, 1) ? ticks
                                                             : floor_divide<int64_t>(ticks, 1000);
}

SWATHE_KERNEL int64_t whole_seconds(int64_t ticks, int64_t per_second) {
  return floor_divide(whole_micros(ticks, per_second), kMicrosPerSecond);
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

/// The same on a clock that is so many seconds ahead, where the ticks might be out of range.
SWATHE_KERNEL DayAndTime split_at_offset(int64_t ticks, int32_t offset, int64_t per_second) {
  const DayAndTime at = split_timestamp(ticks, per_second);
  if (offset == 0) return at;
  const DayAndTime moved = split_timestamp(at.ticks + offset * per_second, per_second);
  return {at.days + moved.days, moved.ticks};
}

SWATHE_KERNEL Fault join_timestamp(int64_t days, Int128 ticks, int64_t per_second, int64_t& out) {
  return checked_timestamp(Int128{days} * (kSecondsPerDay * per_second) + ticks, per_second, out);
}

/// Counts months from the start of year 0.
SWATHE_KERNEL int64_t month_number(const CivilDate& date) {
  return int64_t{date.year} * 12 + date.month - 1;
}

/// That day of a month so numbered, or else its last.
SWATHE_KERNEL int64_t day_of_month_number(int64_t months, int32_t day) {
  const int64_t year = floor_divide<int64_t>(months, 12);
  const auto month = int32_t(months - year * 12 + 1);
  return days_from_civil(year, month, lesser(day, days_in_month(year, month)));
}

}  // namespace swathe
