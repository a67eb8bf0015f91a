// Checks a function's vector loop, and what it promises about faults and ranges, against apply_row.
#pragma once

#include "functions/function.h"

namespace swathe {

/// Every scalar type, some with several scales.
const std::vector<Type>& sample_types();

/// Ordinary and edge values. Integers keep within `bits` bits.
std::vector<Value> sample_values(const Type& type, int bits);

/// Adds a test failure for the first disagreement, if there is one, and returns false.
bool check_on(const ScalarFunction& function, std::span<const Vector> arguments, uint32_t size);

/// Runs check_on over sample values in random encodings and widths. The last arguments are the
/// constants `fixed`.
void check_on_samples(const ScalarFunction& function, std::span<const Value> fixed = {});

}  // namespace swathe
