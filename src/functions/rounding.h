// Kernels that drop an integer's last digits, for rounding functions and casts.
#pragma once

#include "functions/kernel_function.h"
#include "kernel/conversion.h"

namespace swathe {

/// Divides by `divisor`, rounding as `Rounding` does, and multiplies by `multiplier`.
template <class Rounding>
Kernel rounding_kernel(Int128 divisor, Int128 multiplier = 1) {
  using Op = RoundToMultiple<Rounding>;
  return {
      {kLoop<Op, int64_t(int64_t, int64_t, int64_t)>, kLoop<Op, Int128(Int128, Int128, Int128)>},
      rising_outcome<Op, Int128, Int128, Int128, Int128>,
      {divisor, multiplier}};
}

}  // namespace swathe
