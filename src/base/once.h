// Work that is done when it is first needed, and may fail.
//
// Use this instead of std::call_once wherever the work can throw, as any that allocates can. That
// rests on pthread_once, which under ThreadSanitizer blocks for good after an exception.
#pragma once

#include <atomic>
#include <mutex>

#include "base/fork.h"

namespace swathe {

class Once {
 public:
  /// Returns when one call's `work` has finished. If `work` throws, or the process forks meanwhile,
  /// the next call starts it again.
  template <class Work>
  void run(const Work& work) {
    if (is_done_.load(std::memory_order_acquire)) return;
    const std::lock_guard lock(mutex_);
    if (is_done_.load(std::memory_order_relaxed)) return;
    work();
    is_done_.store(true, std::memory_order_release);
  }

 private:
  AbandonableMutex mutex_;
  std::atomic<bool> is_done_ = false;
};

}  // namespace swathe
