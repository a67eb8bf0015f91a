// Working with vectors of lists and structs.
//
// Lists may share their elements, come in any order and leave elements unused, so that gathering or
// slicing them moves only their entries. A NULL list has an entry like any other, and a NULL struct
// has fields like any other. Code that can fail must therefore look only at what these give.
#pragma once

#include "vector/vector.h"

namespace swathe {

inline std::span<const ListEntry> entries_of(const Vector& lists) {
  return {lists.data<ListEntry>(), lists.size()};
}
/// In any encoding.
inline const Vector& elements_of(const Vector& lists) { return lists.children()[0]; }

/// The same entries and NULLs over other elements, of which there are as many.
Vector with_elements(const Vector& lists, Vector elements);

/// The same lists over exactly their elements, in order. NULL lists are empty.
Vector compact_lists(const Vector& lists);

/// The same lists over not many more elements than they use. Those that share elements still do.
Vector trim_lists(const Vector& lists);

/// For each element of compact lists, the row that it belongs to.
Selection owners_of(const Vector& lists);

/// The number of elements in the lists that are not NULL.
uint64_t count_elements(const Vector& lists);

/// One field, which is also NULL where the struct is.
Vector field_of(const Vector& structs, size_t index);

/// Also NULL where `validity`, which may be null, says so.
Vector with_nulls(Vector vector, const Owner& validity);

/// The given rows where `valid` is set, and NULL elsewhere. There `rows` must be 0, and `vector`
/// may then be empty.
Vector gather_or_null(const Vector& vector, Rows rows, const Array<uint8_t>& valid);

}  // namespace swathe
