// Mathematical functions on doubles, with PostgreSQL's rules for what is an error.
#pragma once

#include "kernel/scalar.h"

namespace swathe {

struct Floor {
  static constexpr FunctionInfo kInfo{
      .name = "floor", .summary = "Rounds down.", .example = "floor(-1.5)", .result = "-2"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_floor(x); }
};

struct Ceil {
  static constexpr FunctionInfo kInfo{
      .name = "ceil", .summary = "Rounds up.", .example = "ceil(-1.5)", .result = "-1"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_ceil(x); }
};

/// Applies Op, which rounds to a whole number, at `digits` places after the point.
template <class Op>
SWATHE_KERNEL Fault round_at(double x, int64_t digits, double& out) {
  const double unit = __builtin_pow(10, lesser(__builtin_fabs(double(digits)), 308.0));
  const double scaled = digits < 0 ? x / unit : x * unit;
  Op::apply(scaled, out);
  out = digits < -308 && !is_infinite(x) ? x * 0 : digits < 0 ? out * unit : out / unit;
  if (!(__builtin_fabs(scaled) < 0x1p52)) out = x;  // It has no digits that far down.
  return fault_if(is_infinite(out) && !is_infinite(x), Fault::kOverflow);
}

struct Round {
  static constexpr FunctionInfo kInfo{
      .name = "round",
      .summary =
          "Rounds to a whole number, or to some digits. Halves go away from zero, except that "
          "`round(double)` takes them to the even neighbour.",
      .example = "round(2.345, 2)",
      .result = "2.35"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_rint(x); }
  SWATHE_KERNEL static Fault apply(double x, int64_t digits, double& out) {
    return round_at<AwayFromZero>(x, digits, out);
  }

 private:
  struct AwayFromZero {
    SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_round(x); }
  };
};

struct Trunc {
  static constexpr FunctionInfo kInfo{.name = "trunc",
                                      .summary = "Rounds towards zero, at some digits if given.",
                                      .example = "trunc(-2.78, 1)",
                                      .result = "-2.7"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_trunc(x); }
  SWATHE_KERNEL static Fault apply(double x, int64_t digits, double& out) {
    return round_at<Trunc>(x, digits, out);
  }
};

struct Pi {
  static constexpr FunctionInfo kInfo{
      .name = "pi", .summary = "The constant.", .example = "pi()", .result = "3.141592653589793"};
  static constexpr double kValue = 3.14159265358979323846;

  SWATHE_KERNEL static void apply(double& out) { out = kValue; }
};

struct Sign {
  static constexpr FunctionInfo kInfo{
      .name = "sign", .summary = "-1, 0 or 1.", .example = "sign(-8.4)", .result = "-1"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = (x > 0) - (x < 0); }
};

struct Sqrt {
  static constexpr FunctionInfo kInfo{
      .name = "sqrt", .summary = "The square root.", .example = "sqrt(2.25)", .result = "1.5"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_sqrt(x);
    return fault_if(x < 0, Fault::kInvalidPower);
  }
};

struct Cbrt {
  static constexpr FunctionInfo kInfo{
      .name = "cbrt", .summary = "The cube root.", .example = "cbrt(-8)", .result = "-2"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_cbrt(x); }
};

struct Exp {
  static constexpr FunctionInfo kInfo{
      .name = "exp", .summary = "e to a power.", .example = "exp(0)", .result = "1"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_exp(x);
    return fault_if((is_infinite(out) || out == 0) && !is_infinite(x), Fault::kOverflow);
  }
};

struct Ln {
  static constexpr FunctionInfo kInfo{
      .name = "ln", .summary = "The natural logarithm.", .example = "ln(1)", .result = "0"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_log(x);
    return fault_if(x <= 0, Fault::kInvalidLogarithm);
  }
};

struct Log2 {
  static constexpr FunctionInfo kInfo{
      .name = "log2", .summary = "The logarithm to base 2.", .example = "log2(8)", .result = "3"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_log2(x);
    return fault_if(x <= 0, Fault::kInvalidLogarithm);
  }
};

struct Log {
  static constexpr FunctionInfo kInfo{.name = "log",
                                      .summary = "The logarithm to base 10, or `log(base, x)`.",
                                      .example = "log(100)",
                                      .result = "2"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_log10(x);
    return fault_if(x <= 0, Fault::kInvalidLogarithm);
  }
  SWATHE_KERNEL static Fault apply(double base, double x, double& out) {
    if (base <= 0 || x <= 0) return Fault::kInvalidLogarithm;
    out = base == 10 ? __builtin_log10(x) : __builtin_log2(x) / __builtin_log2(base);
    return fault_if(base == 1, Fault::kDivisionByZero);
  }
};

struct Power {
  static constexpr FunctionInfo kInfo{.name = "power",
                                      .summary = "Raises to a power.",
                                      .example = "power(2, 10)",
                                      .result = "1024"};

  SWATHE_KERNEL static Fault apply(double x, double y, double& out) {
    out = __builtin_pow(x, y);
    if (x != x || y != y) return Fault::kNone;
    if ((x == 0 && y < 0) || (x < 0 && __builtin_floor(y) != y)) return Fault::kInvalidPower;
    if (is_infinite(x) || is_infinite(y)) return Fault::kNone;
    return fault_if(is_infinite(out) || (out == 0 && x != 0), Fault::kOverflow);
  }
};

struct Sin {
  static constexpr FunctionInfo kInfo{
      .name = "sin", .summary = "The sine of radians.", .example = "sin(0)", .result = "0"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_sin(x);
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Cos {
  static constexpr FunctionInfo kInfo{
      .name = "cos", .summary = "The cosine of radians.", .example = "cos(0)", .result = "1"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_cos(x);
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Tan {
  static constexpr FunctionInfo kInfo{
      .name = "tan", .summary = "The tangent of radians.", .example = "tan(0)", .result = "0"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_tan(x);
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Asin {
  static constexpr FunctionInfo kInfo{
      .name = "asin", .summary = "The inverse sine.", .example = "asin(0)", .result = "0"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_asin(x);
    return fault_if(x < -1 || x > 1, Fault::kOverflow);
  }
};

struct Acos {
  static constexpr FunctionInfo kInfo{
      .name = "acos", .summary = "The inverse cosine.", .example = "acos(1)", .result = "0"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_acos(x);
    return fault_if(x < -1 || x > 1, Fault::kOverflow);
  }
};

struct Atan {
  static constexpr FunctionInfo kInfo{
      .name = "atan", .summary = "The inverse tangent.", .example = "atan(0)", .result = "0"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_atan(x); }
};

struct Degrees {
  static constexpr FunctionInfo kInfo{.name = "degrees",
                                      .summary = "Radians to degrees.",
                                      .example = "degrees(pi())",
                                      .result = "180"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = x / (Pi::kValue / 180);
    return fault_if(is_infinite(out) && !is_infinite(x), Fault::kOverflow);
  }
};

struct Radians {
  static constexpr FunctionInfo kInfo{.name = "radians",
                                      .summary = "Degrees to radians.",
                                      .example = "radians(180)",
                                      .result = "3.141592653589793"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = x * (Pi::kValue / 180);
    return fault_if(out == 0 && x != 0, Fault::kOverflow);
  }
};

struct Atan2 {
  static constexpr FunctionInfo kInfo{.name = "atan2",
                                      .summary = "`atan2(y, x)` is the angle of the point (x, y).",
                                      .example = "atan2(0, 1)",
                                      .result = "0"};

  SWATHE_KERNEL static void apply(double y, double x, double& out) { out = __builtin_atan2(y, x); }
};

}  // namespace swathe
