// Writes dates, times and intervals as text.
#include <fmt/format.h>

#include "base/session_clock.h"
#include "base/time_zone.h"
#include "functions/digits.h"
#include "functions/text_form.h"

namespace swathe {
namespace {

char* write_clock(char* out, uint64_t ticks, uint64_t per_second) {
  const bool in_micros = per_second == kMicrosPerSecond;
  const uint64_t seconds = in_micros ? ticks / kMicrosPerSecond : ticks / (1000 * kMicrosPerSecond);
  out = write_digits(out, seconds / 3600, 2), *out++ = ':';
  out = write_digits(out, seconds / 60 % 60, 2), *out++ = ':';
  out = write_digits(out, seconds % 60, 2);
  if (ticks == seconds * per_second) return out;
  *out++ = '.';
  out = write_digits(out, ticks - seconds * per_second, in_micros ? 6 : 9);
  while (out[-1] == '0') --out;
  return out;
}

char* write_day(char* out, const CivilDate& date) {
  out = write_digits(out, date.year > 0 ? date.year : 1 - date.year, 4), *out++ = '-';
  out = write_digits(out, date.month, 2), *out++ = '-';
  return write_digits(out, date.day, 2);
}

char* write_era(char* out, const CivilDate& date) {
  return date.year > 0 ? out : std::copy_n(" BC", 3, out);
}

std::string format_clock(uint64_t ticks, uint64_t per_second) {
  DateBuffer text;
  return {text, write_clock(text, ticks, per_second)};
}

const char* format_infinity(int64_t sign) { return sign < 0 ? "-infinity" : "infinity"; }

}  // namespace

char* write_date(char* out, int32_t days) {
  if (is_infinite_date(days))
    return std::ranges::copy(std::string_view(format_infinity(days)), out).out;
  const CivilDate date = civil_from_days(days);
  return write_era(write_day(out, date), date);
}

std::string format_date(int32_t days) {
  DateBuffer text;
  return {text, write_date(text, days)};
}

std::string format_time(int64_t ticks, int64_t per_second) {
  return format_clock(ticks, per_second);
}

std::string format_timestamp(int64_t ticks, int64_t per_second, bool zoned) {
  DateBuffer text;
  return std::string(write_timestamp(text, ticks, per_second, zoned));
}

std::string_view write_timestamp(DateBuffer& text, int64_t ticks, int64_t per_second, bool zoned) {
  if (is_infinite_timestamp(ticks, per_second)) return format_infinity(ticks);
  const int32_t offset =
      zoned ? SessionClock::current().zone->table().offset_at(whole_seconds(ticks, per_second)) : 0;
  const DayAndTime at = split_at_offset(ticks, offset, per_second);
  const CivilDate date = civil_from_days(at.days);
  char* out = write_day(text, date);
  *out++ = ' ';
  out = write_clock(out, at.ticks, per_second);
  if (zoned) out = std::ranges::copy(format_offset(offset), out).out;
  return {text, write_era(out, date)};
}

std::string format_interval(const Interval& x) {
  std::string text;
  bool after_negative = false;
  const auto start = [&](bool negative) {
    if (!text.empty()) text += ' ';
    if (negative || after_negative) text += negative ? '-' : '+';
    after_negative = negative;
  };
  const auto add = [&](int64_t count, std::string_view unit) {
    if (count == 0) return;
    start(count < 0);
    text += fmt::format("{} {}{}", std::abs(count), unit, count == 1 ? "" : "s");
  };
  add(x.months / 12, "year");
  add(x.months % 12, "mon");
  add(x.days, "day");
  if (x.micros == 0 && !text.empty()) return text;
  start(x.micros < 0);
  return text + format_clock(x.micros < 0 ? -uint64_t(x.micros) : x.micros, kMicrosPerSecond);
}

}  // namespace swathe
