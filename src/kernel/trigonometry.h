// The hyperbolic and special functions, and trigonometry in degrees.
#pragma once

#include "kernel/mathematics.h"

namespace swathe {

struct Cot {
  static constexpr FunctionInfo kInfo{.name = "cot",
                                      .summary = "The cotangent of radians.",
                                      .example = "cot(0)",
                                      .result = "Infinity"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    const Fault fault = Tan::apply(x, out);
    out = 1 / out;
    return fault;
  }
};

struct Sinh {
  static constexpr FunctionInfo kInfo{
      .name = "sinh", .summary = "The hyperbolic sine.", .example = "sinh(0)", .result = "0"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_sinh(x); }
};

struct Cosh {
  static constexpr FunctionInfo kInfo{
      .name = "cosh", .summary = "The hyperbolic cosine.", .example = "cosh(0)", .result = "1"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_cosh(x); }
};

struct Tanh {
  static constexpr FunctionInfo kInfo{
      .name = "tanh", .summary = "The hyperbolic tangent.", .example = "tanh(99)", .result = "1"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_tanh(x); }
};

struct Asinh {
  static constexpr FunctionInfo kInfo{
      .name = "asinh", .summary = "The inverse of `sinh`.", .example = "asinh(0)", .result = "0"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_asinh(x); }
};

struct Acosh {
  static constexpr FunctionInfo kInfo{
      .name = "acosh", .summary = "The inverse of `cosh`.", .example = "acosh(1)", .result = "0"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_acosh(x);
    return fault_if(x < 1, Fault::kOverflow);
  }
};

struct Atanh {
  static constexpr FunctionInfo kInfo{.name = "atanh",
                                      .summary = "The inverse of `tanh`.",
                                      .example = "atanh(1)",
                                      .result = "Infinity"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = __builtin_atanh(x);
    return fault_if(x < -1 || x > 1, Fault::kOverflow);
  }
};

struct Erf {
  static constexpr FunctionInfo kInfo{
      .name = "erf", .summary = "The error function.", .example = "erf(0)", .result = "0"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_erf(x); }
};

struct Erfc {
  static constexpr FunctionInfo kInfo{
      .name = "erfc", .summary = "`1 - erf(x)`, precisely.", .example = "erfc(0)", .result = "1"};

  SWATHE_KERNEL static void apply(double x, double& out) { out = __builtin_erfc(x); }
};

/// The sine of degrees, turned on by `quarters` right angles. It is exact where it is 0, ½ or 1.
SWATHE_KERNEL double sine_of_degrees(double x, int quarters) {
  if (is_infinite(x) || x != x) return x - x;
  const double angle = __builtin_fmod(x, 360), turns = __builtin_rint(angle / 90);
  const double rest = angle - 90 * turns, radians = rest * (Pi::kValue / 180);
  const int quadrant = (int(turns) + quarters) & 3;
  const double sine = (quadrant & 1) != 0          ? __builtin_cos(radians)
                      : __builtin_fabs(rest) == 30 ? rest / 60
                                                   : __builtin_sin(radians);
  return (quadrant < 2 ? sine : -sine) + 0.0;
}

/// The tangent of degrees, or with `inverse` the cotangent. It is exact where it is 0 or 1.
SWATHE_KERNEL Fault tangent_of_degrees(double x, bool inverse, double& out) {
  out = sine_of_degrees(x, inverse) / sine_of_degrees(x, !inverse) + 0.0;
  if (__builtin_fabs(__builtin_fmod(x, 90)) == 45) out = __builtin_rint(out);
  return fault_if(is_infinite(x), Fault::kOverflow);
}

struct Sind {
  static constexpr FunctionInfo kInfo{
      .name = "sind", .summary = "The sine of degrees.", .example = "sind(30)", .result = "0.5"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = sine_of_degrees(x, 0);
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Cosd {
  static constexpr FunctionInfo kInfo{
      .name = "cosd", .summary = "The cosine of degrees.", .example = "cosd(60)", .result = "0.5"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = sine_of_degrees(x, 1);
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Tand {
  static constexpr FunctionInfo kInfo{
      .name = "tand", .summary = "The tangent of degrees.", .example = "tand(45)", .result = "1"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    return tangent_of_degrees(x, false, out);
  }
};

struct Cotd {
  static constexpr FunctionInfo kInfo{
      .name = "cotd", .summary = "The cotangent of degrees.", .example = "cotd(90)", .result = "0"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    return tangent_of_degrees(x, true, out);
  }
};

struct Asind {
  static constexpr FunctionInfo kInfo{.name = "asind",
                                      .summary = "The inverse sine, in degrees.",
                                      .example = "asind(0.5)",
                                      .result = "30"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    const Fault fault = Asin::apply(x, out);
    out = __builtin_fabs(x) == 0.5 ? 60 * x : out / (Pi::kValue / 180);
    return fault;
  }
};

struct Acosd {
  static constexpr FunctionInfo kInfo{.name = "acosd",
                                      .summary = "The inverse cosine, in degrees.",
                                      .example = "acosd(0.5)",
                                      .result = "60"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    const Fault fault = Acos::apply(x, out);
    out = __builtin_fabs(x) == 0.5 ? 90 - 60 * x : out / (Pi::kValue / 180);
    return fault;
  }
};

struct Atan2d {
  static constexpr FunctionInfo kInfo{.name = "atan2d",
                                      .summary = "`atan2`, in degrees.",
                                      .example = "atan2d(1, 0)",
                                      .result = "90"};

  SWATHE_KERNEL static void apply(double y, double x, double& out) {
    out = __builtin_atan2(y, x) / (Pi::kValue / 4) * 45;
  }
};

struct Atand {
  static constexpr FunctionInfo kInfo{.name = "atand",
                                      .summary = "The inverse tangent, in degrees.",
                                      .example = "atand(1)",
                                      .result = "45"};

  SWATHE_KERNEL static void apply(double x, double& out) { Atan2d::apply(x, 1, out); }
};

}  // namespace swathe
