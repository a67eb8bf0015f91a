// The fields of dates, times and intervals: reading one, and truncating to one.
//
// A field with a fraction comes as a count of ticks: second, millisecond and microsecond are the
// same integer, and differ in the scale of their decimal type.
#pragma once

#include "kernel/calendar.h"

namespace swathe {

enum class DateField : uint8_t {
  // Those that date_trunc takes, from the longest down.
  kMillennium,
  kCentury,
  kDecade,
  kYear,
  kQuarter,
  kMonth,
  kWeek,
  kDay,
  kHour,
  kMinute,
  kSecond,
  kMillisecond,
  kMicrosecond,
  // The others.
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
  kEpoch,
  kJulian,
  kZone,
  kZoneHour,
  kZoneMinute,
};

SWATHE_KERNEL constexpr bool is_clock_field(DateField field) {
  return field >= DateField::kHour && field <= DateField::kMicrosecond;
}

/// Which run of `length` years holds `year`. The first starts in AD 1, and there is no zeroth.
SWATHE_KERNEL int32_t period_of(int32_t year, int32_t length) {
  return floor_divide(year - 1, length) + (year > 0);
}

/// An ISO week belongs to the year that holds its Thursday.
template <SignedInteger Days>
SWATHE_KERNEL int32_t iso_field(DateField field, Days days) {
  // A step of 400 years towards 1970 changes neither weeks nor weekdays, and avoids overflow.
  const int32_t cycles = days < 0 ? 1 : -1;
  const int32_t shifted = days + cycles * 146'097 - weekday(days) + 3;
  const CivilDate thursday =
      sizeof days == 2 ? civil_from_shifted<uint32_t>(shifted, 0) : civil_from_days(shifted);
  if (field == DateField::kIsoYear) return period_of(thursday.year - cycles * 400, 1);
  return (day_of_year(thursday) + 6) / 7;
}

template <SignedInteger Days>
SWATHE_KERNEL int32_t calendar_field(DateField field, Days days) {
  const CivilDate date = civil_from_days(days);
  switch (field) {
    case DateField::kMillennium: return period_of(date.year, 1000);
    case DateField::kCentury: return period_of(date.year, 100);
    case DateField::kDecade: return floor_divide(date.year, 10);
    case DateField::kYear: return period_of(date.year, 1);
    case DateField::kQuarter: return (date.month + 2) / 3;
    case DateField::kMonth: return date.month;
    case DateField::kDay: return date.day;
    case DateField::kDayOfWeek: return weekday(days) == 6 ? 0 : weekday(days) + 1;
    case DateField::kIsoDayOfWeek: return weekday(days) + 1;
    case DateField::kDayOfYear: return day_of_year(date);
    default: return iso_field(field, days);
  }
}

SWATHE_KERNEL int64_t clock_field(DateField field, int64_t ticks, int64_t per_second) {
  const int64_t minutes = whole_micros(ticks, per_second) / (60 * kMicrosPerSecond);
  if (field == DateField::kHour) return minutes / 60;
  return field == DateField::kMinute ? minutes % 60 : ticks - minutes * 60 * per_second;
}

/// A field of a date, or a timestamp's hour, minute or second.
template <DateField kField>
struct Extract {
  template <SignedInteger Days>
  SWATHE_KERNEL static void apply(Days date, Days& out) {
    out = Days(calendar_field(kField, date));
  }
  SWATHE_KERNEL static void apply(int64_t timestamp, int64_t per_second, int64_t& out) {
    out = per_second == kMicrosPerSecond
              ? clock_field(kField, floor_modulo(timestamp, kMicrosPerDay), kMicrosPerSecond)
              : clock_field(kField, split_timestamp(timestamp, per_second).ticks, per_second);
  }
};

/// The Julian day with its fraction, in `kScale` decimal places.
struct JulianDay {
  static constexpr int kScale = 20;

  SWATHE_KERNEL static void apply(int64_t timestamp, int64_t per_second, Int128& out) {
    constexpr Int128 kOne = power_of_ten(kScale);
    const DayAndTime at = split_timestamp(timestamp, per_second);
    const int64_t per_day = kSecondsPerDay * per_second;
    out = (at.days - kFirstDay) * kOne + (at.ticks * kOne + per_day / 2) / per_day;
  }
};

/// Such as 202501 for the first ISO week of 2025.
struct YearAndWeek {
  SWATHE_KERNEL static void apply(int32_t date, int64_t& out) {
    const int64_t year = iso_field(DateField::kIsoYear, date);
    out = year * 100 + (year > 0 ? 1 : -1) * iso_field(DateField::kWeek, date);
  }
};

struct LastDay {
  static constexpr FunctionInfo kInfo{.name = "last_day",
                                      .summary = "The last day of the month.",
                                      .example = "last_day(DATE '2024-02-10')",
                                      .result = "2024-02-29"};

  SWATHE_KERNEL static void apply(int16_t days, int32_t& out) { out = days + days_left(days); }
  SWATHE_KERNEL static Fault apply(int32_t days, int32_t& out) {
    return checked_date(int64_t{days} + days_left(days), out);
  }

