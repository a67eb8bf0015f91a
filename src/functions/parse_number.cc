// Reads numbers, booleans and bytes from text.
#include <fast_float/fast_float.h>

#include <charconv>

#include "base/names.h"
#include "base/type.h"
#include "functions/digits.h"
#include "functions/text_form.h"
#include "functions/text_reader.h"
#include "kernel/pace.h"

namespace swathe {
namespace {

/// The text without its spaces or a leading plus, neither of which from_chars takes.
std::string_view bare_number(std::string_view text) {
  text = TextReader(text).rest();
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

template <class T>
Fault parse_any_floating(std::string_view text, T& out) {
  text = bare_number(text);
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), out);
  if (error == std::errc::invalid_argument || end != text.data() + text.size())
    return Fault::kInvalidText;
  if (out != 0 && !is_infinite(out)) return Fault::kNone;
  const std::string_view mantissa = text.substr(0, text.find_first_of("eE"));
  return fault_if(mantissa.find_first_of("123456789") != mantissa.npos, Fault::kOverflow);
}

/// Takes exactly `count` digits in `base` from the front of `text`, as one byte.
bool take_byte(std::string_view& text, size_t count, int base, std::string& out) {
  uint8_t byte = 0;
  if (text.size() < count) return false;
  const auto [end, error] = std::from_chars(text.data(), text.data() + count, byte, base);
  out += static_cast<char>(byte);
  text.remove_prefix(count);
  return error == std::errc() && end == text.data();
}

SWATHE_KERNEL bool read_eight_digits(const char* text, uint64_t& value) {
  const uint64_t digits = load_unaligned<uint64_t>(text) ^ 0x3030303030303030;
  join_digits(value = digits);
  return ((digits | (digits + 0x7676767676767676)) & 0x8080808080808080) == 0;
}

/// Reads the usual form of a number, which is too short to overflow: perhaps a minus, then digits
/// with perhaps a point among them. `places` is the number of digits after that, or -1 without one.
SWATHE_KERNEL bool read_plain_number(std::string_view text, int64_t& digits, int& places) {
  if (text.empty() || text.size() > 18) return false;
  const bool negative = text[0] == '-';
  size_t at = negative;
  int64_t value = 0;
  const auto take_digits = [&] {
    const size_t begin = at;
    for (uint64_t eight; at + 8 <= text.size() && read_eight_digits(&text[at], eight); at += 8)
      value = value * 100'000'000 + static_cast<int64_t>(eight);
    for (; at < text.size() && TextReader::is_digit(text[at]); ++at)
      value = value * 10 + (text[at] - '0');
    return static_cast<int>(at - begin);
  };
  if (take_digits() == 0) return false;
  places = at < text.size() && text[at] == '.' ? (++at, take_digits()) : -1;
  digits = negative ? -value : value;
  return at == text.size();
}

}  // namespace

Fault parse_boolean(std::string_view text, bool& out) {
  const std::string word = fold_case(TextReader(text).rest());
  const auto begins = [&](std::string_view whole) {
    return !word.empty() && whole.starts_with(word);
  };
  out = begins("true") || begins("yes") || word == "on" || word == "1";
  const bool is_false =
      begins("false") || begins("no") || word == "of" || word == "off" || word == "0";
  return fault_if(!out && !is_false, Fault::kInvalidText);
}

Fault parse_integer(std::string_view text, int64_t& out) {
  int64_t digits;
  if (int places; read_plain_number(text, digits, places) && places < 0)
    return out = digits, Fault::kNone;
  text = bare_number(text);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), out);
  if (error == std::errc::result_out_of_range) return Fault::kOverflow;
  return fault_if(error != std::errc() || end != text.data() + text.size(), Fault::kInvalidText);
}

Fault parse_decimal(std::string_view text, int scale, Int128& out) {
  int64_t plain;
  int places;
  if (read_plain_number(text, plain, places) && std::max(places, 0) <= scale && scale <= 18) {
    out = Int128{plain} * static_cast<int64_t>(power_of_ten(scale - std::max(places, 0)));
    return Fault::kNone;
  }
  TextReader reader(text);
  const bool negative = reader.take_minus();
  const std::string_view whole = reader.take_digits(),
                         fraction = reader.take(".") ? reader.take_digits() : "";
  int64_t exponent = 0;
  if (reader.take("eE")) {
    const int sign = reader.take_minus() ? -1 : 1;
    const std::string_view digits = reader.take_digits();
    if (digits.empty()) return Fault::kInvalidText;
    exponent = sign * TextReader::value_of(digits);
  }
  const int64_t before = std::ssize(whole), count = before + std::ssize(fraction);
  if (count == 0 || !reader.done()) return Fault::kInvalidText;

  const auto digit = [&](int64_t i) {
    return i < 0 || i >= count ? 0 : (i < before ? whole[i] : fraction[i - before]) - '0';
  };
  const int64_t kept = before + exponent + scale;
  constexpr Int128 kFull = power_of_ten(Type::kMaxPrecision - 1);
  out = 0;
  for (int64_t i = 0; i < kept && (i < count || out != 0); ++i) {
    if (out >= kFull) return Fault::kOverflow;
    out = out * 10 + digit(i);
  }
  out += digit(kept) >= 5;
  if (negative) out = -out;
  return Fault::kNone;
}

Fault parse_floating(std::string_view text, float& out) { return parse_any_floating(text, out); }
Fault parse_floating(std::string_view text, double& out) { return parse_any_floating(text, out); }

Fault parse_bytes(std::string_view text, std::string& out) {
  Pace pace;
  if (text.starts_with("\\x")) {
    for (text.remove_prefix(2); !(text = TextReader(text).rest()).empty(); pace.add()) {
      if (!take_byte(text, 2, 16, out)) return Fault::kInvalidArgument;
    }
  }
  for (; !text.empty(); pace.add()) {
    const char first = text[0];
    text.remove_prefix(1);
    if (first != '\\' || text.starts_with('\\')) {
      out += first;
      text.remove_prefix(first == '\\');
    } else if (!take_byte(text, 3, 8, out)) {
      return Fault::kInvalidText;
    }
  }
  return Fault::kNone;
}

}  // namespace swathe
