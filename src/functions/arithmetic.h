// Integer kernels that casts and date arithmetic share with the operators.
#pragma once

#include "functions/kernel_function.h"

namespace swathe {

Kernel plus_kernel();
Kernel minus_kernel();

/// Multiplies by `factor`, which may be 1.
Kernel scale_up_kernel(Int128 factor);

/// Divides two integers into a double.
Kernel ratio_kernel();

}  // namespace swathe
