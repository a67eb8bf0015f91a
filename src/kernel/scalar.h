// What every scalar function shares.
//
// A function is a struct with a static `apply(inputs..., Out& out)` for one row that has no NULLs.
// It returns a Fault, or void if it cannot fail. One that makes text takes an arena last: anything
// with `char* allocate(size_t)`. Callers also run it on the slots of NULL rows, so it must not trap
// on any input.
#pragma once

#include "kernel/fault.h"

namespace swathe {

/// A function's entry in the manual. `SELECT example` prints `result`, and a test checks that.
struct FunctionInfo {
  const char* name;
  const char* summary;
  const char* example;
  const char* result;
};

SWATHE_KERNEL Fault fault_if(bool condition, Fault fault) {
  return condition ? fault : Fault::kNone;
}

template <class T>
SWATHE_KERNEL T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SWATHE_KERNEL T greater(T a, T b) {
  return a < b ? b : a;
}

/// Rounds down. The divisor is positive.
template <SignedInteger T>
SWATHE_KERNEL constexpr T floor_divide(T x, T divisor) {
  return x / divisor - (x % divisor < 0);
}

/// From 0 to just under the divisor, which is positive.
template <SignedInteger T>
SWATHE_KERNEL constexpr T floor_modulo(T x, T divisor) {
  return x % divisor + (x % divisor < 0 ? divisor : 0);
}

template <FloatingPoint T>
SWATHE_KERNEL bool is_infinite(T x) {
  return (x == T(__builtin_inf())) | (x == -T(__builtin_inf()));
}

}  // namespace swathe
