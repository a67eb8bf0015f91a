#include "base/time_zone.h"

#include <cctz/time_zone.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>

#include "base/folder.h"
#include "base/fork.h"
#include "base/names.h"
#include "base/once.h"
#include "base/zone_rule.h"

namespace swathe {
namespace {

namespace fs = std::filesystem;

/// The system's database is kept up to date, so the copy that a wheel brings comes last.
fs::path zone_folder() {
  if (const char* chosen = std::getenv("TZDIR"); chosen && *chosen) return chosen;
  fs::path system = "/usr/share/zoneinfo";
  if (std::error_code ignored; fs::exists(system / "Etc", ignored)) return system;
  Dl_info library;
  if (dladdr(reinterpret_cast<void*>(&zone_folder), &library) == 0) return system;
  return fs::path(library.dli_fname).replace_filename("swathe/zoneinfo");
}

/// The zones that the system has, each read when it is first asked for.
class ZoneDatabase {
 public:
  static ZoneDatabase& instance() {
    const NoFork no_fork;  // A child would wait for good on a static that is half made.
    static ZoneDatabase database;
    return database;
  }

  ZonePtr find(std::string_view name) {
    const auto found = entries_.find(fold_case(name));
    if (found == entries_.end()) return nullptr;
    Entry& entry = found->second;
    entry.loaded.run([&] { entry.zone = load(entry.name); });
    return entry.zone;
  }

 private:
  struct Entry {
    std::string name;
    Once loaded;
    ZonePtr zone;
  };

  ZoneDatabase() {
    std::error_code error;
    root_ = fs::absolute(zone_folder(), error);
    add_zones("");
  }

  /// What cannot be listed has no zones.
  void add_zones(const std::string& folder) {
    list_folder(root_ / folder, [&](const std::string& file, EntryHint hint) {
      std::string name = folder + file;
      // What starts in lower case is a table, a copy of the database or the machine's own zone.
      if (name[0] < 'A' || name[0] > 'Z') return;
      std::error_code ignored;
      if (hint == EntryHint::kFile || !fs::is_directory(root_ / name, ignored)) {
        Entry& entry = entries_[fold_case(name)];
        entry.name = std::move(name);
      } else if (!fs::is_symlink(root_ / name, ignored)) {
        add_zones(name + "/");
      }
    });
  }

  ZonePtr load(const std::string& name) const {
    const NoFork no_fork;  // cctz has a lock and statics of its own.
    cctz::time_zone zone;
    if (!cctz::load_time_zone((root_ / name).string(), &zone)) return nullptr;
    std::vector<Zone::Period> periods;
    cctz::time_zone::civil_transition change;
    for (int64_t start = -(int64_t{1} << 40);;) {
      const cctz::time_point<cctz::seconds> instant{cctz::seconds(start)};
      const auto [shown, offset, is_summer, abbreviation] = zone.lookup(instant);
      periods.push_back({start, offset, abbreviation});
      if (!zone.next_transition(instant, &change)) break;
      const int64_t next = change.from - cctz::civil_second() - offset;
      if (next <= start) break;
      start = next;
    }
    return std::make_shared<const Zone>(name, Zone::Source::kDatabase, std::move(periods));
  }

