// Decompresses Snappy, which is most of the work in scanning a typical Parquet file.
#pragma once

#include "io/parquet/values.h"

namespace swathe {

/// Gives the data whole, or a piece at a time. Throws where it is damaged.
class SnappyReader {
 public:
  /// About the size of a piece: small enough to be still in the cache when it is used.
  static constexpr size_t kPiece = 384 << 10;

  /// The bytes must be followed by kPadding readable ones.
  explicit SnappyReader(PageBytes compressed);

  uint64_t size() const { return size_; }
  PageBytes read_all() const;
  /// `rest` is empty at first, and then what is left of the last piece. Unless it has `least` bytes
  /// already, it is replaced by a piece that starts alike and has that many, or all that remain.
  void refill(PageBytes& rest, uint64_t least);

 private:
  PageBytes elements_;
  uint64_t size_ = 0;
  const uint8_t* next_;  ///< The first element that has not been done.
  uint64_t done_ = 0;    ///< Bytes of output before it.
  PageBytes piece_;      ///< The last of those.
};

}  // namespace swathe
