// Reads dates and timestamps by a pattern.
//
// C's patterns must match the whole text. PostgreSQL's are lenient: any separator stands for any
// other, spaces come and go, the text may end early or go on, and a part that is zero is missing.
#include "functions/calendar_names.h"
#include "functions/compose.h"
#include "functions/date_pattern.h"
#include "functions/text_reader.h"
#include "kernel/date_construction.h"
#include "kernel/datetime.h"
#include "kernel/utf8.h"

namespace swathe {
namespace {

using enum Part;

constexpr Fault kMismatch = Fault::kInvalidDatetime, kOutOfRange = Fault::kDatetimeOverflow;

/// What the text said. Each part has one place, whichever way it was written.
class Found {
 public:
  bool has(Part part) const { return seen_ >> int(part) & 1; }
  bool has_any(std::initializer_list<Part> parts) const {
    uint64_t wanted = 0;
    for (const Part part : parts) wanted |= uint64_t{1} << int(part);
    return (seen_ & wanted) != 0;
  }
  int64_t operator[](Part part) const { return has(part) ? values_[size_t(part)] : 0; }

  /// False if that contradicts what was said before.
  bool set(Part part, int64_t value) {
    const int64_t before = (*this)[part];
    seen_ |= uint64_t{1} << int(part), values_[size_t(part)] = value;
    return before == 0 || before == value;
  }

  /// One that is missing or zero counts as 1.
  int64_t at_least_first(Part part) const { return (*this)[part] == 0 ? 1 : (*this)[part]; }

  int year_digits = 4;
  int rounded_to = 6;
  bool is_iso = false, is_gregorian = false, is_12_hours = false;
  const Zone* zone = nullptr;

 private:
  uint64_t seen_ = 0;
  std::array<int64_t, size_t(kFraction) + 1> values_;
};

class Reader {
 public:
  Reader(std::string_view text, const DatePattern& pattern, Found& found)
      : at_(text.begin()),
        end_(text.end()),
        pieces_(pattern.pieces),
        is_c_(pattern.dialect == DatePattern::Dialect::kC),
        found_(found) {}

  Fault read() {
    is_c_ ? read_strictly() : read_leniently();
    return fault_;
  }

 private:
  bool fail(Fault fault = kMismatch) {
    if (fault_ == Fault::kNone) fault_ = fault;
    return false;
  }

  char peek() const { return at_ == end_ ? '\0' : *at_; }
  bool take(char c) { return at_ != end_ && *at_ == c && ++at_; }

  bool take_word(std::string_view word) {
    if (!same_name(std::string_view(at_, end_).substr(0, word.size()), word)) return false;
    at_ += word.size();
    return true;
  }

  int skip_spaces() {
    const char* const start = at_;
    while (TextReader::is_space(peek())) ++at_;
    return static_cast<int>(at_ - start);
  }

  void skip_character() {
    if (at_ != end_) at_ += skip_characters(Bytes(at_, end_ - at_), 1);
  }

  static bool is_separator(char c) {
    return TextReader::is_space(c) ||
           (c > ' ' && c < 0x7f && !TextReader::is_letter(c) && !TextReader::is_digit(c));
  }

  void read_strictly() {
    skip_spaces();
    for (const Piece& piece : pieces_) {
      if (piece.part != kText) {
        if (!read_part(piece)) return;
      } else if (TextReader::is_space(piece.text[0])) {
        if (skip_spaces() == 0 && &piece != pieces_.data() &&
            !TextReader::is_space((&piece)[-1].text[0]))
          fail();
      } else {
        for (const char c : piece.text) take(c) || fail();
      }
    }
    skip_spaces();
    if (at_ != end_) fail();
  }

