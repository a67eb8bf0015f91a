// Reads dates, times and timestamps from text.
//
// A date starts with its year or names its month, since 03/04/2025 means two different days.
#include "base/names.h"
#include "functions/text_form.h"
#include "functions/text_reader.h"
#include "kernel/datetime.h"

namespace swathe {
namespace {

/// From 1 to 12, or 0.
int month_named(std::string_view word) {
  static constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                                 "may",       "june",     "july",     "august",
                                                 "september", "october",  "november", "december"};
  const std::string folded = fold_case(word);
  for (int i = 0; i < 12; ++i) {
    if (folded == kMonths[i] || folded == kMonths[i].substr(0, 3)) return i + 1;
  }
  return folded == "sept" ? 9 : 0;
}

/// The parts of a date and time as they were written, not yet checked against the calendar.
class Written {
 public:
  Written(std::string_view text, int64_t per_second) : reader_(text), per_second_(per_second) {}

  /// A date, which a time may follow.
  bool read_timestamp() {
    if (same_name(reader_.rest(), "epoch")) return true;
    if (!read_date()) return false;
    const bool needs_time = reader_.take("Tt");
    reader_.take(",");
    reader_.skip_spaces();
    if ((needs_time || TextReader::is_digit(reader_.peek())) && !read_clock()) return false;
    return read_suffixes();
  }

  bool read_time() { return read_clock() && read_suffixes(); }

  Fault date(int32_t& days) const {
    int64_t unused;
    if (time(unused) != Fault::kNone) return Fault::kDatetimeOverflow;
    return MakeDate::apply(before_christ_ ? -year_ : year_, month_, day_, days);
  }

  Fault time(int64_t& ticks) const {
    if (hour_ > 24 || minute_ > 59 || second_ > 60 || !in_range_) return Fault::kDatetimeOverflow;
    ticks = (hour_ * 3600 + minute_ * 60 + second_) * per_second_ + fraction_;
    return fault_if(ticks > kSecondsPerDay * per_second_, Fault::kDatetimeOverflow);
  }

  /// Seconds east of UTC.
  int64_t offset() const { return offset_; }

 private:
  bool read_number(int64_t& out) {
    const std::string_view digits = reader_.take_digits();
    out = TextReader::value_of(digits);
    return !digits.empty();
  }

  bool read_separator() {
    const bool found = reader_.take("-/., ");
    reader_.skip_spaces();
    return found;
  }

  bool read_month_name() { return (month_ = month_named(reader_.take_word())) != 0; }

  bool read_year() {
    const std::string_view digits = reader_.take_digits();
    year_ = TextReader::value_of(digits);
    return digits.size() >= 3;
  }

  bool read_date() {
    if (TextReader::is_letter(reader_.peek())) {
      return read_month_name() && read_separator() && read_number(day_) && read_separator() &&
             read_year();
    }
    const std::string_view digits = reader_.take_digits();
    const int64_t first = TextReader::value_of(digits);
    if (digits.size() == 8) {
      year_ = first / 10'000, month_ = first / 100 % 100, day_ = first % 100;
      return true;
    }
    if (digits.empty() || !read_separator()) return false;
    if (digits.size() <= 2) {
      day_ = first;
      return read_month_name() && read_separator() && read_year();
    }
    year_ = first;
    return (read_number(month_) || read_month_name()) && read_separator() && read_number(day_);
  }

  bool read_clock() {
    if (!read_number(hour_) || !reader_.take(":") || !read_number(minute_)) return false;
    if (!reader_.take(":")) return true;
    if (!read_number(second_)) return false;
    if (reader_.take(".")) {
      const std::string_view digits = reader_.take_digits().substr(0, 15);
      const double fraction =
          double(TextReader::value_of(digits)) / double(power_of_ten(int(digits.size())));
      fraction_ = static_cast<int64_t>(__builtin_rint(fraction * double(per_second_)));
    }
    return true;
  }

  bool read_offset() {
    const int sign = reader_.take_minus() ? -1 : 1;
    const std::string_view digits = reader_.take_digits();
    int64_t hours = TextReader::value_of(digits), minutes = 0, seconds = 0;
    if (digits.size() > 2) minutes = hours % 100, hours /= 100;
    if (digits.empty() || (reader_.take(":") && !read_number(minutes)) ||
        (reader_.take(":") && !read_number(seconds)))
      return false;
    in_range_ = in_range_ && hours <= 15 && minutes <= 59 && seconds <= 59;
    if (in_range_) offset_ = sign * (hours * 3600 + minutes * 60 + seconds);
    return true;
  }

  /// AM or PM, then a zone, then AD or BC; each may be missing.
  bool read_suffixes() {
    if (const int half = take_word_among({"am", "pm"}); half >= 0) {
      in_range_ = hour_ <= 12;
      hour_ = hour_ % 12 + 12 * half;
    }
    if (take_word_among({"z", "utc", "gmt"}) < 0 &&
        (reader_.peek() == '+' || reader_.peek() == '-') && !read_offset())
      return false;
    before_christ_ = take_word_among({"ad", "bc"}) == 1;
    return reader_.done();
  }

  /// Which of the words came next, or -1.
  int take_word_among(std::initializer_list<std::string_view> words) {
    reader_.skip_spaces();
    if (reader_.done()) return -1;
    TextReader ahead = reader_;
    const auto* found = std::ranges::find(words, fold_case(ahead.take_word()));
    if (found == words.end()) return -1;
    reader_ = ahead;
    return static_cast<int>(found - words.begin());
  }

  TextReader reader_;
  int64_t per_second_;
  int64_t year_ = 1970, month_ = 1, day_ = 1;
  int64_t hour_ = 0, minute_ = 0, second_ = 0, fraction_ = 0;
  int64_t offset_ = 0;
  bool before_christ_ = false;
  bool in_range_ = true;
};

}  // namespace

Fault parse_date(std::string_view text, int32_t& out) {
  Written written(text, kMicrosPerSecond);
  return written.read_timestamp() ? written.date(out) : Fault::kInvalidDatetime;
}

Fault parse_time(std::string_view text, int64_t per_second, int64_t& out) {
  if (Written written(text, per_second); written.read_time()) return written.time(out);
  Written written(text, per_second);
  return text.find(':') != text.npos && written.read_timestamp() ? written.time(out)
                                                                 : Fault::kInvalidDatetime;
}

Fault parse_timestamp(std::string_view text, int64_t per_second, bool zoned, int64_t& out) {
  Written written(text, per_second);
  if (!written.read_timestamp()) return Fault::kInvalidDatetime;
  int32_t days = 0;
  int64_t ticks = 0;
  if (written.date(days) != Fault::kNone || written.time(ticks) != Fault::kNone)
    return Fault::kDatetimeOverflow;
  return join_timestamp(days, ticks - (zoned ? written.offset() * per_second : 0), per_second, out);
}

}  // namespace swathe
