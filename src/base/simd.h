// Runs a plain loop with the widest instructions that this processor has.
//
// The loop is compiled once for each instruction set, so keep this to loops that the compiler can
// vectorize. Capture by value: a captured reference could alias the loop's output. Code that needs
// particular instructions is written with Highway instead, and both obey Highway's choice of
// target.
#pragma once

#include <cstdint>

namespace swathe {

enum class SimdLevel : uint8_t { kBaseline, kAvx2, kAvx512 };

/// The best level supported, unless the environment variable SWATHE_SIMD (`avx2` or `baseline`)
/// caps it. Asking also applies that cap to Highway.
SimdLevel simd_level();

#if defined(__x86_64__) && !__has_feature(thread_sanitizer) && !__has_feature(address_sanitizer)

template <class Loop>
[[gnu::target("avx2,bmi,bmi2,popcnt,lzcnt"), gnu::flatten]] auto run_with_avx2(Loop loop) {
  return loop();
}

template <class Loop>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2,popcnt,lzcnt"), gnu::flatten]] auto
run_with_avx512(Loop loop) {
  return loop();
}

template <class Loop>
auto vectorized(Loop loop) {
  const SimdLevel level = simd_level();
  if (level == SimdLevel::kAvx512) return run_with_avx512(loop);
  if (level == SimdLevel::kAvx2) return run_with_avx2(loop);
  return loop();
}

#else

template <class Loop>
auto vectorized(Loop loop) {
  return loop();
}

#endif

}  // namespace swathe