 private:
  SWATHE_KERNEL static int32_t days_left(SignedInteger auto days) {
    const CivilDate date = civil_from_days(days);
    return days_in_month(date.year, date.month) - date.day;
  }
};

struct ExtractFromTime {
  SWATHE_KERNEL static void apply(int64_t time, int8_t field, int64_t per_second, int64_t& out) {
    out = clock_field(DateField(field), time, per_second);
  }
};

struct ExtractFromInterval {
  SWATHE_KERNEL static void apply(const Interval& x, int8_t field, Int128& out) {
    switch (DateField(field)) {
      case DateField::kMillennium: out = x.months / 12'000; break;
      case DateField::kCentury: out = x.months / 1200; break;
      case DateField::kDecade: out = x.months / 120; break;
      case DateField::kYear: out = x.months / 12; break;
      case DateField::kQuarter: out = x.months % 12 / 3 + 1; break;
      case DateField::kMonth: out = x.months % 12; break;
      case DateField::kDay: out = x.days; break;
      // A year counts as 365.25 days, which is 5.25 more than its twelve months.
      case DateField::kEpoch:
        out = x.length() + Int128{x.months / 12} * (kMicrosPerDay * 21 / 4);
        break;
      default: out = clock_field(DateField(field), x.micros, kMicrosPerSecond);
    }
  }
};

struct IntervalLength {
  SWATHE_KERNEL static void apply(const Interval& x, Int128& out) { out = x.length(); }
};

/// The length of an hour or a shorter unit.
SWATHE_KERNEL int64_t ticks_in(DateField field, int64_t per_second) {
  switch (field) {
    case DateField::kHour: return 3600 * per_second;
    case DateField::kMinute: return 60 * per_second;
    case DateField::kSecond: return per_second;
    case DateField::kMillisecond: return per_second / 1000;
    default: return per_second / kMicrosPerSecond;
  }
}

/// The length of a month or a longer unit.
SWATHE_KERNEL int32_t months_in(DateField field) {
  switch (field) {
    case DateField::kMillennium: return 12'000;
    case DateField::kCentury: return 1200;
    case DateField::kDecade: return 120;
    case DateField::kYear: return 12;
    case DateField::kQuarter: return 3;
    default: return 1;
  }
}

/// Towards zero, to any unit but weeks.
struct TruncateInterval {
  SWATHE_KERNEL static void apply(const Interval& x, int8_t code, Interval& out) {
    const auto field = DateField(code);
    out = {x.months - x.months % months_in(field), field >= DateField::kDay ? x.days : 0,
           is_clock_field(field) ? x.micros - x.micros % ticks_in(field, kMicrosPerSecond) : 0};
  }
};

/// The start of the day, or of the longer unit, that holds a date.
template <SignedInteger Days>
SWATHE_KERNEL int64_t first_day(DateField field, Days days) {
  if (field == DateField::kDay) return days;
  if (field == DateField::kWeek) return int64_t{days} - weekday(days);
  const CivilDate date = civil_from_days(days);
  if (field == DateField::kMonth) return int64_t{days} - date.day + 1;
  if (field >= DateField::kYear) {
    const int32_t month = field == DateField::kYear ? 1 : date.month - (date.month - 1) % 3;
    return int64_t{days} - day_of_year(date) + day_of_year({date.year, month, 1});
  }
  const int32_t first_year = field != DateField::kDecade;
  return days_from_civil(date.year - floor_modulo(date.year - first_year, months_in(field) / 12), 1,
                         1);
}

template <DateField kField>
struct TruncateDate {
  SWATHE_KERNEL static void apply(int16_t days, int32_t& out) {
    out = int32_t(first_day(kField, days));
  }
  SWATHE_KERNEL static Fault apply(int32_t days, int32_t& out) {
    out = days;
    return is_infinite_date(days) ? Fault::kNone : checked_date(first_day(kField, days), out);
  }
};

struct DateTrunc {
  static constexpr FunctionInfo kInfo{
      .name = "date_trunc",
      .summary =
          "The start of the millennium, century, decade, year, quarter, month, week, day, hour, "
          "minute, second, millisecond or microsecond. A date gives a TIMESTAMP. A third argument "
          "names the zone. It also shortens an interval.",
      .example = "date_trunc('quarter', DATE '2024-05-17')",
      .result = "2024-04-01 00:00:00"};

  SWATHE_KERNEL static Fault apply(int64_t x, int8_t field, int64_t per_second, int64_t& out) {
    out = x;
    if (is_infinite_timestamp(x, per_second)) return Fault::kNone;
    if (!is_clock_field(DateField(field))) {
      const int32_t days = split_timestamp(x, per_second).days;
      return join_timestamp(first_day(DateField(field), days), 0, per_second, out);
    }
    const int64_t excess = floor_modulo(x, ticks_in(DateField(field), per_second));
    return fault_if(__builtin_sub_overflow(x, excess, &out), Fault::kDatetimeOverflow);
  }
};

/// DateTrunc with the unit built in, so that it divides only by constants.
template <DateField kField>
struct TruncateTo {
  SWATHE_KERNEL static Fault apply(int64_t x, int64_t per_second, int64_t& out) {
    return per_second == kMicrosPerSecond
               ? DateTrunc::apply(x, int8_t(kField), kMicrosPerSecond, out)
               : DateTrunc::apply(x, int8_t(kField), 1000 * kMicrosPerSecond, out);
  }
};

}  // namespace swathe
