// Arithmetic on dates, times, timestamps and intervals. `per_second` is the operands' tick rate.
#pragma once

#include "kernel/arithmetic.h"
#include "kernel/calendar.h"

namespace swathe {

/// Moves by months, then days, then time. A day that the new month lacks becomes its last.
SWATHE_KERNEL Fault shift_timestamp(int64_t timestamp, const Interval& by, int64_t sign,
                                    int64_t per_second, int64_t& out) {
  const DayAndTime from = split_timestamp(timestamp, per_second);
  int64_t days = from.days;
  if (by.months != 0) {
    const CivilDate date = civil_from_days(from.days);
    const int64_t months = int64_t{date.year} * 12 + date.month - 1 + sign * by.months;
    const int64_t year = floor_divide<int64_t>(months, 12);
    const auto month = int32_t(months - year * 12 + 1);
    days = days_from_civil(year, month, lesser(date.day, days_in_month(year, month)));
  }
  const Int128 ticks = Int128{by.micros} * (sign * per_second / kMicrosPerSecond);
  return join_timestamp(days + sign * by.days, from.ticks + ticks, per_second, out);
}

struct TimestampPlusInterval {
  static constexpr FunctionInfo kInfo{
      .name = "plus",
      .summary = "Moves a date or timestamp on. A day that the month lacks becomes its last.",
      .example = "DATE '2024-01-31' + INTERVAL '1 month'",
      .result = "2024-02-29 00:00:00"};

  SWATHE_KERNEL static Fault apply(int64_t x, const Interval& by, int64_t per_second,
                                   int64_t& out) {
    return shift_timestamp(x, by, 1, per_second, out);
  }
};

struct TimestampMinusInterval {
  static constexpr FunctionInfo kInfo{.name = "minus",
                                      .summary = "Moves a date or timestamp back.",
                                      .example = "DATE '2024-03-01' - INTERVAL '1 hour'",
                                      .result = "2024-02-29 23:00:00"};

  SWATHE_KERNEL static Fault apply(int64_t x, const Interval& by, int64_t per_second,
                                   int64_t& out) {
    return shift_timestamp(x, by, -1, per_second, out);
  }
};

struct TimestampDifference {
  static constexpr FunctionInfo kInfo{
      .name = "minus",
      .summary = "The days and time between two timestamps.",
      .example = "TIMESTAMP '2024-03-01 12:00' - TIMESTAMP '2024-02-01'",
      .result = "29 days 12:00:00"};

  SWATHE_KERNEL static void apply(int64_t a, int64_t b, int64_t per_second, Interval& out) {
    const DayAndTime later = split_timestamp(greater(a, b), per_second);
    const DayAndTime earlier = split_timestamp(lesser(a, b), per_second);
    const DayAndTime time = split_timestamp(later.ticks - earlier.ticks, per_second);
    const int32_t sign = a < b ? -1 : 1;
    out = {0, sign * (later.days - earlier.days + time.days),
           sign * whole_micros(time.ticks, per_second)};
  }
};

SWATHE_KERNEL int64_t shift_time(int64_t time, int64_t micros, int64_t per_second) {
  return split_timestamp(time + micros * (per_second / kMicrosPerSecond), per_second).ticks;
}

struct TimePlusInterval {
  static constexpr FunctionInfo kInfo{.name = "plus",
                                      .summary = "Moves a time on, around the clock.",
                                      .example = "TIME '23:00' + INTERVAL '2 hours'",
                                      .result = "01:00:00"};

  SWATHE_KERNEL static void apply(int64_t x, const Interval& by, int64_t per_second, int64_t& out) {
    out = shift_time(x, by.micros % kMicrosPerDay, per_second);
  }
};

struct TimeMinusInterval {
  static constexpr FunctionInfo kInfo{.name = "minus",
                                      .summary = "Moves a time back, around the clock.",
                                      .example = "TIME '01:00' - INTERVAL '2 hours'",
                                      .result = "23:00:00"};

  SWATHE_KERNEL static void apply(int64_t x, const Interval& by, int64_t per_second, int64_t& out) {
    out = shift_time(x, -(by.micros % kMicrosPerDay), per_second);
  }
};

struct TimeDifference {
  static constexpr FunctionInfo kInfo{.name = "minus",
                                      .summary = "The interval between two times.",
                                      .example = "TIME '09:30' - TIME '11:00'",
                                      .result = "-01:30:00"};

