// Small blocks come from malloc, and all others from one PageHeap. Each thread keeps a few blocks
// of middling size to itself, so that the vectors of a pipeline recycle the same cache-warm memory.
//
// Idle memory is charged to no budget, but is held to what the allocating thread's budget has left.
// So a database's memory in use, and all that is idle in the process, stay within its limit.
#include "memory/pool.h"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <list>
#include <mutex>
#include <utility>

#include "base/cancellation_scope.h"
#include "base/error.h"
#include "base/fork.h"
#include "memory/budget.h"
#include "memory/cache_account.h"
#include "memory/janitor.h"
#include "memory/page_heap.h"

namespace swathe {
namespace {

using Extent = PageHeap::Extent;
using Clock = std::chrono::steady_clock;

constexpr size_t kSmallestPooled = 4 << 10;
constexpr size_t kLargestPerThread = 256 << 10;
constexpr size_t kPerThreadAndClass = 512 << 10;
constexpr size_t kLargestAllocation = size_t{1} << 46;
constexpr size_t kGibibyte = size_t{1} << 30;
/// So much is not worth a system call or a thread.
constexpr size_t kTrifle = 2 * kHugePage;
constexpr std::chrono::seconds kTidyInterval(2);
/// A thread looks at its budget each time that it has taken so much from the heap or from malloc.
constexpr ptrdiff_t kBytesBetweenReviews = 256 << 10;
// Sanitizers must see every allocation.
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
constexpr bool kPooled = false;
#else
constexpr bool kPooled = true;
#endif

struct SizeClass {
  size_t index;
  size_t size;
};

/// There are four for each doubling.
constexpr SizeClass size_class(size_t size) {
  const int shift = std::bit_width(size - 1) - 3;
  const size_t steps = ((size - 1) >> shift) + 1;
  return {4 * static_cast<size_t>(shift) + steps, steps << shift};
}

[[noreturn]] void throw_out_of_memory(size_t size) {
  throw SqlError(ErrorCode::kOutOfMemory, "out of memory: the system refused {} bytes", size);
}

void trim_malloc() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

struct Block {
  void* address = nullptr;
  Extent* extent = nullptr;  ///< Null if the block is malloc's.
};

/// One thread takes and gives, and any may empty it. Nobody waits: a cache that is busy declines.
class ThreadCache {
 public:
  Block take(SizeClass kind) {
    if (!try_lock()) return {};
    Shelf& shelf = shelves_[kind.index];
    const Block block = shelf.top;
    if (block.address) {
      shelf = {*static_cast<Block*>(block.address), shelf.bytes - kind.size};
      bytes_ -= kind.size;
    }
    unlock();
    return block;
  }

  bool give(SizeClass kind, Block block) {
    if (!try_lock()) return false;
    Shelf& shelf = shelves_[kind.index];
    const bool has_room = shelf.bytes < kPerThreadAndClass && bytes_ + kind.size <= capacity_;
    if (has_room) {
      *static_cast<Block*>(block.address) = shelf.top;
      shelf = {block, shelf.bytes + kind.size};
      bytes_ += kind.size;
    }
    unlock();
    return has_room;
  }

  void empty_into(PageHeap& heap) {
    if (!try_lock()) return;
    for (Shelf& shelf : shelves_) {
      for (Block block = std::exchange(shelf, {}).top; block.address;) {
        heap.give(std::exchange(block, *static_cast<Block*>(block.address)).extent);
      }
    }
    bytes_ = 0;
    unlock();
  }

  /// For the cache's own thread. False if it holds more than that already.
  bool set_capacity(size_t capacity) {
    capacity_ = capacity;
    if (!try_lock()) return true;
    const bool fits = bytes_ <= capacity;
    unlock();
    return fits;
  }

 private:
  /// Each block holds the one below it.
  struct Shelf {
    Block top;
    size_t bytes = 0;
  };

  bool try_lock() { return !is_busy_.exchange(true, std::memory_order_acquire); }
  void unlock() { is_busy_.store(false, std::memory_order_release); }

