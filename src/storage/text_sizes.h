// Readers that know the sizes of strings without touching their bytes.
#pragma once

#include "storage/source.h"

namespace swathe {

/// Sizes in bytes, both inclusive.
struct SizeRange {
  uint32_t min = 0;
  uint32_t max = UINT32_MAX;
};

/// A SplitReader may also be this.
class TextSizes {
 public:
  virtual ~TextSizes() = default;

  /// Whether keep_sizes() may be called for this column of the current window.
  virtual bool has_sizes(size_t column) const = 0;
  /// Clears the mask where a string is NULL or its size is not within `sizes`. The mask has a byte
  /// for each row that read() would give.
  virtual void keep_sizes(size_t column, const Selection* rows, SizeRange sizes,
                          std::span<uint8_t> mask) const = 0;
};

}  // namespace swathe
