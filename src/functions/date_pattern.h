// Patterns that say how dates, times and intervals are written: PostgreSQL's `YYYY-MM-DD` and C's
// `%Y-%m-%d`. Both compile to the same pieces, which one writer and one reader go through.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time_zone.h"
#include "functions/loop.h"

namespace swathe {

enum class Part : uint8_t {
  kText,
  kExactMode,
  // Words.
  kMonthName,
  kShortMonthName,
  kRomanMonth,
  kDayName,
  kShortDayName,
  kMeridiem,
  kEra,
  kZoneName,
  // Numbers with signs.
  kOffset,
  kOffsetHours,
  // Plain numbers.
  kOffsetMinutes,
  kCentury,
  kYear,
  kYearWithComma,
  kSignedYear,  ///< 1 BC is 0.
  kIsoYear,
  kQuarter,
  kMonth,
  kWeekOfYear,  ///< The first starts on January 1.
  kWeekOfMonth,
  kIsoWeek,
  kSundayWeek,  ///< Week 1 starts on the first Sunday.
  kMondayWeek,
  kDay,
  kDayOfYear,
  kIsoDayOfYear,
  kSundayZero,  ///< Days of the week, by how they are counted.
  kSundayOne,
  kMondayOne,
  kJulianDay,
  kHour,
  kHour12,
  kMinute,
  kSecond,
  kSecondOfDay,
  kFraction,
};

enum class Letters : uint8_t { kUpper, kLower, kCapitalized };

struct Piece {
  Part part;
  /// The usual number of digits. A year with fewer than four loses its first ones.
  uint8_t width = 0;
  Letters letters = Letters::kCapitalized;
  /// With zeros or spaces, to the usual width.
  bool padded = true;
  /// As in A.M.
  bool dotted = false;
  /// A timestamp that is read with this fraction is rounded to its width.
  bool rounds = false;
  /// Text that stood in quotes.
  bool quoted = false;
  /// Set if a suffix follows the number, as in 21st.
  std::optional<Letters> ordinal;
  /// One character.
  std::string text;
};

inline constexpr std::string_view kRomanMonths[] = {"I",   "II",   "III", "IV", "V",  "VI",
                                                    "VII", "VIII", "IX",  "X",  "XI", "XII"};

/// Where the numbers stand in a pattern such as `YYYY-MM-DD HH24:MI`, whose text always has the
/// same length. Most patterns are of this kind, and need no walk through their pieces.
struct FixedLayout {
  static constexpr size_t kMissing = SIZE_MAX;

  /// With zeros for digits.
  std::string text;
  /// The year has four digits, and the others two.
  size_t year = kMissing;
  std::array<size_t, 5> month_to_second = {kMissing, kMissing, kMissing, kMissing, kMissing};
};

struct DatePattern {
  enum class Dialect : uint8_t { kPostgres, kC };

  /// Nothing if it is malformed.
  static std::optional<DatePattern> compile(std::string_view text, Dialect dialect);

  bool has(Part part) const { return std::ranges::count(pieces, part, &Piece::part) > 0; }
  bool suits_intervals() const;

  Dialect dialect;
  std::vector<Piece> pieces;
  std::optional<FixedLayout> layout;
  /// The zone of what is written, or of what is read and names none. Null for local time.
  ZonePtr zone;
  /// The most bytes that writing can take.
  size_t longest = 0;
};

// In write_pattern.cc.

Loop write_date_loop();       ///< Takes a date and a pattern.
Loop write_timestamp_loop();  ///< Takes a timestamp, its ticks a second and a pattern.
Loop write_interval_loop();   ///< Takes an interval and a pattern.

// In read_pattern.cc. Both take text and a pattern.

Loop read_date_loop();
Loop read_timestamp_loop();

}  // namespace swathe
