// The rows of generate_series.
#pragma once

#include "storage/source.h"

namespace swathe {

/// One integer-backed column: first, first + step, ..., up to and including `last`. Step is not 0.
SourcePtr make_series(Field column, int64_t first, int64_t last, int64_t step);

}  // namespace swathe
