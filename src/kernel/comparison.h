// The comparison operators and NOT, for every scalar layout. The order is that of order.h.
#pragma once

#include "kernel/order.h"
#include "kernel/scalar.h"

namespace swathe {

struct Equal {
  static constexpr FunctionInfo kInfo{
      .name = "eq", .summary = "Equal. NaN equals itself.", .example = "1.0 = 1", .result = "true"};

  template <class T>
  SWATHE_KERNEL static void apply(const T& a, const T& b, bool& out) {
    out = is_equal(a, b);
  }
};

struct NotEqual {
  static constexpr FunctionInfo kInfo{
      .name = "ne", .summary = "Not equal.", .example = "'a' <> 'A'", .result = "true"};

  template <class T>
  SWATHE_KERNEL static void apply(const T& a, const T& b, bool& out) {
    out = !is_equal(a, b);
  }
};

struct Less {
  static constexpr FunctionInfo kInfo{.name = "lt",
                                      .summary = "Less. Text compares bytewise.",
                                      .example = "'Z' < 'a'",
                                      .result = "true"};

  template <class T>
  SWATHE_KERNEL static void apply(const T& a, const T& b, bool& out) {
    out = is_less(a, b);
  }
};

struct LessOrEqual {
  static constexpr FunctionInfo kInfo{
      .name = "le", .summary = "Less or equal.", .example = "2 <= 1", .result = "false"};

  template <class T>
  SWATHE_KERNEL static void apply(const T& a, const T& b, bool& out) {
    out = !is_less(b, a);
  }
};

struct Greater {
  static constexpr FunctionInfo kInfo{.name = "gt",
                                      .summary = "Greater. NaN is above every number.",
                                      .example = "'NaN'::float8 > 1",
                                      .result = "true"};

  template <class T>
  SWATHE_KERNEL static void apply(const T& a, const T& b, bool& out) {
    out = is_less(b, a);
  }
};

struct GreaterOrEqual {
  static constexpr FunctionInfo kInfo{.name = "ge",
                                      .summary = "Greater or equal.",
                                      .example = "INTERVAL '1 month' >= INTERVAL '30 days'",
                                      .result = "true"};

  template <class T>
  SWATHE_KERNEL static void apply(const T& a, const T& b, bool& out) {
    out = !is_less(a, b);
  }
};

struct Not {
  static constexpr FunctionInfo kInfo{
      .name = "not", .summary = "Logical negation.", .example = "NOT 1 = 2", .result = "true"};

  SWATHE_KERNEL static void apply(int8_t x, bool& out) { out = x == 0; }
};

}  // namespace swathe
