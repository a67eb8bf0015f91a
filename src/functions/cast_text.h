// The kernels of casts to and from text, for every type that is not nested.
#pragma once

#include "functions/kernel_function.h"

namespace swathe {

Kernel to_text_kernel(const Type& from);
Kernel from_text_kernel(const Type& to);

/// Goes by the digits that the number is sure of, so that 0.285 rounds up although its double is
/// just below that.
Kernel floating_to_decimal_kernel(const Type& from, const Type& to);

}  // namespace swathe
