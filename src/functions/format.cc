// Writes values as text.
#include <fmt/format.h>

#include <charconv>

#include "functions/coercion.h"
#include "functions/digits.h"
#include "functions/text_form.h"
#include "functions/zone.h"
#include "kernel/binary.h"
#include "kernel/uuid.h"

namespace swathe {
namespace {

/// Uses an exponent for numbers under 0.0001, and for those with more digits than T is sure of.
template <class T>
std::string format_any_floating(T x) {
  if (__builtin_isnan(x)) return "NaN";
  if (is_infinite(x)) return x < 0 ? "-Infinity" : "Infinity";
  const T size = x < 0 ? -x : x;
  const bool plain = x == 0 || (size >= T(1e-4) && size < T(sizeof(T) == 4 ? 1e6 : 1e15));
  char text[32];
  return {text, std::to_chars(text, std::end(text), x,
                              plain ? std::chars_format::fixed : std::chars_format::scientific)
                    .ptr};
}

std::string format_by_cast(const Value& value) {
  Value text;
  resolve_cast(value.type(), TypeId::kText, CastContext::kExplicit)->apply_row({&value, 1}, text);
  return text.as_text();
}

std::string format_uuid(Int128 uuid) {
  std::string text(UuidToText::kSize, ' ');
  UuidToText::write(uuid, text.data());
  return text;
}

}  // namespace

char* write_integer(char* out, int64_t x) {
  *out = '-';
  return write_many_digits(out + (x < 0), x < 0 ? -uint64_t(x) : x, 1);
}

char* write_decimal(char* out, Int128 x, int scale) {
  constexpr int kDigitsInWord = 19;
  const UInt128 size = x < 0 ? -UInt128(x) : UInt128(x);
  *out = '-';
  out += x < 0;
  if (size >> 64 == 0 && scale > 0 && scale <= kDigitsInWord) {
    out = write_digits(out, uint64_t(size) / kPowersOfTen<uint64_t>[scale], 1), *out++ = '.';
    return write_digits(out, uint64_t(size) % kPowersOfTen<uint64_t>[scale], scale);
  }
  if (size >> 64 == 0 && scale == 0) return write_digits(out, size, 1);
  char* const end = fmt::format_to(out, "{:0{}}", size, scale + 1);
  if (scale == 0) return end;
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return end + 1;
}

std::string format_decimal(Int128 x, int scale) {
  DateBuffer text;
  SWATHE_CHECK(scale + 3 <= std::ssize(text));
  return {text, write_decimal(text, x, scale)};
}

std::string format_floating(float x) { return format_any_floating(x); }
std::string format_floating(double x) { return format_any_floating(x); }
std::string format_bytes(std::string_view bytes) {
  std::string text = "\\x";
  text.resize(2 + 2 * bytes.size());
  write_hex_digits(Bytes(bytes.data(), static_cast<uint32_t>(bytes.size())), &text[2]);
  return text;
}

std::string format_value(const Value& value) {
  if (value.is_null()) return "NULL";
  const Type& type = value.type();
  const auto integer = [&] { return static_cast<int64_t>(value.as_integer()); };
  const auto rate = [&] { return static_cast<int64_t>(ticks_per_second(type)); };
  switch (type.id()) {
    case TypeId::kBoolean: return value.is_true() ? "true" : "false";
    case TypeId::kDate: return format_date(static_cast<int32_t>(integer()));
    case TypeId::kTime: return format_time(integer(), rate());
    case TypeId::kTimestamp: return format_timestamp(integer(), rate(), false);
    case TypeId::kTimestampTz: return format_zoned(value);
    case TypeId::kReal: return format_floating(static_cast<float>(value.as_double()));
    case TypeId::kDouble: return format_floating(value.as_double());
    case TypeId::kUuid: return format_uuid(value.as_integer());
    case TypeId::kUnknown:
    case TypeId::kJson:
    case TypeId::kText: return value.as_text();
    case TypeId::kBytea: return format_bytes(value.as_text());
    case TypeId::kInterval: return format_interval(value.as_interval());
    case TypeId::kList:
    case TypeId::kMap:
    case TypeId::kStruct: return format_by_cast(value);
    default: return format_decimal(value.as_integer(), type.scale());
  }
}

}  // namespace swathe
