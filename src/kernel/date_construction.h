// Dates, times and intervals from numbers.
#pragma once

#include "kernel/calendar.h"

namespace swathe {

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
    return checked_date(days_from_civil(year + (year < 0), int32_t(month), int32_t(day)), out);
  }
};

struct MakeTime {
  static constexpr FunctionInfo kInfo{.name = "make_time",
                                      .summary = "A time from hours, minutes and seconds.",
                                      .example = "make_time(8, 15, 23.5)",
                                      .result = "08:15:23.5"};

  SWATHE_KERNEL static Fault apply(int64_t hour, int64_t minute, double second, int64_t& out) {
    const double micros = __builtin_rint(second * kMicrosPerSecond);
    if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(micros >= 0 && micros <= 60e6))
      return Fault::kDatetimeOverflow;
    out = (hour * 60 + minute) * 60 * kMicrosPerSecond + int64_t(micros);
    return fault_if(out > kMicrosPerDay, Fault::kDatetimeOverflow);
  }
};

/// So many of a unit, whose parts are given.
struct CountToInterval {
  SWATHE_KERNEL static Fault apply(int64_t count, int32_t months, int32_t days, int64_t micros,
                                   Interval& out) {
    return fault_if(__builtin_mul_overflow(count, months, &out.months) ||
                        __builtin_mul_overflow(count, days, &out.days) ||
                        __builtin_mul_overflow(count, micros, &out.micros),
                    Fault::kDatetimeOverflow);
  }

  SWATHE_KERNEL static Fault apply(double count, int64_t micros, Interval& out) {
    const double total = __builtin_rint(count * double(micros));
    if (!(__builtin_fabs(total) < 0x1p63)) return Fault::kDatetimeOverflow;
    out = {0, 0, int64_t(total)};
    return Fault::kNone;
  }
};

struct SecondsToTimestamp {
  static constexpr FunctionInfo kInfo{.name = "to_timestamp",
                                      .summary = "The TIMESTAMPTZ so many seconds after 1970.",
                                      .example = "to_timestamp(1700000000.5)",
                                      .result = "2023-11-14 22:13:20.5+00"};

  SWATHE_KERNEL static Fault apply(double seconds, int64_t& out) {
    out = infinity_like<int64_t>(seconds < 0 ? -1 : 1);
    if (is_infinite(seconds)) return Fault::kNone;
    const double micros =
        __builtin_rint((seconds - kDayOf2000 * kSecondsPerDay) * kMicrosPerSecond);
    if (!(__builtin_fabs(micros) < 0x1p63)) return Fault::kDatetimeOverflow;
    return join_timestamp(kDayOf2000, int64_t(micros), kMicrosPerSecond, out);
  }
};

struct CountToTimestamp {
  SWATHE_KERNEL static Fault apply(int64_t count, int64_t micros, int64_t& out) {
    return checked_timestamp(Int128{count} * micros, kMicrosPerSecond, out);
  }
};

}  // namespace swathe
