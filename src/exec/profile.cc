#include "exec/profile.h"

#include <utility>

namespace swathe {
namespace {

using Clock = std::chrono::steady_clock;

thread_local OperatorProfile* charged = nullptr;
thread_local Clock::time_point charged_since;

/// Settles the time so far, and returns the operator that it went to.
OperatorProfile* start_charging(OperatorProfile* profile) {
  const Clock::time_point now = Clock::now();
  const std::chrono::nanoseconds spent = now - std::exchange(charged_since, now);
  if (charged) charged->nanoseconds.fetch_add(spent.count(), std::memory_order_relaxed);
  return std::exchange(charged, profile);
}

}  // namespace

void OperatorProfile::note(std::string text) {
  const std::lock_guard lock(mutex);
  if (std::ranges::find(notes, text) == notes.end()) notes.push_back(std::move(text));
}

void OperatorScope::enter(OperatorProfile* profile) {
  outer_ = start_charging(profile);
  if (profile) budget_.emplace(profile->memory.get());
}

void OperatorScope::leave() { start_charging(outer_); }

}  // namespace swathe
