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
    if (unit > kMicrosecond || (seen_ >> int(unit) & 1)) return false;
    seen_ |= 1 << int(unit);
    static constexpr int64_t kLengths[] = {12'000, 1200,          120,        12,        3,    1, 7,
                                           1,      3'600'000'000, 60'000'000, 1'000'000, 1000, 1};
    const int64_t length = amount.sign * kLengths[int(unit)];
    const double fraction = amount.fraction * double(length);
    in_range_ = in_range_ && amount.whole < int64_t{1'000'000'000'000'000'000};
    (unit <= kMonth ? months_ : unit <= kDay ? days_ : micros_) += Int128{amount.whole} * length;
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
  bool add_clock(const Amount& first, TextReader& reader) {
    const std::optional<Amount> second = read_subordinate(first, reader, 60);
    if (!second) return false;
    if (second->fraction != 0) return add(first, kMinute) && add(*second, kSecond);
    const std::optional<Amount> third =
        reader.take(":") ? read_subordinate(first, reader, 61) : Amount{};
    return third && add(first, kHour) && add(*second, kMinute) && add(*third, kSecond);
  }

  /// The rest of `years-months`, after the hyphen.
  bool add_years_and_months(const Amount& years, TextReader& reader) {
    const std::optional<Amount> months = read_subordinate(years, reader, 12);
    return months && add(years, kYear) && add(*months, kMonth);
  }

  void negate() { months_ = -months_, days_ = -days_, micros_ = -micros_; }

  Fault finish(Interval& out) const {
    if (seen_ == 0) return Fault::kInvalidDatetime;
    out = {int32_t(months_), int32_t(days_), int64_t(micros_)};
    return fault_if(
        !in_range_ || out.months != months_ || out.days != days_ || out.micros != micros_,
        Fault::kDatetimeOverflow);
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

  Int128 months_ = 0, days_ = 0, micros_ = 0;
  uint32_t seen_ = 0;
  bool in_range_ = true;
};

bool read_iso(TextReader& reader, IntervalSum& sum) {
  for (bool in_time = false; !reader.done();) {
    in_time = reader.take("T") || in_time;
    const std::optional<Amount> amount = read_amount(reader);
    const std::string_view letters = in_time ? "HMS" : "YMWD";
    const size_t unit = letters.find(reader.peek());
    constexpr DateField kUnits[] = {kYear, kMonth, kWeek, kDay, kHour, kMinute, kSecond};
    if (!amount || !reader.take(letters) || !sum.add(*amount, kUnits[unit + (in_time ? 4 : 0)]))
      return false;
  }
  return true;
}

bool read_part(TextReader& reader, IntervalSum& sum) {
  const std::optional<Amount> amount = read_amount(reader);
  if (!amount) return false;
  if (reader.take(":")) return sum.add_clock(*amount, reader);
  if (reader.take("-")) return sum.add_years_and_months(*amount, reader);
  reader.skip_spaces();
  const std::string_view word = reader.take_word();
  // A bare number counts seconds at the end, and days before a time.
  if (word.empty())
    return reader.done() ? sum.add(*amount, kSecond)
                         : reader.rest().find(':') != word.npos && sum.add(*amount, kDay);
  const std::optional<DateField> unit = parse_date_field(word);
  return unit && sum.add(*amount, *unit);
}

bool read_parts(TextReader& reader, IntervalSum& sum) {
  reader.take("@");
  for (reader.skip_spaces(); !reader.done(); reader.skip_spaces()) {
    if (same_name(reader.rest(), "ago")) {
      sum.negate();
      return true;
    }
    if (!read_part(reader, sum)) return false;
    reader.take(",");
  }
  return true;
}

}  // namespace

Fault parse_interval(std::string_view text, Interval& out) {
  TextReader reader(text);
  IntervalSum sum;
  return (reader.take("P") ? read_iso(reader, sum) : read_parts(reader, sum))
             ? sum.finish(out)
             : Fault::kInvalidDatetime;
}

std::optional<DateField> parse_date_field(std::string_view name) {
  // In the order of DateField, with a space on each side of every spelling.
  static constexpr std::string_view kSpellings[] = {" millennium millennia millenniums mil mils ",
                                                    " century centuries cent c ",
                                                    " decade decades dec decs ",
                                                    " year years yr yrs y ",
                                                    " quarter quarters qtr ",
                                                    " month months mon mons ",
                                                    " week weeks w ",
                                                    " day days d ",
                                                    " hour hours hr hrs h ",
                                                    " minute minutes min mins m ",
                                                    " second seconds sec secs s ",
                                                    " millisecond milliseconds msec msecs ms ",
                                                    " microsecond microseconds usec usecs us ",
                                                    " dow ",
                                                    " isodow ",
                                                    " doy ",
                                                    " isoyear ",
                                                    " epoch "};
  if (name.find(' ') != name.npos) return std::nullopt;
  const std::string wanted = ' ' + fold_case(name) + ' ';
  for (size_t i = 0; i < std::size(kSpellings); ++i) {
    if (kSpellings[i].find(wanted) != name.npos) return static_cast<DateField>(i);
  }
  return std::nullopt;
}

}  // namespace swathe
