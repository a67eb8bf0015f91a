// SQL's equality and order for values that are not NULL. NaN equals itself and is above every
// number, and the two zeros are equal.
#pragma once

#include "kernel/interval.h"
#include "kernel/string.h"

namespace swathe {

template <class T>
SWATHE_KERNEL bool is_equal(const T& a, const T& b) {
  if constexpr (FloatingPoint<T>) {
    return (a == b) | (__builtin_isnan(a) & __builtin_isnan(b));
  } else if constexpr (__is_same(T, Interval)) {
    return a.length() == b.length();
  } else {
    return a == b;
  }
}

template <class T>
SWATHE_KERNEL bool is_less(const T& a, const T& b) {
  if constexpr (FloatingPoint<T>) {
    return (a < b) | ((!__builtin_isnan(a)) & __builtin_isnan(b));
  } else if constexpr (__is_same(T, Interval)) {
    return a.length() < b.length();
  } else if constexpr (__is_same(T, String)) {
    return compare(a, b) < 0;
  } else {
    return a < b;
  }
}

}  // namespace swathe