  void read_leniently() {
    for (const Piece& piece : pieces_) {
      if (at_ == end_) return;
      if (piece.part == kExactMode) exact_ = true;
      if (!exact_ && (piece.part != kText || &piece == pieces_.data())) surplus_ += skip_spaces();
      if (piece.part == kText) {
        pass_text(piece);
      } else if (piece.part != kExactMode) {
        if (!read_part(piece)) return;
        if (piece.ordinal && piece.part > kOffsetMinutes) skip_character(), skip_character();
        if (!exact_) surplus_ = skip_spaces();
      }
    }
  }

  void pass_text(const Piece& piece) {
    if (exact_) return skip_character();
    if (!piece.quoted && is_separator(piece.text[0])) {
      is_separator(peek()) ? void(++at_) : void(--surplus_);
    } else {
      surplus_ > 0 ? void(--surplus_) : skip_character();
    }
  }

  bool set(Part part, int64_t value) { return found_.set(part, value) || is_c_ || fail(); }

  /// Reads one of the names, and sets `part` to its place, counted from 1.
  bool read_name(Part part, std::span<const std::string_view> names, size_t length = SIZE_MAX) {
    for (size_t i = names.size(); i > 0; --i) {
      if (take_word(names[i - 1].substr(0, length))) return set(part, int64_t(i));
    }
    return fail();
  }

  bool read_part(const Piece& piece) {
    static constexpr std::string_view kHalves[2][2] = {{"am", "pm"}, {"a.m.", "p.m."}},
                                      kEras[2][2] = {{"ad", "bc"}, {"a.d.", "b.c."}};
    if (!is_c_ && !note_calendar(piece.part)) return fail();
    switch (piece.part) {
      case kMonthName: return read_name(kMonth, kMonthNames);
      case kShortMonthName: return read_name(kMonth, kMonthNames, kShortName);
      case kRomanMonth: return read_name(kMonth, kRomanMonths);
      case kDayName: return read_name(kMondayOne, kDayNames);
      case kShortDayName: return read_name(kMondayOne, kDayNames, kShortName);
      case kMeridiem:
        found_.is_12_hours |= !is_c_;
        return read_name(kMeridiem, kHalves[piece.dotted]);
      case kEra: return read_name(kEra, kEras[piece.dotted]);
      case kZoneName: return TextReader::is_letter(peek()) ? read_zone_name() : read_offset();
      case kOffset: return read_offset();
      case kOffsetHours: return read_offset_sign() && read_number(piece);
      case kYearWithComma: return read_year_with_comma();
      default: return read_number(piece);
    }
  }

  /// False if the pattern mixes ISO weeks with the usual calendar.
  bool note_calendar(Part part) {
    switch (part) {
      case kIsoYear:
      case kIsoWeek:
      case kIsoDayOfYear:
      case kMondayOne: found_.is_iso = true; break;
      case kYear:
      case kYearWithComma:
      case kMonth:
      case kMonthName:
      case kShortMonthName:
      case kRomanMonth:
      case kWeekOfYear:
      case kWeekOfMonth:
      case kDay:
      case kDayOfYear:
      case kSundayOne: found_.is_gregorian = true; break;
      default: break;
    }
    return !found_.is_iso || !found_.is_gregorian;
  }

  /// Up to `most` digits. Gives how many there were.
  int take_digits(int most, int64_t& value) {
    int count = 0;
    for (value = 0; count < most && TextReader::is_digit(peek()); ++count)
      value = std::min<int64_t>(value * 10 + (*at_++ - '0'), int64_t{1} << 40);
    return count;
  }

  /// A number keeps to its width only if the pattern has another right after it.
  bool has_fixed_width(const Piece& piece) const {
    const Piece* next = &piece + 1;
    if (!piece.padded || piece.ordinal || next == pieces_.data() + pieces_.size()) return false;
    return next->part == kText ? TextReader::is_digit(next->text[0]) : next->part >= kOffsetMinutes;
  }