  SWATHE_KERNEL static void apply(int64_t a, int64_t b, int64_t per_second, Interval& out) {
    out = {0, 0, per_second == kMicrosPerSecond ? a - b : (a - b) / 1000};
  }
};

struct DatePlusTime {
  static constexpr FunctionInfo kInfo{.name = "plus",
                                      .summary = "The timestamp of a date and a time.",
                                      .example = "DATE '2024-03-01' + TIME '09:30'",
                                      .result = "2024-03-01 09:30:00"};

  SWATHE_KERNEL static Fault apply(int32_t date, int64_t time, int64_t per_second, int64_t& out) {
    return join_timestamp(date, time, per_second, out);
  }
};

/// Fractions of a month spill into days, and fractions of a day into time.
SWATHE_KERNEL Fault round_interval(double months, double days, double micros, Interval& out) {
  const auto to_six_places = [](double x) { return __builtin_rint(x * 1e6) / 1e6; };
  const double whole_months = __builtin_trunc(months);
  const double spilt_days = to_six_places((months - whole_months) * 30);
  double whole_days = __builtin_trunc(days) + __builtin_trunc(spilt_days);
  double seconds = to_six_places((days + spilt_days - whole_days) * kSecondsPerDay);
  const double carried = __builtin_trunc(seconds / kSecondsPerDay);
  whole_days += carried;
  seconds -= carried * kSecondsPerDay;
  const double time = __builtin_rint(micros + seconds * kMicrosPerSecond);
  if (!(__builtin_fabs(whole_months) < 0x1p31 && __builtin_fabs(whole_days) < 0x1p31 &&
        __builtin_fabs(time) < 0x1p63)) {
    return Fault::kDatetimeOverflow;
  }
  out = {int32_t(whole_months), int32_t(whole_days), int64_t(time)};
  return Fault::kNone;
}

struct MultiplyInterval {
  static constexpr FunctionInfo kInfo{.name = "multiply",
                                      .summary = "Stretches an interval.",
                                      .example = "INTERVAL '1 month' * 1.5",
                                      .result = "1 mon 15 days"};

  SWATHE_KERNEL static Fault apply(const Interval& x, double by, Interval& out) {
    return round_interval(x.months * by, x.days * by, double(x.micros) * by, out);
  }
};

struct DivideInterval {
  static constexpr FunctionInfo kInfo{.name = "divide",
                                      .summary = "Shrinks an interval.",
                                      .example = "INTERVAL '1 day' / 4",
                                      .result = "06:00:00"};

  SWATHE_KERNEL static Fault apply(const Interval& x, double by, Interval& out) {
    if (by == 0) return Fault::kDivisionByZero;
    return round_interval(x.months / by, x.days / by, double(x.micros) / by, out);
  }
};

struct MakeDate {
  static constexpr FunctionInfo kInfo{.name = "make_date",
                                      .summary = "A date from its parts. Negative years are BC.",
                                      .example = "make_date(2024, 2, 29)",
                                      .result = "2024-02-29"};

  SWATHE_KERNEL static Fault apply(int64_t year, int64_t month, int64_t day, int32_t& out) {
    if (year == 0 || year != int32_t(year) || month < 1 || month > 12 || day < 1 ||
        day > days_in_month(year + (year < 0), int32_t(month))) {
      return Fault::kDatetimeOverflow;
    }
    const int64_t days = days_from_civil(year + (year < 0), int32_t(month), int32_t(day));
    out = int32_t(days);
    return fault_if(out != days, Fault::kDatetimeOverflow);
  }
};

// Casts.

struct TimestampToDate {
  SWATHE_KERNEL static void apply(int64_t x, int64_t per_second, int32_t& out) {
    out = split_timestamp(x, per_second).days;
  }
};

struct TimestampToTime {
  SWATHE_KERNEL static void apply(int64_t x, int64_t per_second, int64_t to_rate, int64_t& out) {
    out = split_timestamp(x, per_second).ticks * (to_rate / kMicrosPerSecond) /
          (per_second / kMicrosPerSecond);
  }
};

struct TimeToInterval {
  SWATHE_KERNEL static void apply(int64_t x, int64_t per_second, Interval& out) {
    TimeDifference::apply(x, 0, per_second, out);
  }
};

struct IntervalToTime {
  SWATHE_KERNEL static void apply(const Interval& x, int64_t per_second, int64_t& out) {
    TimePlusInterval::apply(0, x, per_second, out);
  }
};

}  // namespace swathe
