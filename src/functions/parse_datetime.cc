// Reads dates, times and timestamps from text.
//
// The text is a run of items in almost any order: the parts of a date, a time, a zone, and words.
// A date that could be two different days, as 03/04/2025 could, is an error.
#include <array>
#include <utility>

#include "base/session_clock.h"
#include "base/time_zone.h"
#include "functions/calendar_names.h"
#include "functions/text_form.h"
#include "functions/text_reader.h"
#include "kernel/date_construction.h"
#include "kernel/datetime.h"

namespace swathe {
namespace {

constexpr Fault kFine = Fault::kNone, kMalformed = Fault::kInvalidDatetime;

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view each) { return same_name(word, each); });
}

bool read_number(TextReader& reader, int64_t& out) {
  const std::string_view digits = reader.take_digits();
  out = TextReader::value_of(digits);
  return !digits.empty();
}

Fault read_offset(TextReader& reader, int32_t& out) {
  const int sign = reader.take_minus() ? -1 : 1;
  reader.skip_spaces();
  const std::string_view digits = reader.take_digits();
  int64_t hours = TextReader::value_of(digits), minutes = 0, seconds = 0;
  if (digits.empty()) return kMalformed;
  if (reader.take(":")) {
    read_number(reader, minutes);
    if (reader.take(":")) read_number(reader, seconds);
  } else if (digits.size() > 2) {
    minutes = hours % 100, hours /= 100;
  }
  if (hours > 15 || minutes > 59 || seconds > 59) return Fault::kInvalidTimeZone;
  out = static_cast<int32_t>(sign * (hours * 3600 + minutes * 60 + seconds));
  return kFine;
}

/// A date and time as they were written.
class Written {
 public:
  enum class Wanted : uint8_t { kDate, kTime };

  Written(std::string_view text, int64_t per_second, Wanted wanted)
      : reader_(text), per_second_(per_second), wanted_(wanted) {}

  Fault read() {
    read_iso_start();
    while (!reader_.done()) {
      if (const Fault fault = read_item(); fault != kFine) return fault;
    }
    if (const Fault fault = settle_time(); fault != kFine) return fault;
    if (wanted_ == Wanted::kDate) return settle_date();
    const bool has_date = days_ || part_count() > 0;
    if (!has_time_ || (!has_date && zone_needs_date_)) return kMalformed;
    return has_date ? settle_date() : kFine;
  }

  /// The ends of the integers are the infinities.
  int32_t days() const { return *days_; }
  int64_t ticks() const { return ticks_; }

  /// Seconds east of UTC.
  int32_t offset() const {
    if (offset_) return *offset_;
    const Zone& zone = zone_ ? *zone_ : *SessionClock::current().zone;
    return zone.table().offset_of_local(*days_ * kSecondsPerDay +
                                        whole_seconds(ticks_, per_second_));
  }

 private:
  struct Number {
    int64_t value;
    size_t digits;
  };