  bool read_number(const Piece& piece) {
    int64_t value = 0;
    if (is_c_) {
      const int count = take_digits(piece.width, value);
      return count > 0 ? keep_number(piece, value, count) : fail();
    }
    const char* const start = at_;
    skip_spaces();
    const bool is_fixed = has_fixed_width(piece), negative = take('-');
    const int signs = negative || take('+');
    const int count = take_digits(is_fixed ? piece.width - signs : INT32_MAX, value);
    if (count == 0 || (is_fixed && count + signs < piece.width)) return fail();
    if (value > kMax<int32_t>) return fail(kOutOfRange);
    return keep_number(piece, negative ? -value : value, static_cast<int>(at_ - start));
  }

  bool keep_number(const Piece& piece, int64_t value, int length) {
    switch (piece.part) {
      case kYear:
      case kIsoYear:
      case kSignedYear:
        found_.year_digits = piece.width;
        if (piece.part == kIsoYear) found_.is_iso = true;
        return set(kYear, piece.width < 4 && length < 4 ? nearest_year(value) : value);
      case kHour12: return found_.is_12_hours = true, set(kHour, value);
      case kSundayZero: return value <= 6 ? set(kMondayOne, (value + 6) % 7 + 1) : fail();
      case kSundayOne: return set(kMondayOne, (value + 5) % 7 + 1);
      case kQuarter: return true;
      case kFraction: return keep_fraction(piece, value, length);
      default: return set(piece.part, value);
    }
  }

  /// The year near 2020 that ends in these digits.
  int64_t nearest_year(int64_t digits) const {
    if (digits < 100) return digits + (digits < (is_c_ ? 69 : 70) ? 2000 : 1900);
    return digits + (digits < 520 ? 2000 : 1000);
  }

  /// Milliseconds and microseconds add up, if a pattern has both.
  bool keep_fraction(const Piece& piece, int64_t value, int length) {
    if (piece.rounds) found_.rounded_to = piece.width;
    const int digits = std::min(length, piece.rounds ? 6 : int{piece.width});
    found_.set(kFraction, found_[kFraction] + value * int64_t(power_of_ten(9 - digits)));
    return true;
  }

  bool read_year_with_comma() {
    int64_t thousands = 0, rest = 0;
    if (take_digits(6, thousands) == 0 || !take(',') || take_digits(3, rest) == 0) return fail();
    return set(kYear, thousands * 1000 + rest);
  }

  /// A minus may have been passed over as a separator.
  bool read_offset_sign() {
    const bool negative = take('-') || (!take('+') && !take(' ') && surplus_ > 0 && at_[-1] == '-');
    found_.set(kOffset, negative ? -1 : 1);
    return true;
  }

  /// Z, +01, +0130 or +01:30.
  bool read_offset() {
    if (take('Z')) return found_.set(kOffset, 1), true;
    if (is_c_ && peek() != '+' && peek() != '-') return fail();
    int64_t hours = 0, minutes = 0;
    if (!read_offset_sign() || take_digits(2, hours) == 0) return fail();
    const bool has_colon = take(':');
    if (take_digits(2, minutes) == 0 && has_colon) return fail();
    return set(kOffsetHours, hours) && set(kOffsetMinutes, minutes);
  }

  bool read_zone_name() {
    const char* const start = at_;
    while (TextReader::is_letter(peek()) || TextReader::is_digit(peek()) ||
           (at_ != end_ && std::string_view("/_+-").find(*at_) != std::string_view::npos)) {
      ++at_;
    }
    found_.zone = Zone::find({start, at_}).get();
    return found_.zone != nullptr || fail(Fault::kUnknownZone);
  }

