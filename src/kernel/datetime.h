// Arithmetic on dates, times, timestamps and intervals. `per_second` is the operands' tick rate.
#pragma once

#include "kernel/arithmetic.h"
#include "kernel/calendar.h"

namespace swathe {

template <int kSign>
struct ShiftDate {
  SWATHE_KERNEL static Fault apply(int32_t x, int64_t days, int32_t& out) {
    out = x;
    return is_infinite_date(x) ? Fault::kNone : checked_date(x + Int128{days} * kSign, out);
  }
};

struct DateDifference {
  SWATHE_KERNEL static Fault apply(int32_t a, int32_t b, int64_t& out) {
    out = int64_t{a} - b;
    return fault_if(is_infinite_date(a) || is_infinite_date(b), Fault::kDatetimeOverflow);
  }
};

/// Moves by months, then days, then time. A day that the new month lacks becomes its last.
SWATHE_KERNEL Fault shift_timestamp(int64_t timestamp, const Interval& by, int64_t sign,
                                    int64_t per_second, int64_t& out) {
  out = timestamp;
  if (is_infinite_timestamp(timestamp, per_second)) return Fault::kNone;
  const DayAndTime from = split_timestamp(timestamp, per_second);
  int64_t days = from.days;
  if (by.months != 0) {
    const CivilDate date = civil_from_days(from.days);
    days = day_of_month_number(month_number(date) + sign * by.months, date.day);
  }
  const Int128 ticks = Int128{by.micros} * (per_second == kMicrosPerSecond ? sign : sign * 1000);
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

  SWATHE_KERNEL static Fault apply(int64_t a, int64_t b, int64_t per_second, Interval& out) {
    const DayAndTime later = split_timestamp(greater(a, b), per_second);
    const DayAndTime earlier = split_timestamp(lesser(a, b), per_second);
    const DayAndTime time = split_timestamp(later.ticks - earlier.ticks, per_second);
    const int32_t sign = a < b ? -1 : 1;
    out = {0, sign * (later.days - earlier.days + time.days),
           sign * whole_micros(time.ticks, per_second)};
    return fault_if(is_infinite_timestamp(a, per_second) || is_infinite_timestamp(b, per_second),
                    Fault::kDatetimeOverflow);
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
    out = infinity_like<int64_t>(date);
    if (is_infinite_date(date) && per_second == kMicrosPerSecond) return Fault::kNone;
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

/// Splits a length of time into whole units and a rest with the same sign.
template <class Rest>
SWATHE_KERNEL Fault carry_over(Int128 length, int64_t unit, int32_t& units, Rest& rest) {
  const Int128 whole = length == int64_t(length) ? int64_t(length) / unit : length / unit;
  units = int32_t(whole), rest = Rest(length - whole * unit);
  return fault_if(units != whole, Fault::kDatetimeOverflow);
}

struct JustifyHours {
  static constexpr FunctionInfo kInfo{.name = "justify_hours",
                                      .summary = "Turns each 24 hours into a day.",
                                      .example = "justify_hours(INTERVAL '50 hours')",
                                      .result = "2 days 02:00:00"};

  SWATHE_KERNEL static Fault apply(const Interval& x, Interval& out) {
    out.months = x.months;
    return carry_over(Interval{0, x.days, x.micros}.length(), kMicrosPerDay, out.days, out.micros);
  }
};

struct JustifyDays {
  static constexpr FunctionInfo kInfo{.name = "justify_days",
                                      .summary = "Turns each 30 days into a month.",
                                      .example = "justify_days(INTERVAL '65 days')",
                                      .result = "2 mons 5 days"};

  SWATHE_KERNEL static Fault apply(const Interval& x, Interval& out) {
    out.micros = x.micros;
    return carry_over(int64_t{x.months} * 30 + x.days, 30, out.months, out.days);
  }
};

struct JustifyInterval {
  static constexpr FunctionInfo kInfo{.name = "justify_interval",
                                      .summary = "Does both, and gives all parts the same sign.",
                                      .example = "justify_interval(INTERVAL '1 month -1 hour')",
                                      .result = "29 days 23:00:00"};

  SWATHE_KERNEL static Fault apply(const Interval& x, Interval& out) {
    int64_t rest;
    const Fault fault = carry_over(x.length(), 30 * kMicrosPerDay, out.months, rest);
    carry_over(rest, kMicrosPerDay, out.days, out.micros);
    return fault;
  }
};

struct RoundSeconds {
  static constexpr FunctionInfo kInfo{
      .name = "round_seconds",
      .summary = "Rounds a time, timestamp or interval to so many digits, as `TIMESTAMP(3)` does.",
      .example = "round_seconds(TIME '10:20:30.456', 1)",
      .result = "10:20:30.5"};

  /// Halves go away from `origin`.
  SWATHE_KERNEL static Fault apply(int64_t x, int64_t digits, int64_t origin, int64_t per_second,
                                   int64_t& out) {
    out = x;
    if (digits < 0) return Fault::kInvalidArgument;
    if (is_infinite_timestamp(x, per_second)) return Fault::kNone;
    return checked_timestamp(round(x, digits, x >= origin, per_second), per_second, out);
  }

  SWATHE_KERNEL static Fault apply(const Interval& x, int64_t digits, Interval& out) {
    if (digits < 0) return Fault::kInvalidArgument;
    const Int128 micros = round(x.micros, digits, x.micros >= 0, kMicrosPerSecond);
    out = {x.months, x.days, int64_t(micros)};
    return fault_if(out.micros != micros, Fault::kDatetimeOverflow);
  }

 private:
  SWATHE_KERNEL static Int128 round(int64_t x, int64_t digits, bool halves_up, int64_t unit) {
    for (; digits > 0 && unit > 1; --digits) unit /= 10;
    const int64_t excess = floor_modulo(x, unit);
    return Int128{x} - excess + (2 * excess + halves_up > unit ? unit : 0);
  }
};

// Casts.

struct DateToTimestamp {
  SWATHE_KERNEL static Fault apply(int32_t x, int64_t per_day, int64_t& out) {
    return DatePlusTime::apply(x, 0, per_day / kSecondsPerDay, out);
  }
};

struct TimestampToDate {
  SWATHE_KERNEL static void apply(int64_t x, int64_t per_second, int32_t& out) {
    out = is_infinite_timestamp(x, per_second) ? infinity_like<int32_t>(x)
                                               : split_timestamp(x, per_second).days;
  }
};

/// For microseconds whose day fits in 16 bits. SIMD cannot divide integers, but a day is 2^13 times
/// an odd number, and what is left after that shift divides exactly enough as a double.
struct NearTimestampToDate {
  SWATHE_KERNEL static void apply(int64_t x, int64_t /*per_second*/, int16_t& out) {
    const uint64_t steps = (uint64_t(x) + 32'768 * kMicrosPerDay) >> 13;
    // The same as a conversion, for which AVX2 has no instruction.
    const double middle = __builtin_bit_cast(double, steps | 0x4330ull << 48) - (0x1p52 - 0.5);
    out = int16_t(int32_t(middle * (1.0 / (kMicrosPerDay >> 13))) - 32'768);
  }
};

/// Moves the same timestamps by months, in 32-bit SIMD lanes.
struct ShiftNearByMonths {
  static constexpr int32_t kMostMonths = 12'000;

  SWATHE_KERNEL static void apply(int64_t x, int32_t by, int64_t& out) {
    int16_t days;
    NearTimestampToDate::apply(x, kMicrosPerSecond, days);
    const CivilDate date = civil_from_days(days);
    const uint32_t months = date.year * 12 + date.month - 1 + by;
    const auto year = int32_t(months / 12), month = int32_t(months % 12 + 1);
    const int32_t day = lesser(date.day, days_in_month(year, month));
    out = x + (int32_t(days_from_shifted<uint32_t>(year, month, day, 0)) - days) * kMicrosPerDay;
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
