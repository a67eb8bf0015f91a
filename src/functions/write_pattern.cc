// Writes dates, timestamps and intervals by a pattern.
#include "functions/calendar_names.h"
#include "functions/compose.h"
#include "functions/date_pattern.h"
#include "functions/digits.h"
#include "kernel/date_field.h"

namespace swathe {
namespace {

using enum Part;

/// A value taken apart. An interval's parts may be negative, and its hours may pass 23.
struct Parts {
  CivilDate date;
  int32_t days;  ///< Since 1970.
  int64_t seconds = 0;
  int64_t nanoseconds = 0;
  const Zone* zone = nullptr;
  const Zone::Period* period = nullptr;
  bool is_interval = false;

  int32_t offset() const { return period ? period->offset : 0; }

  /// From 1.
  int64_t day_of_year() const {
    if (is_interval) return (int64_t{date.year} * 12 + date.month) * 30 + date.day;
    return swathe::day_of_year(date);
  }

  /// 1 BC is 0.
  int32_t iso_year() const {
    const int32_t year = iso_field(DateField::kIsoYear, days);
    return year + (year < 0);
  }

  int64_t shown_year(int32_t year) const { return is_interval || year > 0 ? year : 1 - year; }
};

class Writer {
 public:
  Writer(const Parts& parts, DatePattern::Dialect dialect, char* out)
      : x_(parts), is_c_(dialect == DatePattern::Dialect::kC), out_(out) {}

  char* write(std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) {
      if (piece.part == kText && piece.text.size() == 1) {
        *out_++ = piece.text[0];
      } else if (piece.part >= kOffsetMinutes) {
        write_number(piece);
      } else {
        write_other(piece);
      }
    }
    return out_;
  }

 private:
  int64_t number_of(const Piece& piece) const {
    const auto& [year, month, day] = x_.date;
    switch (piece.part) {
      case kOffsetMinutes: return std::abs(x_.offset()) / 60 % 60;
      case kCentury: return x_.is_interval ? year / 100 : period_of(year, 100);
      case kYear: return last_digits(is_c_ ? std::abs(year) : x_.shown_year(year), piece.width);
      case kYearWithComma: return x_.shown_year(year);
      case kSignedYear: return year;
      case kIsoYear:
        return is_c_ ? x_.iso_year() : last_digits(x_.shown_year(x_.iso_year()), piece.width);
      case kQuarter: return (month - 1) / 3 + 1;
      case kMonth: return month;
      case kWeekOfYear: return (x_.day_of_year() - 1) / 7 + 1;
      case kWeekOfMonth: return (int64_t{day} - 1) / 7 + 1;
      case kIsoWeek: return iso_field(DateField::kWeek, x_.days);
      case kSundayWeek: return (x_.day_of_year() + 6 - weekday(x_.days + int64_t{1})) / 7;
      case kMondayWeek: return (x_.day_of_year() + 6 - weekday(x_.days)) / 7;
      case kDay: return day;
      case kDayOfYear: return x_.day_of_year();
      case kIsoDayOfYear: return x_.days - start_of_iso_year(x_.iso_year()) + 1;
      case kSundayZero: return weekday(x_.days + int64_t{1});
      case kSundayOne: return weekday(x_.days + int64_t{1}) + 1;
      case kMondayOne: return weekday(x_.days) + 1;
      case kJulianDay: return int64_t{x_.days} - kFirstDay;
      case kHour: return x_.seconds / 3600;
      case kHour12: return x_.seconds / 3600 % 12 == 0 ? 12 : x_.seconds / 3600 % 12;
      case kMinute: return x_.seconds / 60 % 60;
      case kSecond: return x_.seconds % 60;
      case kSecondOfDay: return x_.seconds;
      default: return x_.nanoseconds / int64_t(power_of_ten(9 - piece.width));
    }
  }

  static int64_t last_digits(int64_t year, int count) {
    return count == 4 ? year : count == 2 ? year % 100 : year % (count == 3 ? 1000 : 10);
  }

