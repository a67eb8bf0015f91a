// Writes numbers and dates as their casts to text do, but straight into a buffer. Each function
// needs room for kPlainTextRoom bytes, and returns the end of its text.
#pragma once

#include "functions/digits.h"
#include "functions/text_form.h"
#include "io/write/byte_buffer.h"

namespace swathe {

inline constexpr size_t kPlainTextRoom = 96;

inline char* put_text(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

/// `unit` is 10^scale.
SWATHE_KERNEL char* put_decimal(char* out, int64_t x, int scale, uint64_t unit) {
  *out = '-';
  out += x < 0;
  const uint64_t size = x < 0 ? -static_cast<uint64_t>(x) : x;
  if (scale == 0) return write_many_digits(out, size, 1);
  out = write_many_digits(out, size / unit, 1);
  *out++ = '.';
  return write_many_digits(out, size % unit, scale);
}

/// A whole number ends in ".0", so that a reader does not take its column for integers.
template <FloatingPoint T>
char* put_floating(char* out, T x) {
  const std::string text = format_floating(x);
  out = put_text(out, text);
  const bool whole = std::ranges::all_of(text, [](char c) { return c != '.' && c <= '9'; });
  return whole ? put_text(out, ".0") : out;
}

SWATHE_KERNEL char* put_date(char* out, int32_t days) {
  const CivilDate date = civil_from_days(days);
  if (date.year < 1 || date.year > 9999) [[unlikely]]
    return put_text(out, format_date(days));
  const uint64_t digits = eight_digits(date.year * 10'000 + date.month * 100 + date.day);
  out = store_bytes(out, static_cast<uint32_t>(digits | kZeroCharacters));
  *out++ = '-';
  out = store_bytes(out, static_cast<uint16_t>(digits >> 32 | kZeroCharacters));
  *out++ = '-';
  return store_bytes(out, static_cast<uint16_t>(digits >> 48 | kZeroCharacters));
}

}  // namespace swathe
