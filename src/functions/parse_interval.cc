// Reads intervals from text: `1 year -2.5 days 03:04:05 ago`, `1-2`, or ISO 8601's `P1Y2MT3H`.
#include <cmath>

#include "base/names.h"
#include "functions/text_form.h"
#include "functions/text_reader.h"

namespace swathe {
namespace {

using enum DateField;

struct Amount {
  int sign = 1;
  int64_t whole = 0;
  double fraction = 0;
};

std::optional<Amount> read_amount(TextReader& reader) {
  const int sign = reader.take_minus() ? -1 : 1;
  reader.skip_spaces();
  const std::string_view whole = reader.take_digits(),
                         fraction = reader.take(".") ? reader.take_digits().substr(0, 15) : "";
  if (whole.empty() && fraction.empty()) return std::nullopt;
  return Amount{
      sign, TextReader::value_of(whole),
      double(TextReader::value_of(fraction)) / double(power_of_ten(int(fraction.size())))};
}

/// Adds up the parts in integers that cannot overflow.
class IntervalSum {
 public:
  /// False if the field is not a unit, or has been given before.
  bool add(const Amount& amount, DateField unit) {
    if (unit > kMicrosecond || has(unit)) return false;
    seen_ |= 1 << int(unit);
    static constexpr int64_t kLengths[] = {12'000, 1200,          120,        12,        3,    1, 7,
                                           1,      3'600'000'000, 60'000'000, 1'000'000, 1000, 1};
    const int64_t length = amount.sign * kLengths[int(unit)];
    const double fraction = amount.fraction * double(length);
    in_range_ = in_range_ && amount.whole < int64_t{1'000'000'000'000'000'000};
    if (unit < kMonth) {
      years_in_months_ += Int128{amount.whole} * length;
    } else {
      (unit == kMonth ? months_ : unit <= kDay ? days_ : micros_) += Int128{amount.whole} * length;
    }
    if (unit < kMonth) {
      months_ += std::llrint(fraction);
    } else if (unit <= kDay) {
      const double days = unit == kMonth ? fraction * 30 : fraction;
      days_ += int64_t(days);
      micros_ += std::llrint((days - std::trunc(days)) * kMicrosPerDay);
    } else {
      micros_ += std::llrint(fraction);
    }
    return true;
  }

  /// The rest of `hours:minutes[:seconds]` or `minutes:seconds.fraction`, after the first colon.
  bool add_clock(const Amount& first, TextReader& reader, bool prefers_minutes) {
    // A clock stands for all the short units.
    if (!add({}, kMillisecond) || !add({}, kMicrosecond)) return false;
    const std::optional<Amount> second = read_subordinate(first, reader, 60);
    if (!second) return false;
    if (second->fraction != 0 || (prefers_minutes && reader.peek() != ':')) {
      in_range_ = in_range_ && first.whole < 60;
      return add(first, kMinute) && add(*second, kSecond);
    }
    const std::optional<Amount> third =
        reader.take(":") ? read_subordinate(first, reader, 61) : Amount{};
    return third && add(first, kHour) && add(*second, kMinute) && add(*third, kSecond);
  }

  /// The rest of `years-months`, after the hyphen.
  bool add_years_and_months(const Amount& years, TextReader& reader) {
    const std::optional<Amount> months = read_subordinate(years, reader, 12);
    return months && add(years, kYear) && add(*months, kMonth);
  }

  /// Lets a unit be given again, as ISO 8601 text may.
  void forget(DateField unit) { seen_ &= ~(1u << int(unit)); }
  bool has(DateField unit) const { return seen_ >> int(unit) & 1; }
  void negate() { sign_ = -1; }

  Fault finish(Interval& out) const {
    if (seen_ == 0) return Fault::kInvalidDatetime;
    const auto fits = [&](Int128 x) { return sign_ * x == int32_t(sign_ * x); };
    const Int128 months = years_in_months_ + months_;
    out = {int32_t(sign_ * months), int32_t(sign_ * days_), int64_t(sign_ * micros_)};
    if (!in_range_ || !fits(years_in_months_ / 12) || !fits(months_) || !fits(days_) ||
        out.micros != sign_ * micros_) {
      return Fault::kIntervalOverflow;
    }
    return fault_if(!fits(months), Fault::kDatetimeOverflow);
  }

 private:
  /// A part that takes its sign from the leading one, and stays below `limit`.
  std::optional<Amount> read_subordinate(const Amount& leading, TextReader& reader, int limit) {
    if (leading.fraction != 0 || !TextReader::is_digit(reader.peek())) return std::nullopt;
    Amount amount = *read_amount(reader);
    amount.sign = leading.sign;
    in_range_ = in_range_ && amount.whole < limit;
    return amount;
  }

  int sign_ = 1;
  Int128 years_in_months_ = 0, months_ = 0, days_ = 0, micros_ = 0;
  uint32_t seen_ = 0;
  bool in_range_ = true;
};

/// The date or the time of ISO 8601: `1Y2M3D`, `0001-02-03` or `00010203`, and the same for
/// `4H5M6S`.
bool read_iso_half(TextReader& reader, IntervalSum& sum, bool is_time) {
  constexpr DateField kUnits[] = {kYear, kMonth, kDay, kWeek, kHour, kMinute, kSecond};
  const std::string_view letters = is_time ? "HMS" : "YMDW";
  bool lettered = false;
  for (size_t place = 0; !reader.done() && (is_time || reader.peek() != 'T'); ++place) {
    if (place > 0 && !lettered && (place > 2 || !reader.take(is_time ? ":" : "-"))) return false;
    const std::string_view start = reader.rest();
    const std::optional<Amount> amount = read_amount(reader);
    const size_t letter = letters.find(reader.peek());
    if (place == 0) lettered = letter != letters.npos;
    if (!amount || (lettered && !reader.take(letters))) return false;
    const DateField* unit = &kUnits[(lettered ? letter : place) + (is_time ? 4 : 0)];
    const size_t length = start.size() - reader.rest().size();
    if (!lettered && place == 0 && amount->fraction == 0 && length == (is_time ? 6 : 8) &&
        (reader.done() || reader.peek() == 'T')) {
      const auto part = [&](int64_t whole) { return Amount{amount->sign, whole}; };
      return sum.add(part(amount->whole / 10'000), unit[0]) &&
             sum.add(part(amount->whole / 100 % 100), unit[1]) &&
             sum.add(part(amount->whole % 100), unit[2]);
    }
    sum.forget(*unit);
    sum.add(*amount, *unit);
  }
  return true;
}

bool read_iso(TextReader& reader, IntervalSum& sum) {
  return read_iso_half(reader, sum, false) &&
         (!reader.take("T") || read_iso_half(reader, sum, true));
}

/// Numbers with units, in a type whose fields go from `first` to `last`.
class PartReader {
 public:
  PartReader(TextReader& reader, IntervalSum& sum, DateField first, DateField last)
      : reader_(reader), sum_(sum), first_(first), last_(last) {}

  bool read_all() {
    reader_.take("@");
    for (reader_.skip_spaces(); !reader_.done(); reader_.skip_spaces()) {
      if (same_name(reader_.rest(), "ago")) {
        sum_.negate();
        return true;
      }
      if (!read_part()) return false;
      reader_.take(",");
    }
    return true;
  }

 private:
  bool read_part() {
    const std::optional<Amount> amount = read_amount(reader_);
    if (!amount) return false;
    if (reader_.take(":"))
      return sum_.add_clock(*amount, reader_, first_ == kMinute && last_ == kSecond);
    if (reader_.take("-")) return sum_.add_years_and_months(*amount, reader_);
    reader_.skip_spaces();
    const std::string_view word = reader_.take_word();
    if (word.empty()) return add_bare(*amount);
    const std::optional<DateField> unit = parse_date_field(word);
    return unit && sum_.add(*amount, *unit);
  }

  /// A number without a unit counts the last field at the end, and days before hours.
  bool add_bare(const Amount& amount) {
    if (reader_.done()) return sum_.add(amount, last_);
    return !sum_.has(kHour) && sum_.add(amount, kDay) && read_part() && sum_.has(kHour);
  }

  TextReader& reader_;
  IntervalSum& sum_;
  DateField first_, last_;
};

}  // namespace

Fault parse_interval_fields(std::string_view text, DateField first, DateField last, Interval& out) {
  TextReader reader(text);
  IntervalSum sum;
  const bool understood =
      reader.take("P") ? read_iso(reader, sum) : PartReader(reader, sum, first, last).read_all();
  return understood ? sum.finish(out) : Fault::kInvalidDatetime;
}

Fault parse_interval(std::string_view text, Interval& out) {
  return parse_interval_fields(text, kYear, kSecond, out);
}

std::optional<DateField> parse_date_field(std::string_view name) {
  // In the order of DateField, with a space on each side of every spelling.
  static constexpr std::string_view kSpellings[] = {
      " millennium millennia millenniums mil mils ",
      " century centuries cent c ",
      " decade decades dec decs ",
      " year years yr yrs y ",
      " quarter quarters qtr ",
      " month months mon mons ",
      " week weeks w weekofyear ",
      " day days d dayofmonth ",
      " hour hours hr hrs h ",
      " minute minutes min mins m ",
      " second seconds sec secs s ",
      " millisecond milliseconds msec msecs msecond mseconds millisecon ms ",
      " microsecond microseconds usec usecs usecond useconds microsecon us ",
      " dow dayofweek weekday ",
      " isodow ",
      " doy dayofyear ",
      " isoyear ",
      " epoch ",
      " julian j jd ",
      " timezone ",
      " timezone_hour ",
      " timezone_minute "};
  if (name.find(' ') != name.npos) return std::nullopt;
  const std::string wanted = ' ' + fold_case(name) + ' ';
  for (size_t i = 0; i < std::size(kSpellings); ++i) {
    if (kSpellings[i].find(wanted) != name.npos) return static_cast<DateField>(i);
  }
  return std::nullopt;
}

}  // namespace swathe
