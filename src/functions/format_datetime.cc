// Writes dates, times and intervals as text.
#include <fmt/format.h>

#include "functions/text_form.h"

namespace swathe {
namespace {

void append_padded(std::string& text, uint64_t number, size_t width) {
  const fmt::format_int digits(number);
  for (size_t i = digits.size(); i < width; ++i) text += '0';
  text.append(digits.data(), digits.size());
}

std::string format_clock(uint64_t ticks, uint64_t per_second) {
  const uint64_t seconds = ticks / per_second;
  std::string text;
  append_padded(text, seconds / 3600, 2);
  append_padded(text += ':', seconds / 60 % 60, 2);
  append_padded(text += ':', seconds % 60, 2);
  if (ticks % per_second == 0) return text;
  append_padded(text += '.', ticks % per_second, per_second == kMicrosPerSecond ? 6 : 9);
  text.resize(text.find_last_not_of('0') + 1);
  return text;
}

/// `time` goes between the day and the era.
std::string format_day(int32_t days, std::string_view time) {
  const auto [year, month, day] = civil_from_days(days);
  std::string text;
  append_padded(text, year > 0 ? year : 1 - year, 4);
  append_padded(text += '-', month, 2);
  append_padded(text += '-', day, 2);
  if (!time.empty()) text += time;
  if (year <= 0) text += " BC";
  return text;
}

}  // namespace

std::string format_date(int32_t days) { return format_day(days, ""); }
std::string format_time(int64_t ticks, int64_t per_second) {
  return format_clock(ticks, per_second);
}

std::string format_timestamp(int64_t ticks, int64_t per_second, bool zoned) {
  const DayAndTime at = split_timestamp(ticks, per_second);
  return format_day(at.days, ' ' + format_clock(at.ticks, per_second) + (zoned ? "+00" : ""));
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
