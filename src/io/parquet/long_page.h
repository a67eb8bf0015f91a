// Cuts a long page of plain strings, compressed with Snappy, into short ones.
//
// Some writers, such as DuckDB, put many megabytes in a page. Decompressed whole, it would have
// left the cache before its first string was used. In pieces it also takes less memory, and nothing
// after the last wanted row is decompressed.
#pragma once

#include "io/parquet/pages.h"
#include "io/parquet/snappy.h"

namespace swathe {

class LongPage {
 public:
  /// `page` is outside lists, and a search from `start` finds it. Its values are the rest of the
  /// reader's last piece.
  LongPage(Page page, PagePosition start, SnappyReader reader)
      : rest_(std::move(page)), start_(start), reader_(std::move(reader)) {}

  /// True if the row is in this page, and after those of the last cut.
  bool is_ahead(uint64_t row) const { return row >= rest_.first_row && row < rest_.next.row; }
  /// A page that has `row`, which must be ahead.
  Page cut_at(uint64_t row);

 private:
  Page cut();

  Page rest_;
  PagePosition start_;
  SnappyReader reader_;
};

}  // namespace swathe
