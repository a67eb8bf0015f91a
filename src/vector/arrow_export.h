// Hands batches to other libraries through Arrow's C data interface.
#pragma once

#include "vector/vector.h"

struct ArrowArray;
struct ArrowSchema;

namespace swathe {

/// Both export a struct with one child for each column. The caller must release `out`. `zone` is
/// the one that readers are to show a TIMESTAMPTZ in.
void export_schema(const Schema& schema, ArrowSchema& out, std::string_view zone = "UTC");
void export_batch(const Schema& schema, const Batch& batch, ArrowArray& out);

}  // namespace swathe
