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

// The functions of degrees are scaled so that they are exact at 30, 45, 60 and 90.

inline constexpr double kDegree = Pi::kValue / 180;

/// An angle as one from 0 to 90 degrees, and the signs of its sine and cosine.
struct Quadrant {
  double angle;
  double sine_sign = 1, cosine_sign = 1;

  SWATHE_KERNEL explicit Quadrant(double degrees) : angle(__builtin_fmod(degrees, 360)) {
    if (angle < 0) angle = -angle, sine_sign = -1;
    if (angle > 180) angle = 360 - angle, sine_sign = -sine_sign;
    if (angle > 90) angle = 180 - angle, cosine_sign = -1;
  }

  SWATHE_KERNEL double sine() const {
    return sine_sign * (angle <= 30 ? low_sine(angle) : low_cosine(90 - angle));
  }
  SWATHE_KERNEL double cosine() const {
    return cosine_sign * (angle <= 60 ? low_cosine(angle) : low_sine(90 - angle));
  }
  SWATHE_KERNEL double tangent() const { return sine() / cosine(); }
  SWATHE_KERNEL double cotangent() const { return cosine() / sine(); }

 private:
  SWATHE_KERNEL static double low_sine(double x) {
    return __builtin_sin(x * kDegree) / __builtin_sin(30 * kDegree) / 2;
  }
  SWATHE_KERNEL static double low_cosine(double x) {
    return 1 - (1 - __builtin_cos(x * kDegree)) / (1 - __builtin_cos(60 * kDegree)) / 2;
  }
};

/// For x from 0 to 1.
SWATHE_KERNEL double inverse_sine(double x, bool complement) {
  const double angle = x <= 0.5 ? __builtin_asin(x) / __builtin_asin(0.5) * 30
                                : __builtin_acos(x) / __builtin_acos(0.5) * 60;
  return (x <= 0.5) == complement ? 90 - angle : angle;
}

struct Sind {
  static constexpr FunctionInfo kInfo{
      .name = "sind", .summary = "The sine of degrees.", .example = "sind(30)", .result = "0.5"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = Quadrant(x).sine();
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Cosd {
  static constexpr FunctionInfo kInfo{
      .name = "cosd", .summary = "The cosine of degrees.", .example = "cosd(60)", .result = "0.5"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = Quadrant(x).cosine();
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Tand {
  static constexpr FunctionInfo kInfo{
      .name = "tand", .summary = "The tangent of degrees.", .example = "tand(45)", .result = "1"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = Quadrant(x).tangent() / Quadrant(45).tangent() + 0.0;
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Cotd {
  static constexpr FunctionInfo kInfo{
      .name = "cotd", .summary = "The cotangent of degrees.", .example = "cotd(90)", .result = "0"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = Quadrant(x).cotangent() / Quadrant(45).cotangent() + 0.0;
    return fault_if(is_infinite(x), Fault::kOverflow);
  }
};

struct Asind {
  static constexpr FunctionInfo kInfo{.name = "asind",
                                      .summary = "The inverse sine, in degrees.",
                                      .example = "asind(0.5)",
                                      .result = "30"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = x < 0 ? -inverse_sine(-x, false) : inverse_sine(x, false);
    return fault_if(x < -1 || x > 1, Fault::kOverflow);
  }
};

struct Acosd {
  static constexpr FunctionInfo kInfo{.name = "acosd",
                                      .summary = "The inverse cosine, in degrees.",
                                      .example = "acosd(0.5)",
                                      .result = "60"};

  SWATHE_KERNEL static Fault apply(double x, double& out) {
    out = x < 0 ? 90 + inverse_sine(-x, false) : inverse_sine(x, true);
    return fault_if(x < -1 || x > 1, Fault::kOverflow);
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
