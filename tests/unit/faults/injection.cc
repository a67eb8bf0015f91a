#include "injection.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "base/error.h"
#include "memory/budget.h"

namespace swathe {
namespace {

std::atomic<bool> is_armed = false;
std::mutex mutex;  ///< For the next three. Nothing allocates while it is held.
Plot plot;
bool struck = false;
uint64_t struck_place = 0;

bool fails(Call call, const void* caller) {
  if (!is_armed) return false;
  // A thread's descriptor lies at a fixed distance from its stack.
  const uint64_t depth = pthread_self() - reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const std::lock_guard lock(mutex);
  const uint64_t place = reinterpret_cast<uintptr_t>(caller) ^ (plot.minds_depth ? depth << 40 : 0);
  if (!is_armed || call != plot.call) return false;
  if (struck) return plot.lasts;
  if (plot.tried && plot.tried->contains(place)) return false;
  if (plot.spared-- > 0) return false;
  struck_place = place;
  return struck = true;
}

ssize_t fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

Injection::Injection(const Plot& next) {
  const std::lock_guard lock(mutex);
  plot = next;
  struck = false;
  is_armed = true;
}

Injection::~Injection() {
  is_armed = false;
  if (has_struck() && plot.tried) plot.tried->insert(struck_place);
}

bool Injection::has_struck() {
  const std::lock_guard lock(mutex);
  return struck;
}

// The linker gives each wrapper the calls of a symbol, and that symbol's other name to its
// original.
#define SWATHE_WRAP(Result, name, symbol, ...)                   \
  Result real_##name(__VA_ARGS__) __asm__("__real_" #symbol);    \
  Result failing_##name(__VA_ARGS__) __asm__("__wrap_" #symbol); \
  Result failing_##name(__VA_ARGS__)

SWATHE_WRAP(MemoryBudget*, charge, _ZN6swathe12MemoryBudget14charge_currentEm, uint64_t bytes) {
  if (!fails(Call::kCharge, __builtin_return_address(0))) return real_charge(bytes);
  throw SqlError(ErrorCode::kOutOfMemory, "out of memory");
}

SWATHE_WRAP(void*, new, _Znwm, size_t size) {
  if (fails(Call::kNew, __builtin_return_address(0))) throw std::bad_alloc();
  return real_new(size);
}

SWATHE_WRAP(void*, new_array, _Znam, size_t size) {
  if (fails(Call::kNew, __builtin_return_address(0))) throw std::bad_alloc();
  return real_new_array(size);
}

SWATHE_WRAP(ssize_t, pread, pread, int file, void* bytes, size_t size, off_t offset) {
  if (fails(Call::kRead, __builtin_return_address(0))) return fail_with(EIO);
  return real_pread(file, bytes, size, offset);
}

SWATHE_WRAP(ssize_t, write, write, int file, const void* bytes, size_t size) {
  if (fails(Call::kWrite, __builtin_return_address(0))) return fail_with(ENOSPC);
  return real_write(file, bytes, size);
}

SWATHE_WRAP(ssize_t, pwrite, pwrite, int file, const void* bytes, size_t size, off_t offset) {
  if (fails(Call::kWrite, __builtin_return_address(0))) return fail_with(ENOSPC);
  return real_pwrite(file, bytes, size, offset);
}

}  // namespace swathe

// The compiled part of the standard library, which has paths and streams, is beyond the linker's
// reach, and calls this. A sanitizer has a `new` of its own.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
void* operator new(size_t size) {  // NOLINT(misc-new-delete-overloads): the usual one calls free.
  void* caller = __builtin_return_address(0);
  dl_find_object library;
  const bool fails = swathe::is_armed && _dl_find_object(caller, &library) == 0 &&
                     std::strstr(library.dlfo_link_map->l_name, "libstdc++") &&
                     swathe::fails(swathe::Call::kNew, caller);
  if (void* memory = fails ? nullptr : std::malloc(size)) return memory;
  throw std::bad_alloc();
}
#endif