  void write_number(const Piece& piece) {
    const int64_t number = number_of(piece);
    if (number >= 0 && piece.padded && piece.part >= kMonth && piece.part != kSecondOfDay) {
      out_ = write_digits(out_, number, piece.width);
    } else if (piece.part == kYearWithComma) {
      write_signed(number / 1000, 1), *out_++ = ',';
      write_signed(number % 1000, 3 - (number % 1000 < 0));
    } else if (piece.part == kQuarter && x_.date.month == 0) {
      return;
    } else {
      write_signed(number, width_of(piece, number));
    }
    if (piece.ordinal && piece.part != kOffsetMinutes) write_ordinal(number, *piece.ordinal);
  }

  /// In digits. For some parts, a sign takes the place of one.
  int width_of(const Piece& piece, int64_t number) const {
    const Part part = piece.part;
    if (part == kSecondOfDay || (!piece.padded && part != kFraction && part != kOffsetMinutes))
      return 1;
    if (number >= 0) return piece.width;
    if (part == kSignedYear) return 1;
    return piece.width - (part == kDay || part == kDayOfYear ||
                          (part == kIsoYear && x_.date.year >= 0) || part == kWeekOfYear ||
                          part == kFraction);
  }

  void write_signed(int64_t number, int width) {
    if (number < 0) *out_++ = '-';
    out_ = write_digits(out_, std::abs(number), width);
  }

  void write_ordinal(int64_t number, Letters letters) {
    const int64_t last = std::abs(number) % 100 / 10 == 1 ? 0 : std::abs(number) % 10;
    write_word(last == 1 ? "ST" : last == 2 ? "ND" : last == 3 ? "RD" : "TH", letters);
  }

  void write_other(const Piece& piece) {
    constexpr size_t kLongestName = 9, kLongestRoman = 4;
    const auto write_name = [&](std::string_view name, bool is_short, size_t width) {
      write_word(is_short ? name.substr(0, kShortName) : name, piece.letters);
      if (piece.padded && !is_short) out_ = std::fill_n(out_, width - name.size(), ' ');
    };
    const auto write_pair = [&](std::string_view plain, std::string_view dotted) {
      write_word(piece.dotted ? dotted : plain, piece.letters);
    };
    const auto& [year, month, day] = x_.date;
    switch (piece.part) {
      case kText: return write_word(piece.text, Letters::kCapitalized);
      case kMonthName:
      case kShortMonthName:
        return write_name(kMonthNames[month - 1], piece.part == kShortMonthName, kLongestName);
      case kDayName:
      case kShortDayName:
        return write_name(kDayNames[weekday(x_.days)], piece.part == kShortDayName, kLongestName);
      case kRomanMonth:
        // An interval's negative months count back from December.
        if (month == 0 && year == 0) return;
        return write_name(kRomanMonths[month > 0   ? month - 1
                                       : month < 0 ? 12 + month
                                       : year > 0  ? 11
                                                   : 0],
                          false, kLongestRoman);
      case kMeridiem:
        return x_.seconds / 3600 % 24 < 12 ? write_pair("AM", "A.M.") : write_pair("PM", "P.M.");
      case kEra: return year > 0 ? write_pair("AD", "A.D.") : write_pair("BC", "B.C.");
      case kZoneName:
        if (!x_.zone) return;
        return write_word(is_c_ ? x_.zone->name() : x_.period->abbreviation, piece.letters);
      case kOffset:
      case kOffsetHours: return write_offset(piece);
      default: return;
    }
  }

  void write_offset(const Piece& piece) {
    if (is_c_) return write_word(format_offset(x_.offset()), Letters::kCapitalized);
    const int32_t minutes = std::abs(x_.offset()) / 60;
    *out_++ = x_.offset() < 0 ? '-' : '+';
    out_ = write_digits(out_, minutes / 60, piece.padded || piece.part == kOffsetHours ? 2 : 1);
    if (piece.part == kOffsetHours || x_.offset() % 3600 == 0) return;
    *out_++ = ':';
    out_ = write_digits(out_, minutes % 60, 2);
  }