  /// A shortcut through `2024-02-29` or `2024-02-29 23:59:59`, which most text starts with.
  void read_iso_start() {
    const std::string_view text = reader_.rest();
    const auto matches = [&](size_t from, std::string_view form) {
      if (text.size() < from + form.size()) return false;
      bool same =
          text.size() == from + form.size() || !TextReader::is_digit(text[from + form.size()]);
      for (size_t i = 0; i < form.size(); ++i)
        same &= form[i] == '9' ? TextReader::is_digit(text[from + i]) : text[from + i] == form[i];
      return same;
    };
    const auto pair = [&](size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
    if (!matches(0, "9999-99-99")) return;
    set_date({pair(0) * 100 + pair(2), 4}, pair(5), pair(8));
    has_time_ = matches(11, "99:99:99") && (text[10] == ' ' || text[10] == 'T');
    reader_ = TextReader(text.substr(has_time_ ? 19 : 10));
    if (!has_time_) return;
    hour_ = pair(11), minute_ = pair(14), second_ = pair(17);
    if (text.substr(19).starts_with('.')) read_fraction();
  }

  Fault read_item() {
    const char next = reader_.peek();
    if (TextReader::is_digit(next)) return read_digits();
    if (TextReader::is_letter(next)) return read_word();
    if (next == '+' || next == '-') return read_signed();
    reader_.skip_spaces();
    return TextReader::is_space(next) || reader_.take(",()") ? kFine : kMalformed;
  }

  size_t part_count() const { return number_count_ + (month_ != 0); }
  bool date_is_complete() const {
    const bool by_day_of_year =
        number_count_ == 2 && month_ == 0 && numbers_[0].digits >= 3 && numbers_[1].digits == 3;
    return days_ || part_count() == 3 || by_day_of_year;
  }
  bool has_zone() const { return offset_ || zone_; }

  void set_date(Number year, int64_t month, int64_t day) {
    numbers_ = {year, {month, 2}, {day, 2}};
    number_count_ = 3, year_first_ = true;
  }

  void skip_date_separator() {
    if (!date_is_complete()) reader_.take("-/.");
  }

  Fault read_digits() {
    const std::string_view digits = reader_.take_digits();
    const int64_t value = TextReader::value_of(digits);
    if (reader_.take(":")) return read_clock(value);
    const bool opens_date = reader_.peek() == '-' || reader_.peek() == '/';
    if (date_is_complete() ||
        (wanted_ == Wanted::kTime && part_count() == 0 && (!opens_date || digits.size() == 6))) {
      return read_packed_clock({value, digits.size()});
    }
    if (part_count() == 0 && digits.size() >= 6 && !opens_date) {
      set_date({value / 10'000, digits.size() - 4}, value / 100 % 100, value % 100);
    } else {
      numbers_[number_count_++] = {value, digits.size()};
      skip_date_separator();
    }
    return kFine;
  }

  void read_fraction() {
    if (!reader_.take(".")) return;
    const std::string_view digits = reader_.take_digits().substr(0, 15);
    const double fraction =
        double(TextReader::value_of(digits)) / double(int64_t(power_of_ten(int(digits.size()))));
    fraction_ = static_cast<int64_t>(__builtin_rint(fraction * double(per_second_)));
  }

  /// What follows the first colon. `10:20.5` is minutes and seconds.
  Fault read_clock(int64_t first) {
    if (std::exchange(has_time_, true)) return kMalformed;
    hour_ = first;
    read_number(reader_, minute_);
    if (reader_.take(":")) {
      read_number(reader_, second_);
    } else if (reader_.peek() == '.') {
      second_ = std::exchange(minute_, std::exchange(hour_, 0));
    }
    read_fraction();
    return kFine;
  }

  /// `2359` or `235959`.
  Fault read_packed_clock(Number number) {
    if (std::exchange(has_time_, true) || (number.digits != 4 && number.digits != 6))
      return kMalformed;
    const int64_t value = number.value * (number.digits == 4 ? 100 : 1);
    hour_ = value / 10'000, minute_ = value / 100 % 100, second_ = value % 100;
    read_fraction();
    return kFine;
  }

  Fault read_signed() {
    if (same_name(reader_.rest(), "-infinity")) {
      reader_ = TextReader("");
      return set_days(-kMax<int32_t>);
    }
    if (has_zone()) return kMalformed;
    return read_offset(reader_, offset_.emplace());
  }

  Fault read_word() {
    const std::string_view start = reader_.rest(), word = reader_.take_word();
    if (const int month = same_name(word, "sept") ? 8 : find_name(kMonthNames, word); month >= 0) {
      if (month_ != 0 || date_is_complete()) return kMalformed;
      month_ = month + 1;
      skip_date_separator();
      return kFine;
    }
    if (const std::optional<Fault> fault = read_keyword(word)) return *fault;
    if (find_name(kDayNames, word) >= 0 || is_any_of(word, {"tues", "weds", "thur", "thurs"}))
      return kFine;
    return read_zone(start, word);
  }

  /// Nothing if it is no keyword.
  std::optional<Fault> read_keyword(std::string_view word) {
    if (is_any_of(word, {"at", "on"})) return kFine;
    if (same_name(word, "t")) {
      reader_.skip_spaces();
      const bool fits = date_is_complete() || wanted_ == Wanted::kTime;
      return fits && TextReader::is_digit(reader_.peek()) ? kFine : kMalformed;
    }
    if (is_any_of(word, {"am", "pm"}))
      return std::exchange(is_afternoon_, same_name(word, "pm")) ? kMalformed : kFine;
    if (is_any_of(word, {"ad", "bc"}))
      return std::exchange(is_before_christ_, same_name(word, "bc")) ? kMalformed : kFine;
    if (same_name(word, "allballs")) return read_midnight_in_utc();
    if (same_name(word, "now")) return read_now();
    if (wanted_ == Wanted::kTime) return std::nullopt;
    if (same_name(word, "infinity")) return set_days(kMax<int32_t>);
    if (same_name(word, "epoch")) return read_midnight_in_utc() == kFine ? set_days(0) : kMalformed;
    if (is_any_of(word, {"yesterday", "today", "tomorrow"}))
      return set_days(local_now().days + same_name(word, "tomorrow") -
                      same_name(word, "yesterday"));
    if (int64_t day = 0; same_name(word, "j") && read_number(reader_, day))
      return day > kLastDay - kFirstDay ? Fault::kDatetimeOverflow
                                        : set_days(int32_t(day + kFirstDay));
    return std::nullopt;
  }

  Fault set_days(int32_t days) {
    return std::exchange(days_, days) || part_count() > 0 ? kMalformed : kFine;
  }

  Fault read_midnight_in_utc() {
    if (std::exchange(has_time_, true) || has_zone()) return kMalformed;
    offset_ = 0;
    return kFine;
  }

  static int32_t offset_now() {
    const SessionClock& clock = SessionClock::current();
    return clock.zone->table().offset_at(clock.now / kMicrosPerSecond);
  }

  static DayAndTime local_now() {
    return split_at_offset(SessionClock::current().now, offset_now(), kMicrosPerSecond);
  }

  Fault read_now() {
    if (read_midnight_in_utc() != kFine) return kMalformed;
    const DayAndTime now = local_now();
    fraction_ = now.ticks * (per_second_ / kMicrosPerSecond), offset_ = offset_now();
    return set_days(now.days);
  }

  /// A zone that starts with `word`, and may go on as `Etc/GMT+5` and `EST5EDT` do.
  Fault read_zone(std::string_view start, std::string_view word) {
    const auto goes_on = [&](std::string_view marks) {
      return reader_.take(marks) || !reader_.take_digits().empty() || !reader_.take_word().empty();
    };
    if (goes_on("+-/.")) {
      while (goes_on("+-/._:")) continue;
    }
    if (has_zone()) return kMalformed;
    const std::string_view name = start.substr(0, start.size() - reader_.rest().size());
    zone_ = Zone::find(name).get();
    zone_needs_date_ = zone_ && !zone_->is_fixed() && name != word;
    return zone_ ? kFine : name == word ? kMalformed : Fault::kUnknownZone;
  }

  Fault settle_time() {
    if (hour_ > (is_afternoon_ ? 12 : 24) || minute_ > 59 || second_ > 60)
      return Fault::kDatetimeOverflow;
    if (is_afternoon_) hour_ = hour_ % 12 + 12 * *is_afternoon_;
    ticks_ = (hour_ * 3600 + minute_ * 60 + second_) * per_second_ + fraction_;
    return fault_if(ticks_ > kSecondsPerDay * per_second_, Fault::kDatetimeOverflow);
  }

  Fault settle_date() {
    if (days_) return kFine;
    if (!date_is_complete()) return kMalformed;
    const auto& [first, second, third] = numbers_;
    year_first_ = year_first_ || first.digits >= 3;
    if (month_ != 0) {
      return year_first_ ? make_date(first, month_, second.value)
                         : make_date(second, month_, first.value);
    }
    if (number_count_ == 2) {
      if (second.value < 1 || second.value > 366) return kMalformed;
      const Fault fault = make_date(first, 1, 1);
      return fault != kFine ? fault : checked_date(*days_ + second.value - 1, *days_);
    }
    if (year_first_) return make_date(first, second.value, third.value);
    const Fault fault = make_date(third, first.value, second.value);
    const bool is_clear = second.value > 12 || (first.value == second.value && third.digits >= 3);
    return fault != kFine || is_clear ? fault : kMalformed;
  }

  Fault make_date(Number year, int64_t month, int64_t day) {
    const bool before_christ = is_before_christ_.value_or(false);
    if (year.digits <= 2 && !before_christ) year.value += year.value < 70 ? 2000 : 1900;
    return MakeDate::apply(before_christ ? -year.value : year.value, month, day, days_.emplace());
  }

  TextReader reader_;
  int64_t per_second_;
  Wanted wanted_;

  /// The date, as numbers in written order and perhaps a month's name, until days_ is known.
  std::array<Number, 3> numbers_{};
  size_t number_count_ = 0;
  int month_ = 0;
  bool year_first_ = false;
  std::optional<bool> is_before_christ_;
  std::optional<int32_t> days_;

  bool has_time_ = false;
  int64_t hour_ = 0, minute_ = 0, second_ = 0, fraction_ = 0;
  std::optional<bool> is_afternoon_;
  int64_t ticks_ = 0;

  std::optional<int32_t> offset_;
  const Zone* zone_ = nullptr;
  bool zone_needs_date_ = false;
};

}  // namespace

Fault parse_date(std::string_view text, int32_t& out) {
  Written written(text, kMicrosPerSecond, Written::Wanted::kDate);
  const Fault fault = written.read();
  if (fault == kFine) out = written.days();
  return fault;
}

Fault parse_time(std::string_view text, int64_t per_second, int64_t& out) {
  Written written(text, per_second, Written::Wanted::kTime);
  const Fault fault = written.read();
  if (fault == kFine) out = written.ticks();
  return fault;
}

Fault parse_timestamp(std::string_view text, int64_t per_second, bool zoned, int64_t& out) {
  Written written(text, per_second, Written::Wanted::kDate);
  if (const Fault fault = written.read(); fault != kFine) return fault;
  const int64_t offset = zoned ? written.offset() : 0;
  return DatePlusTime::apply(written.days(), written.ticks() - offset * per_second, per_second,
                             out);
}

Fault parse_offset(std::string_view text, int32_t& out) {
  TextReader reader(text);
  const Fault fault = read_offset(reader, out);
  return fault != kFine || reader.done() ? fault : kMalformed;
}

}  // namespace swathe
