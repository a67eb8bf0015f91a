// Parquet's RLE / bit-packing hybrid, which holds dictionary codes, levels and booleans.
//
// The data is a series of runs. Each is either one value and a count, or groups of eight values
// packed into `width` bits each. The input must be followed by kPadding readable bytes, as pooled
// memory is: values are loaded a word or a register at a time.
#pragma once

#include "vector/vector.h"

namespace swathe {

using Bytes = std::span<const uint8_t>;

/// Throws the error for data that breaks the format's rules.
[[noreturn]] void fail_corrupt(std::string_view problem);

class HybridDecoder {
 public:
  HybridDecoder(Bytes data, uint32_t width);

  /// The first `count` values, in the narrowest slots that hold the width, to be read as unsigned.
  /// This and the others throw if the data ends too soon.
  Vector decode(uint32_t count) const;

  /// The values at `offset` plus each of `rows`, which ascend. It goes on from where the last call
  /// stopped if it can, and unpacks nothing else.
  Vector pick(uint32_t offset, Rows rows);

  /// True if one run says that the first `count` values are all `value`.
  bool starts_with_run(uint32_t value, uint32_t count) const;

  /// A place in the data. It starts before the first run.
  struct Run {
    const uint8_t* next;    ///< The following run's header.
    const uint8_t* packed;  ///< Null if the run repeats `value`.
    uint32_t value;
    uint64_t begin;  ///< The positions of the run's values.
    uint64_t end;
  };

 private:
  Bytes data_;
  uint32_t width_;
  Run cursor_;
};

/// The rows of a flat `table` without NULLs that the flat `codes` name, with the codes' NULLs. The
/// table's slots must be followed by padding. A small table is looked up in registers.
Vector look_up(const std::shared_ptr<const Vector>& table, const Vector& codes);

}  // namespace swathe