  /// Capitalized leaves it as it is.
  void write_word(std::string_view word, Letters letters) {
    for (char c : word) {
      if (letters == Letters::kUpper && c >= 'a' && c <= 'z') c -= 'a' - 'A';
      if (letters == Letters::kLower && c >= 'A' && c <= 'Z') c += 'a' - 'A';
      *out_++ = c;
    }
  }

  const Parts& x_;
  bool is_c_;
  char* out_;
};

/// For a year of four digits.
char* fill_layout(const Parts& x, const FixedLayout& layout, char* text) {
  const auto seconds = static_cast<uint32_t>(x.seconds);
  const uint32_t pairs[] = {uint32_t(x.date.month), uint32_t(x.date.day), seconds / 3600,
                            seconds / 60 % 60, seconds % 60};
  char* const end = std::ranges::copy(layout.text, text).out;
  if (layout.year != FixedLayout::kMissing) write_digits(text + layout.year, x.date.year, 4);
  for (size_t i = 0; i < std::size(pairs); ++i) {
    if (const size_t place = layout.month_to_second[i]; place != FixedLayout::kMissing)
      write_digits(text + place, pairs[i], 2);
  }
  return end;
}

/// Inlining everything keeps the writer in registers, where the bytes that it stores cannot alias
/// it.
[[gnu::flatten]] String write_parts(const Parts& parts, const DatePattern& pattern,
                                    TextArena& arena) {
  char usual[1024];
  std::unique_ptr<char[]> larger;
  if (pattern.longest > sizeof usual)
    larger = std::make_unique_for_overwrite<char[]>(pattern.longest);
  char* const text = larger ? larger.get() : usual;
  const bool fits_layout =
      pattern.layout && !parts.is_interval && parts.date.year >= 1 && parts.date.year <= 9999;
  return arena.copy({text, fits_layout
                               ? fill_layout(parts, *pattern.layout, text)
                               : Writer(parts, pattern.dialect, text).write(pattern.pieces)});
}

struct WriteByPattern {
  static void apply(int32_t days, const DatePattern* pattern, String& out, TextArena& arena) {
    out = is_infinite_date(days) ? infinity(days)
                                 : write_parts({civil_from_days(days), days}, *pattern, arena);
  }

  static void apply(int64_t x, int64_t per_second, const DatePattern* pattern, String& out,
                    TextArena& arena) {
    out = infinity(x);
    if (is_infinite_timestamp(x, per_second)) return;
    Parts parts{.zone = pattern->zone.get()};
    if (const Zone* zone = parts.zone)
      parts.period = &zone->periods()[zone->table().period_at(whole_seconds(x, per_second))];
    const DayAndTime at = split_at_offset(x, parts.offset(), per_second);
    parts.date = civil_from_days(at.days), parts.days = at.days;
    parts.seconds = whole_seconds(at.ticks, per_second);
    parts.nanoseconds =
        (at.ticks - parts.seconds * per_second) * (per_second == kMicrosPerSecond ? 1000 : 1);
    out = write_parts(parts, *pattern, arena);
  }

  static void apply(const Interval& x, const DatePattern* pattern, String& out, TextArena& arena) {
    const int64_t days = day_of_month_number(x.months - int64_t{1}, 1) + x.days - 1;
    out = write_parts({.date = {x.months / 12, x.months % 12, x.days},
                       .days = static_cast<int32_t>(days),
                       .seconds = x.micros / kMicrosPerSecond,
                       .nanoseconds = x.micros % kMicrosPerSecond * 1000,
                       .is_interval = true},
                      *pattern, arena);
  }

 private:
  static String infinity(int64_t sign) {
    return sign < 0 ? String("-infinity", 9) : String("infinity", 8);
  }
};

}  // namespace

Loop write_date_loop() { return kLoop<WriteByPattern, String(int32_t, const DatePattern*)>; }
Loop write_timestamp_loop() {
  return kLoop<WriteByPattern, String(int64_t, int64_t, const DatePattern*)>;
}
Loop write_interval_loop() { return kLoop<WriteByPattern, String(Interval, const DatePattern*)>; }

}  // namespace swathe
