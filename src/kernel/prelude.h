// What all row-level code shares.
//
// Everything under kernel/ is freestanding: no standard library, exceptions, allocation or global
// state. The same source is compiled into vector loops, into bitcode for the JIT, and for the GPU.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SWATHE_KERNEL __attribute__((always_inline)) inline

namespace swathe {

using Int128 = __int128;
using UInt128 = unsigned __int128;

template <class T>
concept SignedInteger = __is_same(T, int8_t) || __is_same(T, int16_t) || __is_same(T, int32_t) ||
                        __is_same(T, int64_t) || __is_same(T, Int128);

template <class T>
concept FloatingPoint = __is_same(T, float) || __is_same(T, double);

template <SignedInteger T>
inline constexpr T kMax = static_cast<T>((UInt128{1} << (8 * sizeof(T) - 1)) - 1);

template <SignedInteger T>
inline constexpr T kMin = -kMax<T> - 1;

/// Reads a T from an address of any alignment.
template <class T>
SWATHE_KERNEL T load_unaligned(const void* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof value);
  return value;
}

SWATHE_KERNEL constexpr Int128 power_of_ten(int exponent) {
  Int128 power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

}  // namespace swathe
