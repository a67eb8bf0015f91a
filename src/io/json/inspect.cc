#include "io/json/inspect.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <tuple>

#include "functions/json_reader.h"
#include "functions/text_form.h"
#include "io/utf8.h"

namespace swathe::json {
namespace {

constexpr int kDeepest = 1000;
/// A DOUBLE keeps any number of so many digits, and is told from its neighbours by so many.
constexpr int kSafeDigits = 15, kMostDigits = 17;

[[noreturn]] void fail(const char* at, std::string message,
                       ErrorCode code = ErrorCode::kInvalidText) {
  throw Problem{at, code, std::move(message)};
}

/// There must be one.
const char* first_malformed_character(const char* at) {
  while (true) {
    const std::string_view character(at, std::max(std::countl_one(static_cast<uint8_t>(*at)), 1));
    if (!is_utf8(character)) return at;
    at = character.end();
  }
}

const char* check_escape(const char* at) {
  const bool is_pair = at[1] == 'u' && (at[2] | ' ') == 'd' && std::strchr("89abAB", at[3]);
  const std::string_view escape(at, at[1] != 'u' ? 2 : is_pair ? 12 : 6);
  if (escape.size() == 2 && at[1] != 0 && std::strchr("\"\\/bfnrt", at[1])) return escape.end();
  if (at[1] == 'u' && is_valid_json('"' + std::string(escape) + '"')) return escape.end();
  fail(at, "an escape is malformed, or is half of a surrogate pair");
}

/// From the first byte of a string that is not plain ASCII. Returns its closing quote.
[[gnu::noinline]] const char* check_rest_of_string(const char* at) {
  while (*at != '"') {
    if (*at == '\\') {
      at = check_escape(at);
      continue;
    }
    if (static_cast<uint8_t>(*at) < ' ') fail_expecting(at, "the rest of a string");
    const char* const end = find_byte(
        at, [](ByteBlock c) { return (c == '"') | (c == '\\') | ((c >= 0) & (c < ' ')); });
    if (!is_utf8(std::string_view(at, end))) {
      throw Problem{first_malformed_character(at), ErrorCode::kInvalidEncoding,
                    "the text is not valid UTF-8",
                    "if it has another encoding, name that in the option encoding"};
    }
    at = end;
  }
  return at;
}

/// Returns the end of the string whose quote is at `at`.
SWATHE_KERNEL const char* check_string(const char* at) {
  at = find_byte(at + 1, [](ByteBlock c) { return (c == '"') | (c == '\\') | (c < ' '); });
  return (*at == '"' ? at : check_rest_of_string(at)) + 1;
}

SWATHE_KERNEL uint32_t marks_of_string(std::string_view quoted) {
  const std::string_view text = quoted.substr(1, quoted.size() - 2);
  const Moment moment = parse_moment(text);
  if (moment.kind == Moment::Kind::kNone) {
    const bool non_finite = text == "NaN" || text == "Infinity" || text == "-Infinity";
    return non_finite ? Shape::kNonFiniteText : Shape::kText;
  }
  constexpr uint32_t kMarks[] = {0, Shape::kDate, Shape::kLocal, Shape::kZoned};
  return kMarks[static_cast<size_t>(moment.kind)] |
         (moment.nanoseconds % 1000 != 0 ? Shape::kNanoseconds : 0) |
         (moment.fits_nanoseconds() ? 0 : Shape::kBeyondNanoseconds);
}

/// Whether the DOUBLE nearest to `digits` times 10^exponent gives those digits back.
bool is_printed_double(uint64_t digits, int64_t exponent) {
  static constexpr auto kPowers = [] {
    std::array<long double, 39> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  if (std::abs(exponent) >= std::ssize(kPowers)) return false;
  const long double power = kPowers[std::abs(exponent)];
  const long double x = exponent < 0 ? digits / power : digits * power;
  return std::abs(x - static_cast<double>(x)) * digits <= 0.52L * x;
}

/// For a number that has an exponent or many digits. `before` and `after` are those around its
/// point.
[[gnu::noinline]] void note_long_number(std::string_view text, std::string_view before,
                                        std::string_view after, Shape& shape) {
  constexpr int32_t kFar = 1 << 20;
  const char* const mark = after.end();
  int32_t written = mark == text.end() ? 0 : mark[1] == '-' ? -kFar : kFar;
  if (written != 0) std::from_chars(mark + 1 + (mark[1] == '+'), text.end(), written);

  // The number is the digits that are left, times 10^exponent.
  while (after.ends_with('0')) after.remove_suffix(1);
  int64_t exponent = written - std::ssize(after);
  for (; after.empty() && before.ends_with('0'); ++exponent) before.remove_suffix(1);
  if (before == "0") before.remove_prefix(1);
  while (before.empty() && after.starts_with('0')) after.remove_prefix(1);
  const int64_t count = std::ssize(before) + std::ssize(after), whole = count + exponent;
  if (count == 0) return;
  shape.whole_digits = std::max<int64_t>(shape.whole_digits, std::min<int64_t>(whole, kFar));
  shape.scale = std::max<int64_t>(shape.scale, std::min<int64_t>(-exponent, kFar));
  double ignored = 0;
  const bool in_range = std::abs(whole) < 300 || parse_floating(text, ignored) == Fault::kNone;
  if (count > kMostDigits || !in_range) {
    shape.seen |= Shape::kRoundedByDouble | Shape::kBeyondDouble;
  } else if (count > kSafeDigits) {
    const uint64_t digits =
        value_of_digits(before.data(), before.size()) * kPowersOfTen<int64_t>[after.size()] +
        value_of_digits(after.data(), after.size());
    if (!is_printed_double(digits, exponent)) shape.seen |= Shape::kRoundedByDouble;
  }
}

[[gnu::noinline]] void note_long_integer(std::string_view text, Shape& shape) {
  constexpr int64_t kExact = int64_t{1} << 53;
  int64_t x = 0;
  const bool fits = std::from_chars(text.begin(), text.end(), x).ec == std::errc();
  if (!fits) shape.seen |= Shape::kBeyondBigint;
  if (!fits || x > kExact || x < -kExact)
    shape.seen |= Shape::kRoundedByDouble | Shape::kBeyondDouble;
}

SWATHE_KERNEL const char* skip_digits(const char* at) {
  if (!is_digit(*at)) fail_expecting(at, "a digit");
  return find_byte(at, [](ByteBlock c) { return (c < '0') | (c > '9'); });
}

SWATHE_KERNEL const char* inspect_number(const char* start, Shape& shape) {
  const char* const first = start + (*start == '-');
  const char* const point = skip_digits(first);
  if (*first == '0' && point - first > 1) fail(first, "a number has a zero before its digits");
  const auto whole = static_cast<int32_t>(point - first);
  if (*point != '.' && (*point | ' ') != 'e') {
    shape.seen |= Shape::kInteger;
    shape.whole_digits = std::max(shape.whole_digits, whole);
    if (whole > kSafeDigits) note_long_integer({start, point}, shape);
    return point;
  }
  shape.seen |= Shape::kFraction;
  const char* end = *point == '.' ? skip_digits(point + 1) : point;
  const std::string_view fraction(point + (*point == '.'), end);
  if ((*end | ' ') == 'e') {
    end = skip_digits(end + 1 + (end[1] == '+' || end[1] == '-'));
  } else if (end - first <= kSafeDigits + 1) {
    shape.whole_digits = std::max(shape.whole_digits, whole);
    shape.scale = std::max(shape.scale, static_cast<int32_t>(fraction.size()));
    return end;
  }
  note_long_number({start, end}, {first, point}, fraction, shape);
  return end;
}

const char* inspect_word(const char* at, Shape& shape) {
  static constexpr std::pair<std::string_view, uint32_t> kWords[] = {
      {"null", 0},
      {"true", Shape::kBoolean},
      {"false", Shape::kBoolean},
      {"NaN", Shape::kNonFinite},
      {"Infinity", Shape::kNonFinite},
      {"-Infinity", Shape::kNonFinite}};
#pragma unroll
  for (const auto& [word, marks] : kWords) {
    if (std::memcmp(at, word.data(), word.size()) != 0) continue;
    shape.seen |= marks;
    return at + word.size();
  }
  fail_expecting(at, "a value");
}

class Inspector {
 public:
  explicit Inspector(int levels) : levels_(levels) {}

  SWATHE_KERNEL const char* value(const char* at, Shape& shape, int depth) const {
    if (*at == '"') {
      const char* const end = check_string(at);
      if (!(shape.seen & Shape::kText)) shape.seen |= marks_of_string({at, end});
      return end;
    }
    if (is_digit(at[*at == '-'])) return inspect_number(at, shape);
    if (*at != '{' && *at != '[') return inspect_word(at, shape);
    if (depth == kDeepest) fail(at, "values are nested too deeply", ErrorCode::kTooComplex);
    shape.seen |= depth >= levels_ ? Shape::kOpaque : *at == '{' ? Shape::kObject : Shape::kArray;
    return *at == '{' ? object(at, shape, depth + 1) : array(at, shape, depth + 1);
  }

 private:
  // Within what is opaque, all values go to that one shape.

  [[gnu::noinline]] const char* array(const char* at, Shape& shape, int depth) const {
    if (depth <= levels_ && !shape.elements) shape.elements = std::make_unique<Shape>();
    Shape& elements = depth <= levels_ ? *shape.elements : shape;
    at = skip_spaces(at + 1);
    if (*at == ']') return at + 1;
    while (true) {
      at = skip_spaces(value(at, elements, depth));
      if (*at == ']') return at + 1;
      if (*at != ',') fail_expecting(at, "',' or ']'");
      at = skip_spaces(at + 1);
    }
  }

  [[gnu::noinline]] const char* object(const char* at, Shape& shape, int depth) const {
    at = skip_spaces(at + 1);
    if (*at == '}') return at + 1;
    for (size_t key = 0;; ++key) {
      Shape* member = nullptr;
      if (shape.keys.is_at(at, key)) [[likely]] {
        member = &shape.members[key];
        at += shape.keys.label_size(key);
      } else {
        std::tie(at, key, member) = find_member(at, shape, depth);
      }
      at = skip_spaces(value(skip_spaces(at), *member, depth));
      if (*at == '}') return at + 1;
      if (*at != ',') fail_expecting(at, "',' or '}'");
      at = skip_spaces(at + 1);
    }
  }

  /// The place after the colon, the key's number and the shape of its values.
  [[gnu::noinline]] std::tuple<const char*, size_t, Shape*> find_member(const char* at,
                                                                        Shape& shape,
                                                                        int depth) const {
    if (*at != '"') fail_expecting(at, "a key in double quotes");
    const std::string_view quoted(at, check_string(at));
    at = skip_spaces(quoted.end());
    if (*at != ':') fail_expecting(at, "':'");
    std::string buffer;
    size_t key = Keys::kMissing;
    Shape* member = depth <= levels_ ? &shape.member(json_string(quoted, buffer), key) : &shape;
    return {at + 1, key, member};
  }

  int levels_;
};

}  // namespace

const char* inspect_value(const char* at, Shape& shape, int levels) {
  return Inspector(levels).value(at, shape, 0);
}

void fail_expecting(const char* at, std::string_view what) {
  const auto byte = static_cast<uint8_t>(*at);
  std::string found = byte < ' ' || byte >= 0x7f ? fmt::format("the byte 0x{:02x}", byte)
                                                 : fmt::format("'{}'", *at);
  if (byte == '\n' || byte == '\r') found = "the end of the line";
  if (byte == 0) found = "the end of the text";
  std::string hint;
  if (byte == '/' || byte == '#') hint = "JSON has no comments";
  if (byte == '\'') hint = "JSON's strings are in double quotes";
  if ((byte == '}' || byte == ']') && (what == "a value" || what.starts_with("a key"))) {
    hint = "JSON has no comma after the last item";
  }
  throw Problem{at, ErrorCode::kInvalidText, fmt::format("expected {}, but found {}", what, found),
                std::move(hint)};
}

}  // namespace swathe::json
