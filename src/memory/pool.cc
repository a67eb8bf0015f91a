// Sizes are rounded up to classes, four for each doubling. Blocks of one class are cut from slabs;
// slabs and the largest blocks are regions mapped from the system. Each thread keeps a few small
// blocks to itself, so that the vectors of a pipeline recycle the same cache-warm memory.
#include "memory/pool.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <list>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "memory/budget.h"

namespace swathe {
namespace {

constexpr size_t kHugePage = 2 << 20;
constexpr size_t kSmallestPooled = 4 << 10;
constexpr size_t kLargestPerThread = 256 << 10;
constexpr size_t kLargestInSlab = 4 << 20;
constexpr size_t kPerThreadAndClass = 512 << 10;
constexpr size_t kIdleRegionBytes = size_t{1} << 30;
constexpr size_t kLargestAllocation = size_t{1} << 46;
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

constexpr SizeClass size_class(size_t size) {
  const int shift = std::bit_width(size - 1) - 3;
  const size_t steps = ((size - 1) >> shift) + 1;
  return {4 * static_cast<size_t>(shift) + steps, steps << shift};
}

[[noreturn]] void throw_out_of_memory(size_t size) {
  throw SqlError(ErrorCode::kOutOfMemory, "out of memory: the system refused {} bytes", size);
}

struct Slab {
  char* start;
  size_t size;
  size_t capacity;
  std::vector<void*> free;
};

struct Block {
  void* address = nullptr;
  Slab* slab = nullptr;
};

class Pool {
 public:
  /// Never destroyed: other threads may free memory while the process exits.
  static Pool& instance() {
    static Pool* const pool = [] {
      pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                     [] { instance().mutex_.unlock(); });
      return new Pool;
    }();
    return *pool;
  }

  Block take(SizeClass kind) {
    const std::lock_guard lock(mutex_);
    if (kind.size > kLargestInSlab) return {take_region(region_size(kind))};
    std::vector<Slab*>& open = open_slabs_[kind.index];
    if (open.empty()) open.push_back(new_slab(kind));
    Slab* slab = open.back();
    const Block block{slab->free.back(), slab};
    slab->free.pop_back();
    if (slab->free.empty()) open.pop_back();
    return block;
  }

  void give(SizeClass kind, Block block) {
    const std::lock_guard lock(mutex_);
    Slab* slab = block.slab;
    if (!slab) return give_region({static_cast<char*>(block.address), region_size(kind)});
    std::vector<Slab*>& open = open_slabs_[kind.index];
    if (slab->free.empty()) open.push_back(slab);
    slab->free.push_back(block.address);
    if (slab->free.size() < slab->capacity) return;
    std::erase(open, slab);
    give_region({slab->start, slab->size});
    delete slab;
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    unmap_idle_beyond(0);
  }

 private:
  struct Region {
    char* start;
    size_t size;
  };

  static size_t region_size(SizeClass kind) { return (kind.size / kHugePage + 1) * kHugePage; }

  Slab* new_slab(SizeClass kind) {
    const size_t size = kind.size <= kLargestPerThread ? kHugePage : 16 * kHugePage;
    const size_t stride = kind.size + kPadding;
    auto* slab = new Slab{take_region(size), size, size / stride};
    slab->free.reserve(slab->capacity);
    for (size_t i = slab->capacity; i-- > 0;) slab->free.push_back(slab->start + i * stride);
    return slab;
  }

  char* take_region(size_t size) {
    const auto found = std::ranges::find(idle_, size, &Region::size);
    if (found == idle_.end()) return map_region(size);
    char* start = found->start;
    idle_bytes_ -= size;
    idle_.erase(found);
    return start;
  }

  static char* map_region(size_t size) {
    void* mapped =
        mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw_out_of_memory(size);
    const size_t skipped = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
    char* start = static_cast<char*>(mapped) + skipped;
    if (skipped != 0) munmap(mapped, skipped);
    munmap(start + size, kHugePage - skipped);
    madvise(start, size, MADV_HUGEPAGE);
    return start;
  }

  void give_region(Region region) {
    idle_.push_front(region);
    idle_bytes_ += region.size;
    unmap_idle_beyond(kIdleRegionBytes);
  }

  void unmap_idle_beyond(size_t kept) {
    for (; idle_bytes_ > kept; idle_.pop_back()) {
      munmap(idle_.back().start, idle_.back().size);
      idle_bytes_ -= idle_.back().size;
    }
  }

  std::mutex mutex_;
  std::array<std::vector<Slab*>, size_class(kLargestInSlab).index + 1> open_slabs_;
  std::list<Region> idle_;  ///< Most recently used first.
  size_t idle_bytes_ = 0;
};

/// Set once this thread's cache is gone; other destructors may still free memory after that.
thread_local bool thread_is_exiting = false;

class ThreadCache {
 public:
  ~ThreadCache() {
    thread_is_exiting = true;
    for (size_t size = kSmallestPooled; size <= kLargestPerThread;) {
      const SizeClass kind = size_class(size);
      for (const Block& block : blocks_[kind.index]) Pool::instance().give(kind, block);
      size = kind.size + 1;
    }
  }

  Block take(SizeClass kind) {
    std::vector<Block>& blocks = blocks_[kind.index];
    if (blocks.empty()) return Pool::instance().take(kind);
    const Block block = blocks.back();
    blocks.pop_back();
    return block;
  }

  void give(SizeClass kind, Block block) {
    std::vector<Block>& blocks = blocks_[kind.index];
    if (blocks.size() * kind.size >= kPerThreadAndClass) {
      return Pool::instance().give(kind, block);
    }
    blocks.push_back(block);
  }

 private:
  std::array<std::vector<Block>, size_class(kLargestPerThread).index + 1> blocks_;
};

thread_local ThreadCache thread_cache;

bool is_pooled(size_t size) { return kPooled && size >= kSmallestPooled; }
bool uses_thread_cache(size_t size) { return size <= kLargestPerThread && !thread_is_exiting; }

Block take_block(size_t size) {
  if (is_pooled(size)) {
    const SizeClass kind = size_class(size);
    return uses_thread_cache(size) ? thread_cache.take(kind) : Pool::instance().take(kind);
  }
  void* address = std::malloc(size + kPadding);
  if (!address) throw_out_of_memory(size);
  return {address};
}

struct Release {
  size_t size;
  Slab* slab;
  MemoryBudget* budget;

  void operator()(void* address) const {
    if (budget) budget->credit(size + kPadding);
    if (!is_pooled(size)) {
      std::free(address);
    } else if (uses_thread_cache(size)) {
      thread_cache.give(size_class(size), {address, slab});
    } else {
      Pool::instance().give(size_class(size), {address, slab});
    }
  }
};

}  // namespace

std::shared_ptr<void> allocate_bytes(size_t size) {
  if (size > kLargestAllocation) throw_out_of_memory(size);
  if (is_pooled(size)) size = size_class(size).size;
  MemoryBudget* budget = MemoryBudget::charge_current(size + kPadding);
  Block block;
  try {
    block = take_block(size);
  } catch (...) {
    if (budget) budget->credit(size + kPadding);
    throw;
  }
  return {block.address, Release{size, block.slab, budget}};
}

void trim_pool() { Pool::instance().trim(); }

}  // namespace swathe