  const char *at_, *end_;
  std::span<const Piece> pieces_;
  bool is_c_;
  Found& found_;
  Fault fault_ = Fault::kNone;
  bool exact_ = false;
  /// How many more characters have been passed over than the pattern has asked for.
  int surplus_ = 0;
};

/// 1 BC is 0.
int64_t year_of(const Found& found, bool is_c) {
  if (is_c) return found.has(kYear) ? found[kYear] : 1900;
  const int sign = found[kEra] == 2 ? -1 : 1;
  const int64_t century = sign * found[kCentury], year = sign * found[kYear];
  if (year == 0) return century == 0 ? 0 : (century - (century > 0)) * 100 + 1;
  if (century == 0 || found.year_digits > 2) return year + (year < 0);
  const int64_t rest = found[kYear] % 100;
  if (rest == 0) return century * 100 + (century < 0);
  return century > 0 ? (century - 1) * 100 + rest : (century + 1) * 100 - rest + 1;
}

/// Where the text counts days or weeks from the start of a year.
std::optional<int64_t> day_counted(const Found& found, int64_t year) {
  if (!found.has_any(
          {kIsoWeek, kIsoDayOfYear, kJulianDay, kSundayWeek, kMondayWeek, kWeekOfYear, kDayOfYear}))
    return std::nullopt;
  const int64_t day_of_week = found.at_least_first(kMondayOne) - 1;
  if (found[kIsoWeek] != 0)
    return start_of_iso_year(year) + 7 * (found[kIsoWeek] - 1) + day_of_week;
  if (found[kIsoDayOfYear] != 0) return start_of_iso_year(year) + found[kIsoDayOfYear] - 1;
  if (found[kJulianDay] != 0) return found[kJulianDay] + kFirstDay;
  if (found[kMonth] > 1 && found[kDay] > 1) return std::nullopt;
  const int64_t first = days_from_civil(year, 1, 1);
  for (const Part part : {kSundayWeek, kMondayWeek}) {
    if (!found.has(part)) continue;
    const int shift = part == kSundayWeek;
    const int64_t within = found.has(kMondayOne) ? (day_of_week + shift) % 7 : 0;
    return first + (7 - weekday(first + shift)) % 7 + 7 * (found[part] - 1) + within;
  }
  if (found[kWeekOfYear] != 0) return first + 7 * (found[kWeekOfYear] - 1);
  return found[kDayOfYear] != 0 ? std::optional(first + found[kDayOfYear] - 1) : std::nullopt;
}

Fault date_of(const Found& found, bool is_c, int32_t& out) {
  const int64_t year = year_of(found, is_c);
  const auto is_zero = [&](Part part) { return found.has(part) && found[part] == 0; };
  if (is_c && (is_zero(kMonth) || is_zero(kDay) || is_zero(kDayOfYear))) return kOutOfRange;
  const bool counts_days = found[kDayOfYear] != 0 || found[kWeekOfYear] != 0;
  if (!is_c && (counts_days || found[kIsoDayOfYear] != 0) && year == 0 && found[kEra] != 2)
    return kMismatch;
  if (const std::optional<int64_t> days = day_counted(found, year)) {
    const Fault fault = checked_date(*days, out);
    return counts_days && civil_from_days(out).year != year ? kOutOfRange : fault;
  }
  const int64_t day =
      found[kWeekOfMonth] != 0 ? 7 * (found[kWeekOfMonth] - 1) + 1 : found.at_least_first(kDay);
  return MakeDate::apply(year - (year <= 0), found.at_least_first(kMonth), day, out);
}

Fault time_of(const Found& found, bool is_c, int64_t& micros) {
  const auto part_or = [&](Part part, int64_t other) {
    return found[part] != 0 ? found[part] : other;
  };
  const int64_t seconds = found[kSecondOfDay], fraction = (found[kFraction] + 500) / 1000;
  int64_t hour = part_or(kHour, seconds / 3600);
  const int64_t minute = part_or(kMinute, seconds / 60 % 60),
                second = part_or(kSecond, seconds % 60);
  if (found.is_12_hours) {
    if (hour < 1 || hour > 12) return kMismatch;
    if (found.has(kMeridiem) || !is_c) hour %= 12;
  }
  if (found[kMeridiem] == 2 && hour < 12) hour += 12;
  micros = ((hour * 60 + minute) * 60 + second) * kMicrosPerSecond + fraction;
  return fault_if(std::min({hour, minute, second, found[kFraction]}) < 0 || hour > 23 ||
                      minute > 59 || second > 59 || found[kFraction] >= 1000 * kMicrosPerSecond,
                  kOutOfRange);
}

/// True if the text is a valid date and time, laid out exactly so.
bool read_layout(std::string_view text, const FixedLayout& layout, int32_t& days, int64_t& micros) {
  if (text.size() != layout.text.size() || layout.year == FixedLayout::kMissing) return false;
  bool fits = true;
  for (size_t i = 0; i < text.size(); ++i)
    fits &= uint8_t(text[i] - layout.text[i]) <= (layout.text[i] == '0' ? 9 : 0);
  const auto pair_at = [&](size_t place) {
    return (text[place] - '0') * 10 + (text[place + 1] - '0');
  };
  std::array numbers = {1, 1, 0, 0, 0};
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (const size_t place = layout.month_to_second[i]; place != FixedLayout::kMissing)
      numbers[i] = pair_at(place);
  }
  const auto [month, day, hour, minute, second] = numbers;
  const int year = pair_at(layout.year) * 100 + pair_at(layout.year + 2);
  micros = ((hour * 60 + minute) * 60 + second) * kMicrosPerSecond;
  return fits && hour < 24 && minute < 60 && second < 60 &&
         MakeDate::apply(year, month, day, days) == Fault::kNone;
}

struct ReadByPattern {
  static Fault apply(const String& text, const DatePattern* pattern, int32_t& out) {
    Found found;
    int64_t micros = 0;
    return read(text, *pattern, found, out, micros);
  }