  std::atomic<bool> is_busy_ = false;
  size_t bytes_ = 0;
  size_t capacity_ = kPerThreadAndClass;
  std::array<Shelf, size_class(kLargestPerThread).index + 1> shelves_;
};

class Pool {
 public:
  /// Never destroyed: other threads may free memory while the process exits.
  static Pool& instance() {
    static Pool* const pool = [] {
      auto* made = new Pool;
      lock_during_forks(made->mutex_);
      std::atexit([] { instance().dismiss_janitor(); });
      return made;
    }();
    return *pool;
  }

  Block take(size_t size) {
    const std::lock_guard lock(mutex_);
    Extent* extent = heap_.take_warm(size + kPadding);
    if (!extent) {
      // A cached block may be all that parts two warm extents.
      if (size >= kTrifle && heap_.warm_bytes() >= size) empty_caches();
      extent = heap_.take(size + kPadding);
      if (!extent) throw_out_of_memory(size);
      growth_.fetch_add(size, std::memory_order_relaxed);
      // What was idle was then in pieces too small to serve, and may serve once they are joined.
      if (size >= kTrifle) least_idle_ = 0;
    }
    note_change();
    return {extent->start, extent};
  }

  void give(Extent* extent) {
    const std::lock_guard lock(mutex_);
    heap_.give(extent);
    const size_t most = most_idle_.load(std::memory_order_relaxed);
    if (heap_.warm_bytes() > most) heap_.release_huge_pages(most);
    note_change();
  }

  ThreadCache* add_cache() {
    const std::lock_guard lock(mutex_);
    ThreadCache* cache = &caches_.emplace_back();
    cache_count_ = caches_.size();
    return cache;
  }

  void remove_cache(ThreadCache* cache) {
    const std::lock_guard lock(mutex_);
    cache->empty_into(heap_);
    caches_.remove_if([cache](const ThreadCache& each) { return &each == cache; });
    cache_count_ = caches_.size();
  }

  /// Gives up whatever `budget` has no room for. `cache` is this thread's, or null.
  void review(const MemoryBudget& budget, ThreadCache* cache) {
    const uint64_t limit = budget.limit();
    // The embedding program may want the rest at once, for what it makes of a result.
    most_idle_.store(std::clamp(limit / 4, kGibibyte, 16 * kGibibyte), std::memory_order_relaxed);
    if (cache && !cache->set_capacity(limit / 16 / cache_count_.load(std::memory_order_relaxed))) {
      const std::lock_guard lock(mutex_);
      cache->empty_into(heap_);
      note_change();
    }
    // A quarter is for the threads' caches, for plans, and for small objects that nobody counts.
    const uint64_t available = budget.available();
    uint64_t room = available - std::min(available, limit / 4);
    room -= std::min(room, CacheAccount::fit_all(std::clamp(room, limit / 64, limit / 8)));
    room = std::max({room, limit / 64, kTrifle});
    if (idle_.load(std::memory_order_relaxed) > room) {
      const std::lock_guard lock(mutex_);
      release(room, room + kTrifle);
    }
    if (growth_.load(std::memory_order_relaxed) > limit / 8) make_malloc_give_way();
  }

  void trim() {
    const bool has_worked_hard = dismiss_janitor();
    tidy(false);
    if (has_worked_hard) trim_malloc();
  }

 private:
  /// Joins its thread, even one that has ended. False if there was none.
  bool dismiss_janitor() {
    std::unique_lock lock(mutex_);
    const JanitorPtr janitor = std::move(janitor_);
    lock.unlock();
    return janitor != nullptr;
  }

  /// What small blocks have left in malloc's hands is of no use to the heap, which grows beside it.
  /// The embedding program's own heap can make trimming slow, so it gets a small share of the time.
  void make_malloc_give_way() {
    const Clock::time_point start = Clock::now();
    if (start < next_malloc_trim_.load() || growth_.exchange(0) == 0) return;
    trim_malloc();
    next_malloc_trim_ = start + 32 * (Clock::now() - start);
  }

  /// Returns what has not been needed since the last call, or else all that is idle.
  void tidy(bool keeps_needed) {
    const std::lock_guard lock(mutex_);
    empty_caches();
    const size_t warm = heap_.warm_bytes();
    const size_t kept = keeps_needed ? warm - std::min(warm, least_idle_) : 0;
    // A few gaps between the blocks of tables are not worth the loss of their huge pages.
    release(kept, kept + kTrifle + heap_.used_bytes() / 8);
    least_idle_ = heap_.warm_bytes();
  }

