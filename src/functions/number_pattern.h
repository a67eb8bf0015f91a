// The patterns of to_char() and to_number() for numbers, such as `FM9,990.00`.
#pragma once

#include <string>
#include <vector>

namespace swathe {

struct NumberPattern {
  enum Kind : uint8_t {
    kNine,
    kZero,
    kPoint,
    kComma,
    kCurrency,
    kMinus,
    kPlus,
    kPlusOrMinus,
    kOrdinal,
    kRoman,
    kLiteral,
    // These only set the fields below.
    kSign,
    kBrackets,
    kFill,
    kShift,
    kExponent,
    kIgnored,
  };

  struct Part {
    Kind kind;
    /// As it was written, or the one character of a literal.
    std::string text;
  };

  /// Where `S` puts the sign.
  enum Side : uint8_t { kNowhere, kBefore, kAfter };

  /// This thread's last pattern is kept, until it asks for another. Throws a RowError if the text
  /// is not valid.
  static const NumberPattern& get(std::string_view text);

  bool has(Kind kind) const { return (kinds >> kind & 1) != 0; }
  bool has_minus() const { return has(kMinus) || has(kPlusOrMinus); }
  bool has_plus() const { return has(kPlus) || has(kPlusOrMinus); }

  std::vector<Part> parts;
  uint32_t kinds = 0;
  /// The places before the point, after it, and after `V`.
  int whole = 0, fraction = 0, shift = 0;
  /// The place of the first `0` before the point, if any, and the number of places to the last.
  int first_zero = -1, zeros_end = 0;
  Side sign_side = kNowhere;
  /// No place comes between `S` and the point.
  bool sign_follows_whole = false;
};

}  // namespace swathe
