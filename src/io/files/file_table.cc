#include "io/files/file_table.h"

#include "base/names.h"
#include "io/files/hive.h"
#include "io/utf8.h"

namespace swathe {
namespace {

bool holds_only_nulls(const Source& source, size_t column) {
  for (size_t split = 0; split < source.split_count(); ++split) {
    if (!source.bounds(split, column).all_null) return false;
  }
  return true;
}

/// Widens `type` for each part in turn, and returns the first that it cannot suit, or null.
const TablePart* widen_for_all(std::span<const TablePart> parts, size_t column, Type& type) {
  type = TypeId::kUnknown;
  for (const TablePart& part : parts) {
    if (part.columns[column].own == kAbsent) continue;
    const std::optional<Type> both = widest(type, part.own_type(column));
    if (!both) return &part;
    type = *both;
  }
  return nullptr;
}

/// `places` has the column's place in each file.
void add_own_column(FileTable& table, size_t column, std::span<const size_t> places) {
  auto& [name, type] = table.schema[column];
  for (size_t i = 0; i < places.size(); ++i) table.parts[i].add_column(places[i], type);
  if (widen_for_all(table.parts, column, type)) {
    // A writer has to make up the type of a column without values: pandas takes DOUBLE.
    for (TablePart& part : table.parts) {
      size_t& own = part.columns[column].own;
      if (own != kAbsent && holds_only_nulls(*part.source, own)) own = kAbsent;
    }
    if (const TablePart* odd = widen_for_all(table.parts, column, type)) {
      throw SqlError(ErrorCode::kTypeMismatch,
                     "column \"{}\" is {} in \"{}\" but {} in the files before it", name,
                     odd->own_type(column).to_string(), odd->path, type.to_string())
          .with_hint("read the files apart, cast, and combine them with UNION ALL");
    }
  }
  type = without_unknown(type);
  for (TablePart& part : table.parts) part.columns[column].constant = Value::null(type);
}

FileTable unite_columns(std::span<const InputFile> files, std::span<const SourcePtr> sources,
                        bool may_lack_columns) {
  FileTable table;
  std::vector<std::vector<size_t>> places;  // For each column, in each file.
  for (size_t i = 0; i < files.size(); ++i) {
    table.parts.push_back({files[i].path(), sources[i]});
    const std::vector<size_t> columns = match_by_name(sources[i]->schema(), table.schema);
    while (places.size() < table.schema.size()) places.emplace_back(files.size(), kAbsent);
    for (size_t own = 0; own < columns.size(); ++own) places[columns[own]][i] = own;
  }
  if (table.schema.empty()) {
    throw SqlError(ErrorCode::kCorruptData, "cannot read \"{}\": it has no columns",
                   files[0].path());
  }
  for (size_t column = 0; column < places.size(); ++column) {
    for (size_t i = 0; i < files.size() && !may_lack_columns; ++i) {
      if (places[column][i] != kAbsent || sources[i]->schema().empty()) continue;
      throw SqlError(ErrorCode::kTypeMismatch, "\"{}\" has no column \"{}\"", files[i].path(),
                     table.schema[column].name);
    }
    add_own_column(table, column, places[column]);
  }
  return table;
}

size_t find_column(const Schema& schema, std::string_view name) {
  auto found = std::ranges::find(schema, name, &Field::name);
  if (found == schema.end()) {
    found = std::ranges::find_if(schema, [&](const Field& f) { return same_name(f.name, name); });
  }
  return found == schema.end() ? kAbsent : found - schema.begin();
}

/// Where a file has a column of the same name, that one counts, and gives the type.
void add_hive_column(FileTable& table, const HiveColumn& hive, const Schema& declared) {
  size_t column = find_column(table.schema, hive.name);
  if (column == kAbsent) {
    column = table.schema.size();
    const size_t given = find_column(declared, hive.name);
    table.schema.push_back(
        {hive.name, given == kAbsent ? hive.guess_type() : declared[given].type});
    for (TablePart& part : table.parts) part.columns.emplace_back();
  }
  for (size_t i = 0; i < table.parts.size(); ++i) {
    TablePart& part = table.parts[i];
    if (part.columns[column].own != kAbsent) continue;
    try {
      part.columns[column].constant = hive.value(i, table.schema[column].type);
    } catch (...) {
      rethrow_for_file(part.path, hive.name);
    }
  }
}

void add_hive_columns(FileTable& table, std::span<const InputFile> files,
                      const ReadRequest& request) {
  const Options& options = request.options;
  const std::vector<HiveColumn> columns = find_hive_columns(files);
  Schema declared = options.types({"hive_types"}).value_or(Schema());
  for (const Field& field : declared) {
    if (std::ranges::none_of(columns, [&](auto& c) { return same_name(c.name, field.name); })) {
      throw SqlError(ErrorCode::kUnknownColumn, options.find({"hive_types"})->span,
                     "no folder is named \"{}=...\"", field.name);
    }
  }
  if (request.target)
    declared.insert(declared.end(), request.target->begin(), request.target->end());
  for (const HiveColumn& column : columns) add_hive_column(table, column, declared);
}

void add_filename(FileTable& table, const Options& options) {
  const Option* option = options.find({"filename"});
  if (!option) return;
  const bool is_name = option->value.type().id() == TypeId::kText;
  if (!is_name && !*options.flag({"filename"})) return;
  const std::string name = is_name ? *options.text({"filename"}) : "filename";
  if (find_column(table.schema, name) != kAbsent) {
    throw SqlError(ErrorCode::kDuplicateColumn, option->span, "the files have a column \"{}\"",
                   name)
        .with_hint("choose another name, as in filename => 'source'");
  }
  table.schema.push_back({name, TypeId::kText});
  for (TablePart& part : table.parts) {
    if (!is_utf8(part.path)) {
      throw SqlError(ErrorCode::kInvalidEncoding, "\"{}\" is not named in UTF-8", part.path);
    }
    part.columns.push_back({kAbsent, Value::text(part.path)});
  }
}

}  // namespace

void TablePart::add_column(size_t own, const Type& type) {
  const bool has_values = own != kAbsent && source->schema()[own].type.id() != TypeId::kUnknown;
  columns.push_back({has_values ? own : kAbsent, Value::null(type)});
}

FileTable lay_out_table(std::span<const InputFile> files, std::span<const SourcePtr> sources,
                        const ReadRequest& request) {
  const Options& options = request.options;
  FileTable table = unite_columns(files, sources, options.flag({"union_by_name"}).value_or(true));
  if (options.flag({"hive_partitioning"}).value_or(!request.exact)) {
    add_hive_columns(table, files, request);
  }
  add_filename(table, options);
  return table;
}

}  // namespace swathe
