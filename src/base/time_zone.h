// Time zones, and the names that they go by.
//
// A name is only ever compared with a listing of the system's database. It never becomes a path.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/range.h"
#include "kernel/zone_table.h"

namespace swathe {

class Zone;
using ZonePtr = std::shared_ptr<const Zone>;

/// Immutable, and shared between threads.
class Zone {
 public:
  static constexpr size_t kLongestName = 255;

  struct Period {
    int64_t start;   ///< Seconds since 1970 in UTC. The first period has none.
    int32_t offset;  ///< Seconds east of UTC.
    std::string abbreviation;
  };
  enum class Source : uint8_t { kDatabase, kRule };

  /// The periods ascend, and there is at least one.
  Zone(std::string name, Source source, std::vector<Period> periods);
  Zone(const Zone&) = delete;

  static const ZonePtr& utc();
  /// So many seconds east of UTC, which must be less than a week.
  static ZonePtr fixed(int32_t east);
  /// For the `timezone` setting: a name from the database, a POSIX rule, a number of hours east of
  /// UTC, or `interval +05:30`. Null if it is none of those.
  static ZonePtr for_setting(std::string_view text);
  /// For AT TIME ZONE and timestamps in text: an abbreviation, a name or a POSIX rule, or null. The
  /// reference lasts until this thread's next call.
  static const ZonePtr& find(std::string_view text);

  /// Its usual spelling, which for_setting() takes.
  const std::string& name() const { return name_; }
  /// What Arrow and Python know it as: a name, or an offset such as +05:30. Failing that, UTC.
  std::string arrow_name() const;

  const ZoneTable& table() const { return table_; }
  const std::vector<Period>& periods() const { return periods_; }
  /// Holds every offset that it ever has.
  const Range& offsets() const { return offset_range_; }
  bool is_fixed() const { return offset_range_.span() == 0; }
  bool is_utc() const { return offset_range_ == Range{0, 0}; }

 private:
  std::string name_;
  Source source_;
  std::vector<Period> periods_;
  Range offset_range_ = Range::none();
  std::vector<int64_t> starts_;
  std::vector<int32_t> offsets_;
  std::vector<uint16_t> buckets_;
  ZoneTable table_;
};

/// Such as +01, -03:30 or +00:53:28.
std::string format_offset(int32_t seconds_east);

}  // namespace swathe
