// The rows of a reader's window that have passed a scan's conditions so far.
//
// While many are left they are a mask, and a condition tests whole columns with SIMD. Once few are
// left they are a selection, and only those rows are read.
#pragma once

#include "storage/source.h"
#include "storage/text_sizes.h"

namespace swathe {

class ScanWindow {
 public:
  ScanWindow(SplitReader& reader, size_t column_count)
      : reader_(reader),
        sizes_(dynamic_cast<const TextSizes*>(&reader)),
        whole_(column_count),
        compresses_well_(column_count, false) {}

  /// Moves the reader on. False at the split's end.
  bool advance(uint32_t max_rows);

  uint32_t size() const { return size_; }
  uint32_t survivors() const { return survivors_; }

  /// Starts a test that takes `cost` nanoseconds a row, and returns a mask to clear the failing
  /// rows in. Until end_test(), reads give one row for each byte of it.
  std::span<uint8_t> begin_test(double cost);
  Vector read(size_t column);
  StoredIntegers read_stored(size_t column);
  void end_test();

  /// A whole test, which keeps the strings of these sizes. False, and nothing is done, unless the
  /// reader knows their sizes without reading them.
  bool test_sizes(size_t column, SizeRange sizes);

  Batch read_survivors(std::span<const size_t> columns);

 private:
  const Selection& selection();

  SplitReader& reader_;
  const TextSizes* sizes_;  ///< The reader, or null.
  uint32_t size_ = 0;
  uint32_t survivors_ = 0;
  Array<uint8_t> mask_;  ///< Over the window if `dense_`, and otherwise over `rows_`.
  Selection rows_;       ///< May be empty if `dense_`.
  bool dense_ = true;
  std::vector<std::optional<Vector>> whole_;  ///< The columns that have been read in full.
  std::vector<size_t> whole_columns_;
  std::vector<bool> compresses_well_;  ///< By column: its slots were narrow when last read.
};

}  // namespace swathe
