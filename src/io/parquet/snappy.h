// Decompresses Snappy, which is most of the work in scanning a typical Parquet file.
#pragma once

#include "io/parquet/hybrid.h"

namespace swathe {

/// Throws if the data is damaged. It must be followed by kPadding readable bytes.
Array<uint8_t> decompress_snappy(Bytes compressed);

}  // namespace swathe
