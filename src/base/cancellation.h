// Stops a running statement, on request or at its deadline.
#pragma once

#include <atomic>
#include <chrono>

#include "base/error.h"

namespace swathe {

class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;

  /// A timeout of zero means none. A change in `interrupts`, a counter that several statements may
  /// watch and that must outlive them, counts as a request.
  explicit Cancellation(std::chrono::milliseconds timeout = {},
                        const std::atomic<uint64_t>* interrupts = nullptr)
      : deadline_(timeout.count() > 0 ? Clock::now() + timeout : Clock::time_point::max()),
        interrupts_(interrupts),
        interrupts_at_start_(interrupts ? interrupts->load() : 0) {}

  /// Safe from any thread, and from a signal handler.
  void request() { requested_.store(true, std::memory_order_relaxed); }

  /// Throws if the statement should stop. Cheap enough to call for every batch.
  void check() const {
    if (requested_.load(std::memory_order_relaxed) ||
        (interrupts_ && interrupts_->load(std::memory_order_relaxed) != interrupts_at_start_)) {
      throw SqlError(ErrorCode::kCancelled, "the statement was interrupted");
    }
    if (deadline_ != Clock::time_point::max() && Clock::now() > deadline_) {
      throw SqlError(ErrorCode::kCancelled, "the statement ran longer than statement_timeout");
    }
  }

 private:
  std::atomic<bool> requested_ = false;
  Clock::time_point deadline_;
  const std::atomic<uint64_t>* interrupts_;
  uint64_t interrupts_at_start_;
};

}  // namespace swathe
