// Works out with SIMD, for every byte of a block of Snappy data, where the next two tags would be
// if that byte were a tag.
#pragma once

#include "io/parquet/hybrid.h"

namespace swathe {

struct SnappySteps {
  static constexpr size_t kBlock = 1024;
  /// For whole registers, and for looking ahead of them.
  static constexpr size_t kSlack = 192;

  /// The bytes of the element, unless it is a long copy or a literal whose length follows its tag.
  alignas(64) uint8_t one[kBlock + kSlack];
  /// Those of it and the next, if that starts within the block.
  alignas(64) uint8_t two[kBlock + kSlack];

  /// For at most kBlock bytes, which padding must follow. `two` is right only where the first
  /// element is not a literal of over `longest` bytes.
  void measure(Bytes block, size_t longest);
};

}  // namespace swathe
