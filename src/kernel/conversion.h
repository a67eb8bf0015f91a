// Conversions between numbers: changes of scale, and to and from floating point.
#pragma once

#include "kernel/scalar.h"

namespace swathe {

/// Keeps the value. The caller checks it against the new type's range.
struct Identity {
  template <class T>
  SWATHE_KERNEL static void apply(const T& x, T& out) {
    out = x;
  }
};

struct IsNonZero {
  SWATHE_KERNEL static void apply(int64_t x, bool& out) { out = x != 0; }
};

// Four ways to divide by a positive divisor.

struct DivideToNearest {
  /// Halves round away from zero.
  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T x, T divisor, T& out) {
    const T rest = x % divisor, half = divisor - divisor / 2;
    out = x / divisor + (rest >= half) - (rest <= -half);
  }
};

struct DivideDown {
  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T x, T divisor, T& out) {
    out = floor_divide(x, divisor);
  }
};

struct DivideUp {
  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T x, T divisor, T& out) {
    out = x / divisor + (x % divisor > 0);
  }
};

struct DivideTowardsZero {
  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T x, T divisor, T& out) {
    out = x / divisor;
  }
};

/// Divides as Rounding does and multiplies again, which makes the last digits zero.
template <class Rounding>
struct RoundToMultiple {
  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T x, T divisor, T multiplier, T& out) {
    Rounding::apply(x, divisor, out);
    return fault_if(__builtin_mul_overflow(out, multiplier, &out), Fault::kOverflow);
  }
};

/// The double nearest to the exact quotient of two integers. This is both the cast of a decimal and
/// the division of two.
struct Ratio {
  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T a, T b, double& out) {
    if constexpr (sizeof(T) <= 4) {
      out = double(a) / double(b);
    } else if ((fits_double(a) && fits_double(b)) || a == 0 || b == 0) {
      out = a == 0 ? 0 : double(int64_t(a)) / double(int64_t(b));
    } else {
      const double quotient = long_division(magnitude(a), magnitude(b));
      out = (a < 0) == (b < 0) ? quotient : -quotient;
    }
    out += 0.0;  // Exact numbers have no negative zero.
    return fault_if(b == 0, Fault::kDivisionByZero);
  }

 private:
  SWATHE_KERNEL static bool fits_double(auto x) { return x >> 53 == 0 || x >> 53 == -1; }
  SWATHE_KERNEL static UInt128 magnitude(Int128 x) { return x < 0 ? -UInt128(x) : UInt128(x); }

  SWATHE_KERNEL static int leading_zeros(UInt128 x) {
    return x >> 64 != 0 ? __builtin_clzll(uint64_t(x >> 64)) : 64 + __builtin_clzll(uint64_t(x));
  }

  /// Finds more bits than a double has, and sets the last one if anything is left, so that the one
  /// rounding at the end is right.
  SWATHE_KERNEL static double long_division(UInt128 dividend, UInt128 divisor) {
    UInt128 quotient = dividend / divisor, rest = dividend % divisor;
    const int step = greater(1, lesser(leading_zeros(divisor), 56));
    int exponent = 0;
    for (; quotient >> 55 == 0; exponent -= step) {
      quotient = quotient << step | (rest << step) / divisor;
      rest = (rest << step) % divisor;
    }
    const int excess = greater(0, 65 - leading_zeros(quotient));
    const bool inexact = rest != 0 || quotient >> excess << excess != quotient;
    return double(int64_t(quotient >> excess) | inexact) *
           __builtin_bit_cast(double, uint64_t(1023 + exponent + excess) << 52);
  }
};

struct RatioAsReal {
  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T a, T b, float& out) {
    double quotient;
    Ratio::apply(a, b, quotient);
    out = float(quotient);
  }
};

struct ToFloating {
  template <class T, FloatingPoint Out>
  SWATHE_KERNEL static void apply(T x, Out& out) {
    out = Out(x);
  }
};

struct DoubleToReal {
  SWATHE_KERNEL static Fault apply(double x, float& out) {
    out = float(x);
    return fault_if(is_infinite(out) != is_infinite(x) || (out == 0) != (x == 0), Fault::kOverflow);
  }
};

struct FloatingToInteger {
  /// Halves round to even.
  template <FloatingPoint T>
  SWATHE_KERNEL static Fault apply(T x, int64_t& out) {
    const double whole = __builtin_rint(x);
    const bool fits = (whole >= -0x1p63) & (whole < 0x1p63);
    out = int64_t(fits ? whole : 0);
    return fault_if(!fits, Fault::kOverflow);
  }
};

}  // namespace swathe
