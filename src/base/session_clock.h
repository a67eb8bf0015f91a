// Where and when a statement runs: the zone that gives a TIMESTAMPTZ its day, its hour and its
// text, and the instant that `now()` and 'today' refer to.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace swathe {

class Zone;

struct SessionClock {
  std::shared_ptr<const Zone> zone;
  int64_t now;  ///< Microseconds since 1970 in UTC.

  /// That of this thread's innermost ZoneScope. Without one, it is UTC and the present moment.
  static const SessionClock& current();
};

/// The system's clock, in microseconds since 1970.
int64_t microseconds_since_epoch();

/// While it lasts, this thread resolves functions and formats values by that clock, and so do the
/// workers of any job that it starts. A function keeps the clock that it was resolved with.
class ZoneScope {
 public:
  /// Takes a value of the `timezone` setting. `now` defaults to that of the enclosing scope.
  explicit ZoneScope(std::string_view name, std::optional<int64_t> now = std::nullopt);
  /// The clock must outlive the scope.
  explicit ZoneScope(const SessionClock& clock);
  ZoneScope(const ZoneScope&) = delete;
  ~ZoneScope();

 private:
  SessionClock own_{};
  const SessionClock* outer_;
};

}  // namespace swathe
