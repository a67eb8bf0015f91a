// The arithmetic operators.
//
// The integer forms work at any width, and also serve decimals, dates and times. They fault when T
// overflows; whether a result fits its SQL type is for the caller to check. The floating-point
// forms fault, as PostgreSQL's do, when finite operands give an infinity or underflow to zero.
#pragma once

#include "kernel/interval.h"
#include "kernel/scalar.h"

namespace swathe {

template <FloatingPoint T>
SWATHE_KERNEL bool became_infinite(T a, T b, T result) {
  const bool before_a = is_infinite(a), before_b = is_infinite(b), after = is_infinite(result);
  return after & !before_a & !before_b;
}

template <class Op>
SWATHE_KERNEL Fault apply_to_fields(const Interval& a, const Interval& b, Interval& out) {
  return fault_if(Op::apply(a.months, b.months, out.months) != Fault::kNone ||
                      Op::apply(a.days, b.days, out.days) != Fault::kNone ||
                      Op::apply(a.micros, b.micros, out.micros) != Fault::kNone,
                  Fault::kOverflow);
}

struct Plus {
  static constexpr FunctionInfo kInfo{.name = "plus",
                                      .summary = "Adds numbers or intervals, or days to a date.",
                                      .example = "0.1 + 0.25",
                                      .result = "0.35"};

  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    return fault_if(__builtin_add_overflow(a, b, &out), Fault::kOverflow);
  }
  template <FloatingPoint T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    out = a + b;
    return fault_if(became_infinite(a, b, out), Fault::kOverflow);
  }
  SWATHE_KERNEL static Fault apply(const Interval& a, const Interval& b, Interval& out) {
    return apply_to_fields<Plus>(a, b, out);
  }
};

struct Minus {
  static constexpr FunctionInfo kInfo{
      .name = "minus",
      .summary = "Subtracts numbers, intervals or dates, or days from a date.",
      .example = "DATE '2024-03-01' - DATE '2024-02-01'",
      .result = "29"};

  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    return fault_if(__builtin_sub_overflow(a, b, &out), Fault::kOverflow);
  }
  template <FloatingPoint T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    return Plus::apply(a, -b, out);
  }
  SWATHE_KERNEL static Fault apply(const Interval& a, const Interval& b, Interval& out) {
    return apply_to_fields<Minus>(a, b, out);
  }
};

struct Multiply {
  static constexpr FunctionInfo kInfo{.name = "multiply",
                                      .summary = "Multiplies. The scales of decimals add up.",
                                      .example = "1.5 * 0.20",
                                      .result = "0.300"};

  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    return fault_if(__builtin_mul_overflow(a, b, &out), Fault::kOverflow);
  }
  template <FloatingPoint T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    out = a * b;
    const bool underflow = (out == 0) & (a != 0) & (b != 0);
    return fault_if(became_infinite(a, b, out) | underflow, Fault::kOverflow);
  }
};

struct Divide {
  static constexpr FunctionInfo kInfo{
      .name = "divide",
      .summary = "Divides. Integers truncate towards zero, and decimals give DOUBLE.",
      .example = "-7 / 2",
      .result = "-3"};

  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    const bool overflow = (a == kMin<T>)&(b == -1);
    const T divisor = ((b == 0) | overflow) ? 1 : b;
    // Doubles divide 32-bit integers exactly, and have SIMD instructions for it.
    out = sizeof(T) <= 4 ? T(double(int32_t(a)) / double(int32_t(divisor))) : a / divisor;
    return b == 0 ? Fault::kDivisionByZero : fault_if(overflow, Fault::kOverflow);
  }
  template <FloatingPoint T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    out = a / b;
    const bool to_finite = !is_infinite(b), underflow = (out == 0) & (a != 0) & to_finite;
    const Fault fault = fault_if(became_infinite(a, b, out) | underflow, Fault::kOverflow);
    return ((b == 0) & !__builtin_isnan(a)) ? Fault::kDivisionByZero : fault;
  }
};

struct Modulo {
  static constexpr FunctionInfo kInfo{.name = "mod",
                                      .summary = "The remainder, with the sign of the dividend.",
                                      .example = "-7 % 2",
                                      .result = "-1"};

  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T a, T b, T& out) {
    const T divisor = ((b == 0) | (b == -1)) ? 1 : b;
    T quotient;
    Divide::apply(a, divisor, quotient);
    out = a - quotient * divisor;
    return fault_if(b == 0, Fault::kDivisionByZero);
  }
  SWATHE_KERNEL static Fault apply(double a, double b, double& out) {
    out = __builtin_fmod(a, b);
    return fault_if(b == 0, Fault::kDivisionByZero);
  }
};

struct Negate {
  static constexpr FunctionInfo kInfo{.name = "negate",
                                      .summary = "Changes the sign of a number or interval.",
                                      .example = "-(1 + 2)",
                                      .result = "-3"};

  template <class T>
  SWATHE_KERNEL static Fault apply(const T& x, T& out) {
    return Minus::apply(T{}, x, out);
  }
  SWATHE_KERNEL static void apply(float x, float& out) { out = -x; }
  SWATHE_KERNEL static void apply(double x, double& out) { out = -x; }
};

struct Abs {
  static constexpr FunctionInfo kInfo{
      .name = "abs", .summary = "Distance from zero.", .example = "abs(-7)", .result = "7"};

  template <SignedInteger T>
  SWATHE_KERNEL static Fault apply(T x, T& out) {
    T negated;
    const Fault fault = Negate::apply(x, negated);
    out = x < 0 ? negated : x;
    return fault;
  }
  SWATHE_KERNEL static void apply(float x, float& out) { out = __builtin_fabsf(x); }
  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_fabs(x); }
};

}  // namespace swathe
