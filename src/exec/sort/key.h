// A row's sort columns as one string of bits, whose order is the rows' order.
//
// Each column takes only the bits that its values need: a NULL flag if some are NULL, then an
// offset from the smallest value, or a rank within the dictionary. Text is padded with zeros to the
// longest value and followed by its length. A struct is its fields in turn, and a list or map is
// text made of its elements' ranks. The string is never stored whole: a sort reads a word of it,
// and reads on only for rows that tie.
#pragma once

#include "exec/tasks.h"
#include "vector/vector.h"

namespace swathe {

/// A column to sort by, as its position in a batch.
struct OrderColumn {
  size_t position;
  bool descending = false;
  bool nulls_first = false;
};

class NormalizedKey {
 public:
  /// The most bits that one read() returns.
  static constexpr uint32_t kReadBits = 56;

  NormalizedKey(const Batch& rows, std::span<const OrderColumn> order, const Tasks& tasks);
  ~NormalizedKey();

  uint64_t bit_count() const { return bit_count_; }
  /// The bits that the first `count` columns take.
  uint64_t bits_of_columns(size_t count) const { return column_starts_[count]; }

  /// Puts some bits of each row's key, from `position` on, in the low end of `out`. Returns their
  /// number, which is from 1 to `most`.
  uint32_t read(Rows rows, uint64_t position, uint32_t most, uint64_t* out) const;

  /// For rows whose keys agree before `position`: a later position of which that is true, if they
  /// have text in common there, and otherwise the same.
  uint64_t skip_common_text(Rows rows, uint64_t position) const;

  class Codes;

 private:
  struct Segment;

  void add_column(Vector column, const OrderColumn& order, const Tasks& tasks);
  void add_fields(const Vector& structs, bool descending, const Tasks& tasks);
  void add_segment(std::unique_ptr<const Codes> codes, bool inverted, const uint8_t* validity);
  const Segment& segment_at(uint64_t position) const;

  std::vector<Vector> columns_;
  std::vector<Segment> segments_;
  std::vector<uint64_t> column_starts_{0};
  uint64_t bit_count_ = 0;
};

}  // namespace swathe
