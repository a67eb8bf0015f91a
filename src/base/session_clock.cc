#include "base/session_clock.h"

#include <chrono>
#include <utility>

#include "base/error.h"
#include "base/time_zone.h"

namespace swathe {
namespace {

thread_local const SessionClock* innermost = nullptr;

}  // namespace

int64_t microseconds_since_epoch() {
  const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(elapsed).count();
}

const SessionClock& SessionClock::current() {
  if (innermost) return *innermost;
  thread_local SessionClock outside{Zone::utc()};
  outside.now = microseconds_since_epoch();
  return outside;
}

ZoneScope::ZoneScope(std::string_view name, std::optional<int64_t> now)
    : own_{Zone::for_setting(name), now ? *now : SessionClock::current().now}, outer_(innermost) {
  if (!own_.zone) throw SqlError(ErrorCode::kInvalidArgument, "no time zone named \"{}\"", name);
  innermost = &own_;
}

ZoneScope::ZoneScope(const SessionClock& clock) : outer_(std::exchange(innermost, &clock)) {}

ZoneScope::~ZoneScope() { innermost = outer_; }

}  // namespace swathe
