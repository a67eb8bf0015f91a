// Converts between SQL values and Python objects. The caller holds the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include "swathe/result.h"

namespace swathe::python {

/// Call once, before the others.
void import_value_types();

/// A list of tuples. With `as_text`, each value is cast to text.
nanobind::list rows_of(const Chunk& chunk, size_t column_count, bool as_text);

/// The result refers to the object's own memory, so nothing else may hold its lists and dicts. They
/// must not hold themselves either.
Datum parameter_of(nanobind::handle object);

}  // namespace swathe::python