  static Fault apply(const String& text, const DatePattern* pattern, int64_t& out) {
    Found found;
    int32_t days = 0;
    int64_t micros = 0, offset = 0;
    if (const Fault fault = read(text, *pattern, found, days, micros); fault != Fault::kNone)
      return fault;
    if (found.has(kOffset) || found.has(kOffsetMinutes)) {
      offset =
          found.at_least_first(kOffset) * (found[kOffsetHours] * 3600 + found[kOffsetMinutes] * 60);
    } else if (const Zone* zone = found.zone ? found.zone : pattern->zone.get()) {
      offset = zone->table().offset_of_local(days * kSecondsPerDay + micros / kMicrosPerSecond);
    }
    const Fault fault =
        join_timestamp(days, micros - offset * kMicrosPerSecond, kMicrosPerSecond, out);
    if (fault != Fault::kNone || found.rounded_to == 6) return fault;
    return RoundSeconds::apply(out, found.rounded_to, kDayOf2000 * kMicrosPerDay, kMicrosPerSecond,
                               out);
  }

 private:
  [[gnu::flatten]] static Fault read(const String& text, const DatePattern& pattern, Found& found,
                                     int32_t& days, int64_t& micros) {
    if (pattern.layout && read_layout(view_of(text), *pattern.layout, days, micros))
      return Fault::kNone;
    const bool is_c = pattern.dialect == DatePattern::Dialect::kC;
    Fault fault = Reader(view_of(text), pattern, found).read();
    if (fault == Fault::kNone) fault = time_of(found, is_c, micros);
    if (fault == Fault::kNone) fault = date_of(found, is_c, days);
    const int64_t hours = found[kOffsetHours], minutes = found[kOffsetMinutes];
    if (fault != Fault::kNone) return fault;
    return fault_if(hours < 0 || hours > 15 || minutes < 0 || minutes > 59,
                    Fault::kInvalidTimeZone);
  }
};

}  // namespace

Loop read_date_loop() { return kLoop<ReadByPattern, int32_t(String, const DatePattern*)>; }
Loop read_timestamp_loop() { return kLoop<ReadByPattern, int64_t(String, const DatePattern*)>; }

}  // namespace swathe
