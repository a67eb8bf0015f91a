// A batch's strings, copied back to back.
//
// Code for one row spends most of its time on mispredicted branches, since no two strings are
// alike. Here the text is worked on as a whole, with SIMD, and then each row's result is a few
// look-ups. A zero byte follows each string, so that a needle without one never straddles two.
#pragma once

#include <optional>

#include "functions/byte_marks.h"
#include "vector/padded_string.h"

namespace swathe {

/// The strings of an argument: one for each row, or one for all of them.
struct TextInput {
  const String* strings;
  size_t step = 1;

  SWATHE_KERNEL const String& operator[](size_t row) const { return strings[row * step]; }
};

class PackedText {
 public:
  /// Work on this many bytes needs no check for a cancellation.
  static constexpr size_t kLargestSize = 4 << 20;
  /// So many zero bytes follow the text.
  static constexpr size_t kZeros = 128;

  /// Each row is its `parts` one after the other. None if the rows have more than `longest_mean`
  /// bytes on average, or if the whole would be too large.
  static std::optional<PackedText> pack(std::span<const TextInput> parts, size_t rows,
                                        size_t longest_mean = kLargestSize);

  uint32_t row_count() const { return starts_.size() - 1; }
  /// With the zero after each row.
  Bytes bytes() const { return {data(), starts_.end()[-1]}; }
  char* data() const { return bytes_.data(); }
  const std::shared_ptr<void>& memory() const { return bytes_.memory(); }
  SWATHE_KERNEL uint32_t begin(size_t row) const { return starts_[row]; }
  SWATHE_KERNEL uint32_t end(size_t row) const { return starts_[row + 1] - 1; }
  /// Where each row after the first begins, and then where the text ends.
  std::span<const uint32_t> later_starts() const { return {starts_.data() + 1, row_count()}; }

  /// It points into this text.
  SWATHE_KERNEL String part(uint32_t begin, uint32_t end) const {
    return padded_string(data() + begin, end - begin);
  }
  /// Writes every row. They point into this text.
  void unpack(String* strings) const;

  /// Whether a zero byte is within some row.
  bool holds_zeros() const;

  /// Whether find() takes this needle.
  static bool can_find(Bytes needle);
  ByteMarks find(Bytes needle) const { return ByteMarks::of_occurrences(bytes(), needle); }
  /// With `to` in place of each occurrence of `from`. None if that would be too large.
  std::optional<PackedText> replace(Bytes from, Bytes to) const;

 private:
  PackedText(size_t rows, size_t size);
  void add_zeros() const;

  Array<char> bytes_;
  Array<uint32_t> starts_;
};

}  // namespace swathe
