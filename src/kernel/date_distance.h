// How far apart two timestamps are, in calendar terms, and which bucket one falls into.
#pragma once

#include "kernel/zoned.h"

namespace swathe {

struct Age {
  static constexpr FunctionInfo kInfo{
      .name = "age",
      .summary =
          "The years, months, days and time from the second timestamp to the first, or from the "
          "only one to today's midnight.",
      .example = "age(DATE '2024-05-17', DATE '1990-08-20')",
      .result = "33 years 8 mons 28 days"};

  SWATHE_KERNEL static Fault apply(int64_t a, int64_t b, int64_t per_second, Interval& out) {
    const DayAndTime later = split_timestamp(greater(a, b), per_second);
    const DayAndTime earlier = split_timestamp(lesser(a, b), per_second);
    const CivilDate to = civil_from_days(later.days), from = civil_from_days(earlier.days);
    const DayAndTime time = split_timestamp(later.ticks - earlier.ticks, per_second);
    auto months = int32_t(month_number(to) - month_number(from));
    int32_t days = to.day - from.day + time.days;
    if (days < 0) days += days_in_month(from.year, from.month), --months;
    const int32_t sign = a < b ? -1 : 1;
    out = {sign * months, sign * days, sign * whole_micros(time.ticks, per_second)};
    return fault_if(is_infinite_timestamp(a, per_second) || is_infinite_timestamp(b, per_second),
                    Fault::kDatetimeOverflow);
  }
};

/// Numbers the units of a kind consecutively, so that a difference counts their boundaries.
template <DateField kField>
struct UnitNumber {
  template <SignedInteger Days>
  SWATHE_KERNEL static void apply(Days days, int32_t& out) {
    out = floor_divide(int32_t(month_number(civil_from_days(days))), months_in(kField));
  }
  SWATHE_KERNEL static void apply(int64_t x, int64_t per_second, int64_t& out) {
    out = floor_divide(whole_micros(x, per_second), ticks_in(kField, kMicrosPerSecond));
  }
};

/// The whole units from the first timestamp to the second.
struct WholeUnits {
  static constexpr FunctionInfo kInfo{
      .name = "date_sub",
      .summary = "How many whole units pass from the first date or time to the second.",
      .example = "date_sub('month', DATE '2024-01-31', DATE '2024-03-01')",
      .result = "1"};

  SWATHE_KERNEL static Fault apply(int64_t from, int64_t to, int8_t code, int64_t per_second,
                                   int64_t& out) {
    const auto field = DateField(code);
    const int64_t earlier = lesser(from, to), later = greater(from, to);
    const uint64_t count = field <= DateField::kMonth
                               ? whole_months(earlier, later, per_second) / months_in(field)
                               : (uint64_t(later) - earlier) / length_of(field, per_second);
    out = int64_t(to < from ? -count : count);
    return fault_if(count > uint64_t{kMax<int64_t>}, Fault::kOverflow);
  }

 private:
  SWATHE_KERNEL static int64_t whole_months(int64_t earlier, int64_t later, int64_t per_second) {
    const DayAndTime from = split_timestamp(earlier, per_second);
    const DayAndTime to = split_timestamp(later, per_second);
    const CivilDate first = civil_from_days(from.days), last = civil_from_days(to.days);
    const int32_t due = lesser(first.day, days_in_month(last.year, last.month));
    const bool is_short = last.day < due || (last.day == due && to.ticks < from.ticks);
    return month_number(last) - month_number(first) - is_short;
  }

  SWATHE_KERNEL static int64_t length_of(DateField field, int64_t per_second) {
    if (is_clock_field(field)) return ticks_in(field, per_second);
    return (field == DateField::kWeek ? 7 : 1) * kSecondsPerDay * per_second;
  }
};

struct DateBin {
  static constexpr FunctionInfo kInfo{
      .name = "date_bin",
      .summary = "The start of the bin of that width, without months, counting from an origin.",
      .example = "date_bin('15 minutes', TIMESTAMP '2024-05-17 10:44', TIMESTAMP '2000-01-01')",
      .result = "2024-05-17 10:30:00"};

