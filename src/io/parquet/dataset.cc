#include "io/parquet/dataset.h"

#include "base/names.h"

namespace swathe {
namespace {

/// Finds each of the first file's columns in `file`: in the same place, or else by its name.
std::vector<size_t> match_columns(const DatasetFile& first, const DatasetFile& file) {
  const std::vector<FileColumn>&wanted = first.footer->columns(), &own = file.footer->columns();
  const auto mismatch = [&](const std::string& problem) {
    return SqlError(ErrorCode::kTypeMismatch, "\"{}\" does not match \"{}\": {}", file.path,
                    first.path, problem);
  };
  std::vector<size_t> places;
  for (const FileColumn& column : wanted) {
    auto found = own.begin() + std::min(places.size(), own.size());
    if (found == own.end() || found->name != column.name) {
      found = std::ranges::find(own, column.name, &FileColumn::name);
    }
    if (found == own.end()) {
      found = std::ranges::find_if(own, [&](auto& c) { return same_name(c.name, column.name); });
    }
    if (found == own.end()) throw mismatch(fmt::format("it has no column \"{}\"", column.name));
    places.push_back(found - own.begin());
  }
  if (own.size() != wanted.size()) {
    throw mismatch(fmt::format("it has {} columns rather than {}", own.size(), wanted.size()));
  }
  return places;
}

/// The type that holds the column's values in every file.
Type common_type(std::span<const DatasetFile> files, size_t column) {
  std::optional<Type> common;
  for (const DatasetFile& file : files) {
    const FileColumn& stored = file.column(column);
    const Type& type = stored.format.type;
    if (stored.format.kind == ValueFormat::Kind::kNull || type == common) continue;
    if (common && !(common->is_integer() && type.is_integer())) {
      throw SqlError(ErrorCode::kTypeMismatch,
                     "column \"{}\" is {} in \"{}\" but {} in the files before it", stored.name,
                     type.to_string(), file.path, common->to_string());
    }
    if (!common || type.range().contains(common->range())) common = type;
  }
  return common.value_or(TypeId::kText);
}

}  // namespace

Dataset::Dataset(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    DatasetFile& file = files.emplace_back(DatasetFile{path, Footer::of(File(path))});
    file.columns = match_columns(files[0], file);
  }
  for (const FileColumn& column : files[0].footer->columns()) {
    schema.push_back({column.name, common_type(files, schema.size())});
  }
  for (const DatasetFile& file : files) {
    const std::vector<uint64_t>& group_rows = file.footer->group_rows();
    for (size_t i = 0; i < group_rows.size(); ++i) {
      if (group_rows[i] > 0) groups.push_back({&file, i, group_rows[i]});
      rows += group_rows[i];
    }
  }
}

}  // namespace swathe
