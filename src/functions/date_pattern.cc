#include "functions/date_pattern.h"

#include "base/names.h"
#include "functions/text_reader.h"
#include "kernel/utf8.h"

namespace swathe {
namespace {

using enum Part;

struct Keyword {
  std::string_view name;
  Part part;
  uint8_t width = 0;
};

/// Each also counts in lower case. One that starts another comes after it.
constexpr Keyword kKeywords[] = {{"A.D.", kEra},
                                 {"A.M.", kMeridiem},
                                 {"AD", kEra},
                                 {"AM", kMeridiem},
                                 {"B.C.", kEra},
                                 {"BC", kEra},
                                 {"CC", kCentury, 2},
                                 {"DAY", kDayName},
                                 {"Day", kDayName},
                                 {"DDD", kDayOfYear, 3},
                                 {"DD", kDay, 2},
                                 {"DY", kShortDayName},
                                 {"Dy", kShortDayName},
                                 {"D", kSundayOne, 1},
                                 {"FF1", kFraction, 1},
                                 {"FF2", kFraction, 2},
                                 {"FF3", kFraction, 3},
                                 {"FF4", kFraction, 4},
                                 {"FF5", kFraction, 5},
                                 {"FF6", kFraction, 6},
                                 {"FX", kExactMode},
                                 {"HH24", kHour, 2},
                                 {"HH12", kHour12, 2},
                                 {"HH", kHour12, 2},
                                 {"IDDD", kIsoDayOfYear, 3},
                                 {"ID", kMondayOne, 1},
                                 {"IW", kIsoWeek, 2},
                                 {"IYYY", kIsoYear, 4},
                                 {"IYY", kIsoYear, 3},
                                 {"IY", kIsoYear, 2},
                                 {"I", kIsoYear, 1},
                                 {"J", kJulianDay, 1},
                                 {"MI", kMinute, 2},
                                 {"MM", kMonth, 2},
                                 {"MONTH", kMonthName},
                                 {"Month", kMonthName},
                                 {"MON", kShortMonthName},
                                 {"Mon", kShortMonthName},
                                 {"MS", kFraction, 3},
                                 {"OF", kOffset},
                                 {"P.M.", kMeridiem},
                                 {"PM", kMeridiem},
                                 {"Q", kQuarter, 1},
                                 {"RM", kRomanMonth},
                                 {"SSSSS", kSecondOfDay, 5},
                                 {"SSSS", kSecondOfDay, 4},
                                 {"SS", kSecond, 2},
                                 {"TZH", kOffsetHours, 2},
                                 {"TZM", kOffsetMinutes, 2},
                                 {"TZ", kZoneName},
                                 {"US", kFraction, 6},
                                 {"WW", kWeekOfYear, 2},
                                 {"W", kWeekOfMonth, 1},
                                 {"Y,YYY", kYearWithComma},
                                 {"YYYY", kYear, 4},
                                 {"YYY", kYear, 3},
                                 {"YY", kYear, 2},
                                 {"Y", kYear, 1}};

/// What follows a percent sign.
constexpr Keyword kSpecifiers[] = {
    {"a", kShortDayName},   {"A", kDayName},       {"b", kShortMonthName}, {"B", kMonthName},
    {"d", kDay, 2},         {"f", kFraction, 6},   {"g", kFraction, 3},    {"G", kIsoYear, 4},
    {"h", kShortMonthName}, {"H", kHour, 2},       {"I", kHour12, 2},      {"j", kDayOfYear, 3},
    {"m", kMonth, 2},       {"M", kMinute, 2},     {"n", kFraction, 9},    {"p", kMeridiem},
    {"S", kSecond, 2},      {"u", kMondayOne, 1},  {"U", kSundayWeek, 2},  {"V", kIsoWeek, 2},
    {"w", kSundayZero, 1},  {"W", kMondayWeek, 2}, {"y", kYear, 2},        {"Y", kSignedYear, 4},
    {"z", kOffset},         {"Z", kZoneName}};

constexpr std::pair<std::string_view, std::string_view> kShorthands[] = {{"c", "%Y-%m-%d %H:%M:%S"},
                                                                         {"F", "%Y-%m-%d"},
                                                                         {"T", "%H:%M:%S"},
                                                                         {"x", "%Y-%m-%d"},
                                                                         {"X", "%H:%M:%S"}};

class Compiler {
 public:
  Compiler(std::string_view text, std::vector<Piece>& pieces) : rest_(text), pieces_(pieces) {}

