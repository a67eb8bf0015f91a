// Hashing and matching of the columns that rows are joined or grouped by. Neither depends on a
// vector's width or encoding. NULL within a list or struct is a value like any other.
#pragma once

#include "vector/vector.h"

namespace swathe {

/// One hash for each of `size` rows, over all the columns.
Array<uint64_t> hash_rows(std::span<const Vector> columns, uint32_t size);

/// Clears `same[i]` where row i of `a` differs from row i of `b`. NULL is the same as NULL.
void clear_where_different(const Vector& a, const Vector& b, uint8_t* same);

}  // namespace swathe
