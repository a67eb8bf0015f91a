// Parquet files as a source.
#pragma once

#include "storage/source.h"

namespace swathe {

/// Reads the files that the paths or globs name, in order, as one table. Throws if one names no
/// file, or if the files' columns disagree.
SourcePtr open_parquet(std::span<const std::string> patterns);

}  // namespace swathe
