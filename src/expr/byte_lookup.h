// Translates dictionary codes through a table of bytes.
#pragma once

#include "vector/vector.h"

namespace swathe {

/// `table[code]` for each slot of flat integer `codes`, whose range is within the table.
Array<uint8_t> look_up_bytes(const Array<uint8_t>& table, const Vector& codes);

}  // namespace swathe
