// Arrow data in the caller's memory as a source.
#pragma once

#include "storage/source.h"

struct ArrowArrayStream;

namespace swathe {

/// Takes over the stream and drains it. The source holds on to its arrays without copying them.
SourcePtr open_arrow(ArrowArrayStream& stream);

}  // namespace swathe
