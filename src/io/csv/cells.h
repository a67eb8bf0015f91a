// A stretch of CSV text, cut into cells.
#pragma once

#include <vector>

#include "io/csv/dialect.h"
#include "memory/array.h"

namespace swathe::csv {

/// A field without its quotes and escapes. Its bytes are followed by kPadding readable ones.
struct Cell {
  const char* data;
  uint32_t size;
  bool is_quoted;
  bool is_missing;  ///< The row stopped short of it.

  std::string_view text() const { return {data, size}; }
};

using CellSpan = std::span<const Cell>;

/// Rows of equal width, all of them valid UTF-8. Used by one thread at a time.
class Cells {
 public:
  virtual ~Cells() = default;

  virtual uint32_t row_count() const = 0;
  /// Writes a cell for each row.
  virtual void fill(size_t column, Cell* out) = 0;
  /// The row's offset in the text.
  virtual size_t row_begin(uint32_t row) const = 0;
};

struct ParsedText {
  std::unique_ptr<Cells> cells;
  /// The rows that have been left out.
  std::vector<Flaw> flaws;
  /// Less than the text's size if it ends within quotes, and then where that row starts.
  size_t end = 0;
};

/// Cuts text that starts with a row into rows of `width` fields. Unless `is_last`, it must end with
/// a line end. A blank line is skipped, or is one field if `width` is 1.
ParsedText parse_rows(std::string_view text, bool is_last, const Dialect& dialect, size_t width);

/// The same cells several times as fast, but null unless the text is flawless and has nothing out
/// of the ordinary: no blank lines, comments, escapes, or quotes in unquoted fields. The text must
/// be followed by kPadding readable bytes, and outlive the cells.
std::unique_ptr<Cells> cut_regular_rows(std::string_view text, const Dialect& dialect,
                                        size_t width);

struct OwnedCell {
  std::string text;
  bool is_quoted = false;
};

/// The fields of one row that take_row() has put in standard form, however many they are.
std::vector<OwnedCell> split_row(std::string standard, const Dialect& dialect);

}  // namespace swathe::csv