  SWATHE_KERNEL static Fault apply(const Interval& width, int64_t x, int64_t origin,
                                   int64_t per_second, int64_t& out) {
    out = x;
    if (is_infinite_timestamp(x, per_second)) return Fault::kNone;
    if (is_infinite_timestamp(origin, per_second)) return Fault::kDatetimeOverflow;
    if (width.months != 0) return Fault::kUnsupportedUnit;
    const Int128 ticks = width.length() * (per_second == kMicrosPerSecond ? 1 : 1000);
    int64_t distance;
    if (ticks <= 0 || ticks > kMax<int64_t> || __builtin_sub_overflow(x, origin, &distance))
      return Fault::kDatetimeOverflow;
    return checked_timestamp(Int128{x} - floor_modulo(distance, int64_t(ticks)), per_second, out);
  }
};

struct TimeBucket {
  static constexpr FunctionInfo kInfo{
      .name = "time_bucket",
      .summary =
          "Like date_bin, but the width may be whole months, and a date gives a date. Buckets "
          "count from Monday 2000-01-03, or January 2000, in UTC. A third argument is another "
          "origin, an interval that shifts them, or a zone.",
      .example = "time_bucket(INTERVAL '2 months', DATE '2024-04-17')",
      .result = "2024-03-01"};

  SWATHE_KERNEL static Fault apply(const Interval& width, int64_t x, int64_t origin,
                                   int64_t per_second, int64_t& out) {
    if (width.months == 0 || width.days != 0 || width.micros != 0 ||
        is_infinite_timestamp(x, per_second) || is_infinite_timestamp(origin, per_second)) {
      return DateBin::apply(width, x, origin, per_second, out);
    }
    if (width.months < 0) return Fault::kDatetimeOverflow;
    const int64_t month = month_of(x, per_second);
    const auto excess = floor_modulo<int64_t>(month - month_of(origin, per_second), width.months);
    return join_timestamp(day_of_month_number(month - excess, 1), 0, per_second, out);
  }

  SWATHE_KERNEL static Fault apply(const Interval& width, int64_t x, int64_t per_second,
                                   int64_t& out) {
    return apply(width, x, usual_origin(per_second), per_second, out);
  }

  SWATHE_KERNEL static Fault apply(const Interval& width, int64_t x, const Interval& shift,
                                   int64_t per_second, int64_t& out) {
    Fault fault = shift_timestamp(x, shift, -1, per_second, x);
    if (fault == Fault::kNone) fault = apply(width, x, per_second, x);
    return fault == Fault::kNone ? shift_timestamp(x, shift, 1, per_second, out) : fault;
  }

  /// Days and months follow the local calendar. Shorter buckets all have the same length.
  SWATHE_KERNEL static Fault apply(const Interval& width, int64_t x, int64_t per_second,
                                   const ZoneTable* zone, int64_t& out) {
    if (width.micros != 0) {
      int64_t origin;
      FromLocal::apply(usual_origin(per_second), per_second, zone, origin);
      return DateBin::apply(width, x, origin, per_second, out);
    }
    Fault fault = ToLocal::apply(x, per_second, zone, x);
    if (fault == Fault::kNone) fault = apply(width, x, per_second, x);
    return fault == Fault::kNone ? FromLocal::apply(x, per_second, zone, out) : fault;
  }

 private:
  SWATHE_KERNEL static int64_t usual_origin(int64_t per_second) {
    return (kDayOf2000 + 2) * kSecondsPerDay * per_second;
  }

  SWATHE_KERNEL static int64_t month_of(int64_t x, int64_t per_second) {
    return month_number(civil_from_days(split_timestamp(x, per_second).days));
  }
};

}  // namespace swathe
