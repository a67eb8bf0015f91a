// Values to and from their text, as PostgreSQL writes and reads it.
//
// Parsers allow spaces around the value. Times and timestamps count `per_second` ticks a second.
// Zones, and words such as 'today', go by the thread's SessionClock.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernel/date_field.h"

namespace swathe {

std::string format_decimal(Int128 x, int scale);
/// The fewest digits that read back as the same number.
std::string format_floating(float x);
std::string format_floating(double x);
std::string format_date(int32_t days);
std::string format_time(int64_t ticks, int64_t per_second);
std::string format_timestamp(int64_t ticks, int64_t per_second, bool zoned);
/// Room for any date and time, or exact number.
using DateBuffer = char[80];
/// The same text, from `out` on, where there is a DateBuffer's room. These return its end.
char* write_integer(char* out, int64_t x);
char* write_decimal(char* out, Int128 x, int scale);
char* write_date(char* out, int32_t days);
/// The same text, in the buffer.
std::string_view write_timestamp(DateBuffer& text, int64_t ticks, int64_t per_second, bool zoned);
std::string format_interval(const Interval& x);
std::string format_bytes(std::string_view bytes);

Fault parse_boolean(std::string_view text, bool& out);
Fault parse_integer(std::string_view text, int64_t& out);
/// Rounds to `scale` digits, with halves away from zero.
Fault parse_decimal(std::string_view text, int scale, Int128& out);
Fault parse_floating(std::string_view text, float& out);
Fault parse_floating(std::string_view text, double& out);
Fault parse_bytes(std::string_view text, std::string& out);
Fault parse_date(std::string_view text, int32_t& out);
Fault parse_time(std::string_view text, int64_t per_second, int64_t& out);
/// A zone or an offset from UTC counts only if `zoned`.
Fault parse_timestamp(std::string_view text, int64_t per_second, bool zoned, int64_t& out);
Fault parse_interval(std::string_view text, Interval& out);
/// For a type such as INTERVAL DAY TO MINUTE, whose last field is the unit of a bare number.
Fault parse_interval_fields(std::string_view text, DateField first, DateField last, Interval& out);
/// Such as +05:30, into seconds east of UTC.
Fault parse_offset(std::string_view text, int32_t& out);

/// The name of a field or a unit, in any letter case, singular, plural or cut short.
std::optional<DateField> parse_date_field(std::string_view name);

}  // namespace swathe