  // Call these with the mutex held.

  void empty_caches() {
    for (ThreadCache& cache : caches_) cache.empty_into(heap_);
  }

  void release(size_t kept, size_t kept_in_gaps) {
    heap_.release_huge_pages(kept);
    heap_.release_gaps(kept_in_gaps);
    note_idle();
  }

  void note_idle() {
    idle_.store(heap_.warm_bytes(), std::memory_order_relaxed);
    least_idle_ = std::min(least_idle_, heap_.warm_bytes());
  }

  void note_change() noexcept {
    note_idle();
    if (janitor_ && janitor_->note_activity()) return;
    if (heap_.used_bytes() + heap_.warm_bytes() <= kTrifle) return;
    try {
      janitor_ = Janitor::start(kTidyInterval, [](bool was_active) {
        instance().tidy(was_active);
        if (!was_active) trim_malloc();
      });
    } catch (const std::exception&) {
      return;  // The next change tries again.
    }
  }

  std::mutex mutex_;
  PageHeap heap_;
  std::list<ThreadCache> caches_;
  JanitorPtr janitor_;
  size_t least_idle_ = 0;  ///< Since the janitor last came.

  // These are read without the mutex.
  std::atomic<size_t> idle_ = 0;
  std::atomic<size_t> most_idle_ = kGibibyte;
  std::atomic<size_t> cache_count_ = 0;
  std::atomic<size_t> growth_ = 0;  ///< Taken from cold memory since malloc was last trimmed.
  std::atomic<Clock::time_point> next_malloc_trim_{};
};

/// It has no destructor, since other destructors may free memory while the thread exits.
struct ThreadState {
  ThreadCache* cache = nullptr;
  bool is_exiting = false;
  ptrdiff_t bytes_until_review = 0;
};

thread_local ThreadState thread_state;

struct CacheLease {
  CacheLease() { thread_state.cache = Pool::instance().add_cache(); }
  ~CacheLease() {
    thread_state.is_exiting = true;
    Pool::instance().remove_cache(std::exchange(thread_state.cache, nullptr));
  }
};

bool is_pooled(size_t size) { return kPooled && size >= kSmallestPooled; }
bool is_cacheable(size_t size) { return is_pooled(size) && size <= kLargestPerThread; }

Block take_block(size_t size, ThreadState& thread) {
  if (is_cacheable(size) && !thread.is_exiting) {
    if (!thread.cache) thread_local const CacheLease lease;
    if (const Block block = thread.cache->take(size_class(size)); block.address) return block;
  }
  thread.bytes_until_review -= static_cast<ptrdiff_t>(size + kPadding);
  if (is_pooled(size)) return Pool::instance().take(size);
  void* address = std::malloc(size + kPadding);
  if (!address) throw_out_of_memory(size);
  return {address};
}

struct Release {
  size_t size;
  Extent* extent;
  MemoryBudget* budget;

  void operator()(void* address) const {
    if (budget) budget->credit(size + kPadding);
    if (!extent) return std::free(address);
    ThreadCache* cache = is_cacheable(size) ? thread_state.cache : nullptr;
    if (!cache || !cache->give(size_class(size), {address, extent})) Pool::instance().give(extent);
  }
};

}  // namespace

std::shared_ptr<void> allocate_bytes(size_t size) {
  if (size > kLargestAllocation) throw_out_of_memory(size);
  // Filling a large block takes long, and whoever asks for one is ready for an error anyway.
  if (size >= kHugePage) CancellationScope::check();
  if (is_cacheable(size)) size = size_class(size).size;
  MemoryBudget* budget = MemoryBudget::charge_current(size + kPadding);
  ThreadState& thread = thread_state;
  Block block;
  try {
    block = take_block(size, thread);
  } catch (...) {
    if (budget) budget->credit(size + kPadding);
    throw;
  }
  std::shared_ptr<void> memory(block.address, Release{size, block.extent, budget});
  // Now that the block is taken, and before its pages are touched.
  if (thread.bytes_until_review < 0 && budget) {
    thread.bytes_until_review = kBytesBetweenReviews;
    Pool::instance().review(budget->whole(), thread.cache);
  }
  return memory;
}

void trim_pool() { Pool::instance().trim(); }

}  // namespace swathe
