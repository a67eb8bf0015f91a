// Functions that count, classify or factor numbers.
#pragma once

#include "kernel/arithmetic.h"
#include "kernel/hash.h"

namespace swathe {

struct Gcd {
  static constexpr FunctionInfo kInfo{.name = "gcd",
                                      .summary = "The greatest common divisor.",
                                      .example = "gcd(12, -18)",
                                      .result = "6"};

  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    while (b != 0) {
      const T rest = b == -1 ? 0 : a % b;
      a = b, b = rest;
    }
    return Abs::apply(a, out);
  }
};

struct Lcm {
  static constexpr FunctionInfo kInfo{.name = "lcm",
                                      .summary = "The least common multiple.",
                                      .example = "lcm(4, 6)",
                                      .result = "12"};

  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    out = 0;
    if (a == 0 || b == 0) return Fault::kNone;
    T divisor, product;
    if (Gcd::apply(a, b, divisor) != Fault::kNone ||
        __builtin_mul_overflow(a / divisor, b, &product))
      return Fault::kOverflow;
    return Abs::apply(product, out);
  }
};

struct Factorial {
  static constexpr FunctionInfo kInfo{.name = "factorial",
                                      .summary = "The product of 1 to n, for n up to 33.",
                                      .example = "factorial(5)",
                                      .result = "120"};

  SWATHE_KERNEL static Fault apply(int64_t n, Int128& out) {
    if (n < 0 || n > 33) return Fault::kOverflow;
    for (out = 1; n > 1; --n) out *= n;
    return Fault::kNone;
  }
};

struct Scale {
  static constexpr FunctionInfo kInfo{.name = "scale",
                                      .summary = "The digits after the point in a decimal's type.",
                                      .example = "scale(8.410)",
                                      .result = "3"};

  SWATHE_KERNEL static void apply(Int128 /*x*/, int32_t scale, int32_t& out) { out = scale; }
};

struct MinScale {
  static constexpr FunctionInfo kInfo{.name = "min_scale",
                                      .summary = "The same, without the zeros at the end.",
                                      .example = "min_scale(8.410)",
                                      .result = "2"};

  SWATHE_KERNEL static void apply(Int128 x, int32_t scale, int32_t& out) {
    for (out = scale; out > 0 && x % 10 == 0; x /= 10) --out;
  }
};

struct ExactSign {
  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T x, int8_t& out) {
    out = int8_t((x > 0) - (x < 0));
  }
};

struct WidthBucket {
  static constexpr FunctionInfo kInfo{
      .name = "width_bucket",
      .summary =
          "`(x, low, high, n)` numbers n equal buckets from 1, and gives the one that holds x; or "
          "0 or n + 1. `(x, list)` counts the bounds in an ascending list that are at most x.",
      .example = "width_bucket(5.35, 0, 10, 5)",
      .result = "3"};

  SWATHE_KERNEL static Fault apply(double x, double low, double high, int32_t count, int64_t& out) {
    if (x != x || low - low != 0 || high - high != 0) return Fault::kInvalidWidthBucket;
    return place(x, low, high, count, out);
  }
  SWATHE_KERNEL static Fault apply(Int128 x, Int128 low, Int128 high, int32_t count, int64_t& out) {
    return place(x, low, high, count, out);
  }

 private:
  template <class T>
  SWATHE_KERNEL static Fault place(T x, T low, T high, int64_t count, int64_t& out) {
    if (count <= 0 || low == high) return Fault::kInvalidWidthBucket;
    const bool rising = low < high;
    if (rising ? x < low : x > low) {
      out = 0;
    } else if (rising ? x >= high : x <= high) {
      out = count + 1;
    } else {
      out = lesser(share(x, low, high, count) + 1, count);
    }
    return Fault::kNone;
  }

  SWATHE_KERNEL static int64_t share(double x, double low, double high, int64_t count) {
    const double shrink = is_infinite((high - low) * double(count)) ? 0x1p-40 : 1;
    return int64_t(double(count) * (x * shrink - low * shrink) / (high * shrink - low * shrink));
  }
  /// Multiplies and divides bit by bit where the product does not fit.
  SWATHE_KERNEL static int64_t share(Int128 x, Int128 low, Int128 high, int64_t count) {
    const UInt128 part = low < high ? UInt128(x) - UInt128(low) : UInt128(low) - UInt128(x),
                  whole = low < high ? UInt128(high) - UInt128(low) : UInt128(low) - UInt128(high);
    if (whole >> 96 == 0) return int64_t(part * UInt128(count) / whole);
    int64_t quotient = 0;
    UInt128 rest = 0;
    const auto add = [&](UInt128 more) {
      const bool carries = more >= whole - rest;
      rest = carries ? more - (whole - rest) : rest + more;
      quotient += carries;
    };
    for (int bit = 30; bit >= 0; --bit) {
      quotient *= 2;
      add(rest);
      if ((count >> bit & 1) != 0) add(part);
    }
    return quotient;
  }
};

struct IsNan {
  static constexpr FunctionInfo kInfo{.name = "isnan",
                                      .summary = "Tests for NaN.",
                                      .example = "isnan('NaN'::float8)",
                                      .result = "true"};

  SWATHE_KERNEL static void apply(double x, bool& out) { out = x != x; }
};

struct IsInf {
  static constexpr FunctionInfo kInfo{.name = "isinf",
                                      .summary = "Tests for either infinity.",
                                      .example = "isinf(1e308)",
                                      .result = "false"};

  SWATHE_KERNEL static void apply(double x, bool& out) { out = is_infinite(x); }
};

struct IsFiniteNumber {
  static constexpr FunctionInfo kInfo{.name = "isfinite",
                                      .summary = "Tests that it is neither.",
                                      .example = "isfinite(1e308)",
                                      .result = "true"};

  SWATHE_KERNEL static void apply(double x, bool& out) { out = x - x == 0; }
};

struct SeededRandom {
  static constexpr FunctionInfo kInfo{
      .name = "seeded_random",
      .summary =
          "`(seed, n)` is the nth number, from 0 to just under 1, of the sequence for a seed.",
      .example = "seeded_random(7, 1) = seeded_random(7, 1)",
      .result = "true"};

  SWATHE_KERNEL static void apply(int64_t seed, int64_t n, double& out) {
    out = double(hash_word(hash_word(seed) + uint64_t(n) * 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
  }
};

}  // namespace swathe
