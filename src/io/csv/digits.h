// Reads a column's numbers of the common form: up to 18 digits without a leading zero, with perhaps
// a minus before them and a decimal mark among them.
#pragma once

#include "functions/digits.h"
#include "io/csv/cells.h"
#include "vector/vector.h"

namespace swathe::csv {

inline constexpr int kMostDigits = 18;

struct CommonNumbers {
  CommonNumbers(CellSpan cells, char mark);

  Array<int64_t> digits;  ///< Each value without its mark.
  Array<uint8_t> scales;  ///< Its digits after the mark.
  /// The rows of any other form, in order. They are zero in both arrays.
  Selection others;
  int whole = 0;  ///< The most digits before the mark.
  int scale = 0;  ///< The most after it.
};

}  // namespace swathe::csv
