#include "base/zone_rule.h"

#include <charconv>

namespace swathe {
namespace {

/// When in a year the clocks change.
struct Change {
  enum Kind : uint8_t { kWeekday, kDayWithoutLeap, kDayFromZero } kind;
  int month, week, day;
  int32_t time = 2 * 3600;

  /// In seconds on the local clock.
  int64_t in_year(int64_t year) const {
    if (kind != kWeekday) {
      const int skipped =
          kind == kDayFromZero ? 0 : (day >= 60 && days_in_month(year, 2) == 29) - 1;
      return (days_from_civil(year, 1, 1) + day + skipped) * kSecondsPerDay + time;
    }
    const int64_t first = days_from_civil(year, month, 1);
    int after = floor_modulo(day - weekday(first + 1), 7) + 7 * (week - 1);
    if (after >= days_in_month(year, month)) after -= 7;
    return (first + after) * kSecondsPerDay + time;
  }
};

/// Once something is amiss, what it reads is harmless, and finished() is false.
class RuleReader {
 public:
  explicit RuleReader(std::string_view text) : rest_(text) {}

  bool finished() const { return valid_ && rest_.empty(); }
  bool at_comma_or_end() const { return rest_.empty() || rest_[0] == ','; }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string name() {
    const bool quoted = take('<');
    std::string taken(rest_.substr(0, rest_.find_first_of(quoted ? ">" : "0123456789,+-")));
    rest_.remove_prefix(taken.size());
    if (quoted) expect('>');
    return taken;
  }

  int32_t seconds() {
    const int sign = !take('+') && take('-') ? -1 : 1;
    int32_t total = number(0, 167) * 3600;
    if (take(':')) total += number(0, 59) * 60;
    if (take(':')) total += number(0, 60);
    return sign * total;
  }

  Change change() {
    expect(',');
    Change change{};
    if (take('M')) {
      change.month = number(1, 12), expect('.');
      change.week = number(1, 5), expect('.');
      change.day = number(0, 6);
    } else {
      change.kind = take('J') ? Change::kDayWithoutLeap : Change::kDayFromZero;
      change.day = number(change.kind == Change::kDayWithoutLeap, 365);
    }
    if (take('/')) change.time = seconds();
    return change;
  }

 private:
  void expect(char c) { valid_ = take(c) && valid_; }

  int number(unsigned least, unsigned most) {
    unsigned value = 0;
    const auto [rest, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    rest_.remove_prefix(rest - rest_.begin());
    valid_ = valid_ && error == std::errc() && value >= least && value <= most;
    return static_cast<int>(valid_ ? value : least);
  }

  std::string_view rest_;
  bool valid_ = true;
};

std::vector<Zone::Period> write_out_cycle(Zone::Period winter, Zone::Period summer,
                                          const Change& begins, const Change& ends) {
  std::vector<Zone::Period> periods;
  for (int year = 1969; year <= 1971 + 400; ++year) {
    summer.start = begins.in_year(year) - winter.offset;
    winter.start = ends.in_year(year) - summer.offset;
    const bool southern = winter.start < summer.start;
    for (const Zone::Period* next : {southern ? &winter : &summer, southern ? &summer : &winter}) {
      // A season may have no length at all.
      while (!periods.empty() && periods.back().start >= next->start) periods.pop_back();
      periods.push_back(*next);
    }
  }
  return periods;
}

}  // namespace

ZonePtr parse_zone_rule(std::string_view text) {
  if (text.size() > Zone::kLongestName) return nullptr;
  std::string name(text);
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  RuleReader reader(name);
  Zone::Period winter{.abbreviation = reader.name()};
  winter.offset = -reader.seconds();
  std::vector periods{winter};
  if (!reader.finished()) {
    Zone::Period summer{.abbreviation = reader.name()};
    summer.offset = reader.at_comma_or_end() ? winter.offset + 3600 : -reader.seconds();
    RuleReader usual(",M3.2.0,M11.1.0");
    RuleReader& dates = reader.finished() ? usual : reader;
    const Change begins = dates.change(), ends = dates.change();
    if (summer.abbreviation.empty() || !reader.finished()) return nullptr;
    periods = write_out_cycle(winter, summer, begins, ends);
  }
  return std::make_shared<const Zone>(name, Zone::Source::kRule, std::move(periods));
}

}  // namespace swathe
