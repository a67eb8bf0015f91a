// What the folds of aggregates take in.
//
// Each fold is associative and commutative, and its input has the same type as its result: a row is
// the partial result of a group of one. Where order matters, the row's position is part of it.
#pragma once

#include "functions/aggregate.h"

namespace swathe {

/// What a fold takes in for some rows, whose positions count up from `first_position`. It is NULL
/// where one of the first `strict` arguments is. For `count(*)`, pass any vector without NULLs.
Vector fold_input(FoldInput input, std::span<const Vector> arguments, size_t strict,
                  int64_t first_position);

/// The type of that.
Type fold_type(FoldInput input, std::span<const Type> arguments);

}  // namespace swathe
