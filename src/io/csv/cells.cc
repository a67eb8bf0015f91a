// Cuts rows into cells with Arrow's parser.
#include "io/csv/cells.h"

#include <arrow/csv/parser.h>

#include "io/arrow/library.h"
#include "io/csv/rows.h"
#include "io/utf8.h"

namespace swathe::csv {
namespace {

using State = Row::State;

arrow::csv::ParseOptions arrow_options(const Dialect& dialect) {
  arrow::csv::ParseOptions options;
  options.delimiter = dialect.separator[0];
  if (dialect.separator.size() > 1) options.delimiter_string = dialect.separator;
  options.quoting = dialect.quote != 0;
  options.quote_char = dialect.quote;
  options.newlines_in_values = true;
  options.ignore_empty_lines = false;
  return options;
}

/// `rows` are whole, and in standard form.
void parse_all(arrow::csv::BlockParser& parser, std::string_view rows) {
  uint32_t size = 0;
  check(parser.Parse(rows, &size));
  SWATHE_CHECK(size == rows.size());
}

/// A copy of the parser's values, since those have no padding.
class ParsedCells final : public Cells {
 public:
  ParsedCells(const arrow::csv::BlockParser& parser, size_t width, std::vector<size_t> begins)
      : begins_(std::move(begins)), bytes_(parser.num_bytes()), cells_(begins_.size() * width) {
    SWATHE_CHECK(static_cast<size_t>(parser.num_rows()) == begins_.size());
    char* bytes = bytes_.data();
    Cell* cell = cells_.data();
    for (size_t column = 0; column < width && !begins_.empty(); ++column) {
      check(parser.VisitColumn(column, [&](auto* data, uint32_t size, bool quoted, bool missing) {
        *cell++ = {bytes, size, quoted, missing};
        bytes = std::copy_n(reinterpret_cast<const char*>(data), size, bytes);
        return arrow::Status::OK();
      }));
    }
  }

  uint32_t row_count() const override { return begins_.size(); }
  void fill(size_t column, Cell* out) override {
    std::copy_n(cells_.data() + column * begins_.size(), begins_.size(), out);
  }
  size_t row_begin(uint32_t row) const override { return begins_[row]; }

 private:
  std::vector<size_t> begins_;
  Array<char> bytes_;
  Array<Cell> cells_;  ///< A column after another.
};

Flaw quote_flaw(std::string_view text, size_t begin, const Row& row, const Dialect& dialect) {
  std::string before;
  if (row.bad_quote > begin) take_row(text.substr(0, row.bad_quote), begin, true, dialect, before);
  const bool is_unclosed = row.state == State::kUnclosedQuote;
  return {is_unclosed ? Flaw::Kind::kUnclosedQuote : Flaw::Kind::kTextAfterQuote, begin,
          row.bad_quote, split_row(std::move(before), dialect).size() - 1,
          is_unclosed ? "unclosed quote: the field never ends"
                      : "unclosed or stray quote: text follows the one that would end the field"};
}

Flaw encoding_flaw(size_t begin, std::string standard, const Dialect& dialect) {
  const std::vector<OwnedCell> cells = split_row(std::move(standard), dialect);
  const size_t column = std::ranges::find_if_not(cells, is_utf8, &OwnedCell::text) - cells.begin();
  return {Flaw::Kind::kEncoding,      begin, begin, column, "the text is not in the encoding UTF-8",
          ErrorCode::kInvalidEncoding};
}

Flaw width_flaw(size_t begin, size_t found, size_t width) {
  return {found < width ? Flaw::Kind::kTooFewFields : Flaw::Kind::kTooManyFields, begin, begin,
          std::min(found, width),
          fmt::format("the row has {} field{}, but the table has {} column{}", found,
                      found == 1 ? "" : "s", width, width == 1 ? "" : "s")};
}

}  // namespace

ParsedText parse_rows(std::string_view text, bool is_last, const Dialect& dialect, size_t width) {
  ParsedText parsed;
  const bool is_all_utf8 = is_utf8(text);
  std::string standard;
  standard.reserve(text.size() + 1);
  std::vector<size_t> begins;
  for (size_t& at = parsed.end; at < text.size();) {
    const size_t size = standard.size();
    const Row row = take_row(text, at, is_last, dialect, standard);
    if (row.state == State::kUnfinished) break;
    if (row.is_faulty()) {
      parsed.flaws.push_back(quote_flaw(text, at, row, dialect));
    } else if (row.state == State::kComment || (row.state == State::kBlank && width > 1)) {
      standard.resize(size);
    } else if (!is_all_utf8 && !is_utf8(text.substr(at, row.end - at))) {
      parsed.flaws.push_back(encoding_flaw(at, standard.substr(size), dialect));
      standard.resize(size);
    } else {
      standard += '\n';
      begins.push_back(at);
    }
    at = row.next;
  }

  constexpr size_t kLeftOut = SIZE_MAX;
  arrow::csv::ParseOptions options = arrow_options(dialect);
  options.pad_short_rows = dialect.pads_rows;
  options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    size_t& begin = begins.at(row.number);
    parsed.flaws.push_back(width_flaw(std::exchange(begin, kLeftOut), row.actual_columns, width));
    return arrow::csv::InvalidRowResult::Skip;
  };
  arrow::csv::BlockParser parser(arrow_pool(), options, width, 0, begins.size() + 1);
  if (!begins.empty()) parse_all(parser, standard);
  std::erase(begins, kLeftOut);
  parsed.cells = std::make_unique<ParsedCells>(parser, width, std::move(begins));
  return parsed;
}

std::vector<OwnedCell> split_row(std::string standard, const Dialect& dialect) {
  if (standard.empty()) return {OwnedCell()};
  standard += '\n';
  arrow::csv::BlockParser parser(arrow_pool(), arrow_options(dialect), -1, -1, 1);
  parse_all(parser, standard);
  std::vector<OwnedCell> cells;
  check(parser.VisitLastRow([&](auto* data, uint32_t size, bool quoted, bool /*missing*/) {
    cells.push_back({std::string(data, data + size), quoted});
    return arrow::Status::OK();
  }));
  return cells;
}

}  // namespace swathe::csv
