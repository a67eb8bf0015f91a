#include "functions/number_pattern.h"

#include "base/names.h"
#include "functions/row_function.h"
#include "functions/unicode.h"

namespace swathe {
namespace {

using enum NumberPattern::Kind;

/// Each may also be written in lower case. None comes after one that it starts with.
constexpr std::pair<std::string_view, NumberPattern::Kind> kWords[] = {
    {"9", kNine},     {"0", kZero},     {".", kPoint},       {"D", kPoint},   {",", kComma},
    {"G", kComma},    {"L", kCurrency}, {"MI", kMinus},      {"PL", kPlus},   {"SG", kPlusOrMinus},
    {"TH", kOrdinal}, {"RN", kRoman},   {"SP", kIgnored},    {"S", kSign},    {"PR", kBrackets},
    {"FM", kFill},    {"V", kShift},    {"EEEE", kExponent}, {"B", kIgnored}, {"C", kIgnored}};

/// Throws if `kind` may not follow what the pattern has so far.
void check_order(const NumberPattern& pattern, NumberPattern::Kind kind) {
  const auto reject_if = [](bool wrong, const char* reason) {
    if (wrong) throw RowError{ErrorCode::kSyntax, reason};
  };
  const bool is_mark = kind == kMinus || kind == kPlus || kind == kPlusOrMinus;
  const bool has_mark = pattern.has_minus() || pattern.has_plus(),
             has_any_sign = has_mark || pattern.has(kSign) || pattern.has(kBrackets);
  reject_if(pattern.has(kExponent), "EEEE must come last");
  reject_if((kind == kNine || kind == kZero) && pattern.has(kBrackets),
            "PR must follow the digits");
  reject_if(kind == kPoint && pattern.has(kPoint), "a number has only one point");
  reject_if((kind == kPoint && pattern.has(kShift)) || (kind == kShift && pattern.has(kPoint)),
            "V cannot go with a point");
  reject_if((kind == kSign && has_any_sign) ||
                ((is_mark || kind == kBrackets) && pattern.has(kSign)) ||
                (kind == kBrackets && has_mark),
            "the pattern has more than one kind of sign");
  reject_if(kind == kExponent &&
                (has_any_sign || pattern.has(kFill) || pattern.has(kRoman) || pattern.has(kShift)),
            "EEEE can only go with digits and a point");
}

void add_word(NumberPattern& pattern, NumberPattern::Kind kind, std::string_view text) {
  check_order(pattern, kind);
  const bool after_point = pattern.has(kPoint);
  if (kind == kNine && pattern.has(kShift)) {
    ++pattern.shift;
  } else if (kind == kNine || kind == kZero) {
    if (kind == kZero && pattern.first_zero < 0 && !after_point) pattern.first_zero = pattern.whole;
    ++(after_point ? pattern.fraction : pattern.whole);
    if (kind == kZero) pattern.zeros_end = pattern.whole + pattern.fraction;
    pattern.sign_follows_whole &= after_point;
  } else if (kind == kSign) {
    pattern.sign_side = after_point ? NumberPattern::kAfter : NumberPattern::kBefore;
    pattern.sign_follows_whole = true;
  }
  pattern.kinds |= 1U << kind;
  if (kind < kSign) pattern.parts.push_back({kind, std::string(text)});
}

NumberPattern parse(std::string_view text) {
  NumberPattern pattern;
  for (bool quoted = false; !text.empty();) {
    const auto word = std::ranges::find_if(kWords, [&](const auto& known) {
      return text.starts_with(known.first) || text.starts_with(fold_case(known.first));
    });
    if (!quoted && word != std::end(kWords)) {
      add_word(pattern, word->second, text.substr(0, word->first.size()));
      text.remove_prefix(word->first.size());
    } else if (text[0] == '"') {
      quoted = !quoted;
      text.remove_prefix(1);
    } else {
      if (text[0] == '\\' && text.size() > 1 && (quoted || text[1] == '"')) text.remove_prefix(1);
      pattern.parts.push_back({kLiteral, std::string(take_character(text))});
    }
  }
  return pattern;
}

}  // namespace

const NumberPattern& NumberPattern::get(std::string_view text) {
  thread_local std::string last_text;
  thread_local NumberPattern last;
  if (text != last_text) last = parse(text), last_text = text;
  return last;
}

}  // namespace swathe
