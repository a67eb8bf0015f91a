#include "io/csv/flaws.h"

#include "functions/unicode.h"
#include "io/csv/rejects.h"
#include "io/utf8.h"

namespace swathe::csv {
namespace {

using enum Flaw::Kind;

/// Text that is not UTF-8 gets escapes for its bytes beyond ASCII.
std::string readable(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  std::string escaped;
  for (const char c : text) {
    escaped += c & 0x80 ? fmt::format("\\x{:02X}", static_cast<uint8_t>(c)) : std::string(1, c);
  }
  return escaped;
}

const FileColumn* column_of(const CsvTable& table, const Flaw& flaw) {
  const bool exists = flaw.column < table.columns.size() && flaw.kind != kTooManyFields;
  return exists ? &table.columns[flaw.column] : nullptr;
}

std::string remedy_for(const CsvTable& table, const Flaw& flaw) {
  const std::string separator = table.dialect.separator == "\t" ? "\\t" : table.dialect.separator;
  switch (flaw.kind) {
    case kTooFewFields:
      return fmt::format(
          "the separator is '{}'; null_padding => true fills short rows, skip_footer => N drops "
          "the last lines",
          separator);
    case kTooManyFields:
      return fmt::format(
          "the separator is '{}'; delim sets another, skip => N drops lines above the header",
          separator);
    case kUnclosedQuote:
    case kTextAfterQuote: return "quote => '' takes quotes as ordinary characters";
    case kEncoding: return "name the file's encoding, as in encoding => 'windows-1252'";
    case kValue: break;
  }
  const Type& type = table.columns[flaw.column].reading.type;
  if (type.is_numeric()) return "decimal_separator and thousands say how numbers are written";
  if (type.id() == TypeId::kDate) return "dateformat says how dates are written";
  if (type.id() == TypeId::kTimestamp || type.id() == TypeId::kTimestampTz) {
    return "timestampformat says how timestamps are written";
  }
  return "nullstr says how NULL is written";
}

/// DuckDB's names.
std::string name_of(Flaw::Kind kind) {
  switch (kind) {
    case kTooFewFields: return "MISSING COLUMNS";
    case kTooManyFields: return "TOO MANY COLUMNS";
    case kUnclosedQuote:
    case kTextAfterQuote: return "UNQUOTED VALUE";
    case kEncoding: return "INVALID ENCODING";
    case kValue: return "CAST";
  }
  SWATHE_UNREACHABLE();
}

}  // namespace

std::vector<uint64_t> find_lines(const InputFile& file, std::span<const uint64_t> offsets) {
  constexpr uint64_t kStretch = 4 << 20;
  const OpenFilePtr input = file.open();
  std::vector<uint64_t> lines;
  uint64_t line = 1, at = 0, begin = 0;
  Array<uint8_t> bytes;
  uint8_t before = 0;
  for (const uint64_t offset : offsets) {
    while (at < offset) {
      if (at == begin + bytes.size()) {
        ReadContext::current().cancellation().check();
        begin = at;
        bytes = input->read(at, std::min(kStretch, offsets.back() - at));
      }
      for (const uint64_t end = std::min(offset, begin + bytes.size()); at < end; ++at) {
        const uint8_t c = bytes[at - begin];
        line += c == '\r' || (c == '\n' && before != '\r');
        before = c;
      }
    }
    lines.push_back(line);
  }
  return lines;
}

std::string place_in(const InputFile& file, uint64_t offset) {
  return fmt::format("\"{}\", line {}", file.path(), find_lines(file, {&offset, 1})[0]);
}

SqlError error_for(const CsvTable& table, const Flaw& flaw) {
  const FileColumn* column = column_of(table, flaw);
  return SqlError(flaw.code, "{}, column {}{}: {}", place_in(table.file, flaw.at), flaw.column + 1,
                  column ? fmt::format(" ({})", excerpt(column->name)) : "", flaw.message)
      .with_hint(remedy_for(table, flaw) + "; store_rejects => true sets bad rows aside");
}

Batch rejects_of(const CsvTable& table) {
  std::vector<uint64_t> offsets;
  for (const Flaw& flaw : table.flaws) offsets.push_back(flaw.row_begin);
  const std::vector<uint64_t> lines = find_lines(table.file, offsets);
  const Schema& schema = RejectLog::schema();
  std::vector<std::vector<Value>> columns(schema.size());
  for (size_t row = 0; row < lines.size(); ++row) {
    const Flaw& flaw = table.flaws[row];
    const FileColumn* column = column_of(table, flaw);
    const Value values[] = {Value::text(readable(table.file.path())),
                            Value::bigint(static_cast<int64_t>(lines[row])),
                            Value::bigint(static_cast<int64_t>(flaw.column + 1)),
                            column ? Value::text(column->name) : Value::null(TypeId::kText),
                            Value::text(name_of(flaw.kind)),
                            Value::text(readable(flaw.row_text)),
                            Value::text(flaw.message)};
    for (size_t i = 0; i < columns.size(); ++i) columns[i].push_back(values[i]);
  }
  Batch batch{static_cast<uint32_t>(lines.size())};
  for (size_t i = 0; i < columns.size(); ++i) {
    batch.columns.push_back(Vector::from_values(schema[i].type, columns[i]));
  }
  return batch;
}

std::string excerpt(std::string_view text) {
  constexpr int64_t kLongest = 60;
  const size_t kept = skip_characters(bytes_of(text), kLongest);
  return fmt::format("\"{}{}\"", readable(text.substr(0, kept)), kept < text.size() ? "..." : "");
}

}  // namespace swathe::csv
