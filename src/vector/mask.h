// Masks: one byte for each row, 0 or 1. Validity and booleans both have this form.
#pragma once

#include "vector/vector.h"

namespace swathe {

using Mask = std::span<const uint8_t>;

uint32_t count_set(Mask mask);

/// The positions that are set, in ascending order.
Selection select_set(Mask mask);

/// The elements of `rows` at the positions that are set.
Selection keep_set(Rows rows, Mask mask);

/// The rows of `vector` at the positions that are set, of which there are `count`. Quicker than a
/// gather unless they are few.
Vector compress(const Vector& vector, Mask mask, uint32_t count);

/// Writes, for each position, `start` plus the number of those up to and at it that are set.
void running_count(Mask mask, uint32_t start, uint32_t* to);

/// A mask of the positions that are not set.
Array<uint8_t> inverted(Mask mask);

/// 0, 1, ..., size - 1.
Selection all_rows(uint32_t size);

/// A mask of the rows of `booleans`, in any encoding, that are TRUE rather than FALSE or NULL.
Array<uint8_t> true_mask(const Vector& booleans);

/// The validity, for Vector::set_validity, of `size` rows that are valid in both `a` and `b`.
/// Either may be null.
Owner both_valid(const Owner& a, const Owner& b, uint32_t size);

}  // namespace swathe