  void compile_postgres() {
    while (!rest_.empty()) {
      const bool padded = !take_in_either_case("FM");
      const bool translated = padded && take_in_either_case("TM");
      if (add_keyword(padded, translated) || rest_.empty()) continue;
      if (!take("\"")) {
        if (rest_.starts_with("\\\"")) take("\\");
        add_character();
        continue;
      }
      while (!rest_.empty() && !take("\"")) {
        if (rest_.size() > 1) take("\\");
        add_character().quoted = true;
      }
    }
  }

  bool compile_c() {
    while (!rest_.empty()) {
      if (!take("%") || rest_.starts_with('%')) {
        add_character();
      } else if (!add_specifier()) {
        return false;
      }
    }
    return true;
  }

 private:
  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::optional<Letters> take_in_either_case(std::string_view name) {
    if (take(name)) return name.back() >= 'a' ? Letters::kCapitalized : Letters::kUpper;
    return take(fold_case(name)) ? std::optional(Letters::kLower) : std::nullopt;
  }

  Piece& add_character() {
    const std::string_view one =
        rest_.substr(0, skip_characters(Bytes(rest_.data(), rest_.size()), 1));
    take(one);
    return pieces_.emplace_back(Piece{.part = kText, .text = std::string(one)});
  }

  bool add_keyword(bool padded, bool translated) {
    for (const auto& [name, part, width] : kKeywords) {
      const std::optional<Letters> letters = take_in_either_case(name);
      if (!letters) continue;
      const bool is_name = part == kMonthName || part == kDayName;
      pieces_.push_back({.part = part,
                         .width = width,
                         .letters = *letters,
                         .padded = padded && !(translated && is_name),
                         .dotted = name.ends_with('.'),
                         .rounds = name.starts_with("FF"),
                         .ordinal = take_in_either_case("TH")});
      if (!pieces_.back().ordinal) take("SP");
      return true;
    }
    return false;
  }

  bool add_specifier() {
    for (const auto& [name, meaning] : kShorthands) {
      if (take(name)) return Compiler(meaning, pieces_).compile_c();
    }
    const bool padded = !take("-");
    for (const auto& [name, part, width] : kSpecifiers) {
      if (!take(name)) continue;
      const bool is_name = part == kMonthName || part == kDayName;
      pieces_.push_back({.part = part, .width = width, .padded = padded && !is_name});
      return true;
    }
    return false;
  }

  std::string_view rest_;
  std::vector<Piece>& pieces_;
};

std::optional<FixedLayout> layout_of(std::span<const Piece> pieces) {
  constexpr Part kPairs[] = {kMonth, kDay, kHour, kMinute, kSecond};
  FixedLayout layout;
  for (const Piece& piece : pieces) {
    if (piece.part == kText && !TextReader::is_digit(piece.text[0])) {
      layout.text += piece.text;
      continue;
    }
    const size_t pair = std::ranges::find(kPairs, piece.part) - kPairs;
    const bool is_year = piece.part == kSignedYear || (piece.part == kYear && piece.width == 4);
    if ((!is_year && pair == std::size(kPairs)) || !piece.padded || piece.ordinal)
      return std::nullopt;
    size_t& place = is_year ? layout.year : layout.month_to_second[pair];
    if (std::exchange(place, layout.text.size()) != FixedLayout::kMissing) return std::nullopt;
    layout.text.append(piece.width, '0');
  }
  return layout;
}

}  // namespace

std::optional<DatePattern> DatePattern::compile(std::string_view text, Dialect dialect) {
  constexpr size_t kLongestNumber = 32;
  DatePattern pattern{dialect};
  Compiler compiler(text, pattern.pieces);
  if (dialect == Dialect::kPostgres) {
    compiler.compile_postgres();
  } else if (!compiler.compile_c()) {
    return std::nullopt;
  }
  for (const Piece& piece : pattern.pieces) {
    pattern.longest += piece.part == kText       ? piece.text.size()
                       : piece.part == kZoneName ? Zone::kLongestName
                                                 : kLongestNumber;
  }
  pattern.layout = layout_of(pattern.pieces);
  return pattern;
}

bool DatePattern::suits_intervals() const {
  return std::ranges::none_of(pieces, [](const Piece& piece) {
    const bool is_word_or_zone = piece.part >= kMonthName && piece.part <= kOffsetMinutes;
    return (is_word_or_zone && piece.part != kRomanMonth && piece.part != kMeridiem) ||
           piece.part == kSundayOne || piece.part == kMondayOne;
  });
}

}  // namespace swathe