  fs::path root_;
  std::map<std::string, Entry> entries_;
};

ZonePtr find_named(std::string_view text) {
  if (text.size() > Zone::kLongestName) return nullptr;
  if (same_name(text, "UTC")) return Zone::utc();
  ZonePtr zone = ZoneDatabase::instance().find(text);
  return zone ? zone : parse_zone_rule(text);
}

/// A place's zone, but only for the years in which it used `abbreviation`, if there are any.
ZonePtr zone_while_called(std::string_view place, std::string_view abbreviation) {
  ZonePtr zone = ZoneDatabase::instance().find(place);
  if (!zone) return nullptr;
  std::vector<Zone::Period> periods = zone->periods();
  std::erase_if(periods, [&](const Zone::Period& each) {
    return !same_name(each.abbreviation, abbreviation);
  });
  if (periods.empty()) return zone;
  return std::make_shared<const Zone>(zone->name(), Zone::Source::kDatabase, std::move(periods));
}

/// Where an abbreviation has several meanings, as IST and CST do, it has PostgreSQL's.
ZonePtr find_abbreviation(std::string_view text) {
  // Minutes east of UTC, and names with a space on each side.
  static constexpr std::pair<int, std::string_view> kFixed[] = {
      {-600, " hst "},
      {-540, " akst "},
      {-480, " akdt pst "},
      {-420, " mst pdt "},
      {-360, " cst mdt "},
      {-300, " act cdt cot est pet "},
      {-240, " amt ast bot edt "},
      {-210, " nst "},
      {-180, " adt brt clst uyt "},
      {-150, " ndt "},
      {-120, " brst "},
      {0, " gmt uct ut utc wet z zulu "},
      {60, " bst cet met mez wat "},
      {120, " cest eet ist mest mesz sast "},
      {180, " eat eest idt "},
      {240, " msd "},
      {270, " aft "},
      {300, " pkt uzt "},
      {345, " npt "},
      {360, " bdt "},
      {390, " mmt "},
      {420, " ict "},
      {480, " awst hkt myt pht "},
      {540, " jst kst "},
      {570, " acst "},
      {600, " aest "},
      {630, " acdt "},
      {660, " aedt "},
      {720, " fjt nzst nzt "},
      {780, " nzdt "}};
  static constexpr std::pair<std::string_view, std::string_view> kChanging[] = {
      {"art", "America/Argentina/Buenos_Aires"},
      {"clt", "America/Santiago"},
      {"msk", "Europe/Moscow"},
      {"sgt", "Asia/Singapore"},
      {"vet", "America/Caracas"}};
  if (text.find(' ') != text.npos) return nullptr;
  const std::string wanted = ' ' + fold_case(text) + ' ';
  for (const auto& [minutes, names] : kFixed) {
    if (names.find(wanted) != names.npos) return Zone::fixed(minutes * 60);
  }
  for (const auto& [abbreviation, place] : kChanging) {
    if (same_name(text, abbreviation)) return zone_while_called(place, abbreviation);
  }
  return nullptr;
}

}  // namespace

Zone::Zone(std::string name, Source source, std::vector<Period> periods)
    : name_(std::move(name)), source_(source), periods_(std::move(periods)) {
  for (const Period& period : periods_) {
    starts_.push_back(starts_.empty() ? kMin<int64_t> : period.start);
    offsets_.push_back(period.offset);
    offset_range_ = offset_range_.unite({period.offset, period.offset});
  }
  const bool changes = periods_.size() > 1;
  const int64_t first = changes ? starts_[1] - 1 : 0, last = changes ? starts_.back() : 0;
  starts_.push_back(kMax<int64_t>);
  offsets_.push_back(offsets_.back());
  uint16_t period = 0;
  for (int64_t start = first; start <= last; start += 1 << ZoneTable::kBucketBits) {
    while (starts_[period + 1] <= start) ++period;
    buckets_.push_back(period);
  }
  // Rules that have no end come written out for a whole cycle.
  const bool repeats = last - first > ZoneTable::kCycle;
  table_ = {.starts = starts_.data(),
            .offsets = offsets_.data(),
            .buckets = buckets_.data(),
            .first = first,
            .last = last,
            .repeats_before = repeats && source == Source::kRule,
            .repeats_after = repeats};
}

const ZonePtr& Zone::utc() {
  static const ZonePtr zone =
      std::make_shared<const Zone>("UTC", Source::kDatabase, std::vector<Period>{{0, 0, "UTC"}});
  return zone;
}

ZonePtr Zone::fixed(int32_t east) {
  // It is named by its POSIX rule, whose sign is the other way round.
  const std::string west = east == 0 ? "-00" : format_offset(-east);
  return parse_zone_rule(fmt::format("<{}>{}", format_offset(east), west));
}

ZonePtr Zone::for_setting(std::string_view text) {
  constexpr std::string_view kInterval = "interval ";
  if (same_name(text.substr(0, kInterval.size()), kInterval)) {
    const ZonePtr mirrored = parse_zone_rule(text.substr(kInterval.size()));
    return mirrored && mirrored->is_fixed() ? fixed(-mirrored->offsets_[0]) : nullptr;
  }
  const std::string_view number = text.substr(text.starts_with('+'));
  double hours = 0;
  const auto [rest, error] = std::from_chars(number.begin(), number.end(), hours);
  if (error != std::errc() || rest != number.end()) return find_named(text);
  return std::abs(hours) < 168 ? fixed(static_cast<int32_t>(hours * 3600)) : nullptr;
}

const ZonePtr& Zone::find(std::string_view text) {
  constexpr size_t kMostRemembered = 1024;
  static const ZonePtr none;
  thread_local std::map<std::string, ZonePtr, std::less<>> recent;
  if (const auto found = recent.find(text); found != recent.end()) return found->second;
  ZonePtr zone = find_abbreviation(text);
  if (!zone) zone = find_named(text);
  if (!zone) return none;
  if (recent.size() == kMostRemembered) recent.clear();
  return recent.emplace(text, std::move(zone)).first->second;
}

std::string Zone::arrow_name() const {
  if (source_ == Source::kDatabase) return name_;
  const int32_t east = offsets_[0];
  if (!is_fixed() || east == 0 || east % 60 != 0 || std::abs(east) >= kSecondsPerDay) return "UTC";
  return format_offset(east) + (east % 3600 == 0 ? ":00" : "");
}

std::string format_offset(int32_t seconds_east) {
  const int32_t size = std::abs(seconds_east);
  std::string text(1, seconds_east < 0 ? '-' : '+');
  const auto append = [&](int32_t number) {
    text.append(number < 10, '0').append(std::to_string(number));
  };
  append(size / 3600);
  if (size % 3600 != 0) text += ':', append(size / 60 % 60);
  if (size % 60 != 0) text += ':', append(size % 60);
  return text;
}

}  // namespace swathe
