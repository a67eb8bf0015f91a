#include "io/parquet/columns.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "io/utf8.h"

namespace swathe {
namespace {

using Kind = ValueFormat::Kind;
using parquet::arrow::SchemaField;

/// Code for nested values calls itself for each level, and levels are held in a byte.
constexpr int kDeepest = 64;
constexpr int kHighestLevel = INT8_MAX;

const std::string& checked_name(const std::string& name) {
  if (!is_utf8(name)) fail_corrupt("a column's name is not valid UTF-8");
  return name;
}

FileColumn leaf_column(std::string name, const parquet::SchemaDescriptor& schema, int leaf) {
  const ValueFormat format = value_format(*schema.Column(leaf));
  return {std::move(name), format, format.kind == Kind::kNull ? Type() : format.type, leaf, 1};
}

arrow::Type::type layout_of(const SchemaField& field) { return field.field->type()->storage_id(); }

/// Parquet has no durations: they are integers that only the embedded Arrow schema explains.
bool is_duration(const SchemaField& field, const FileColumn& column) {
  return field.field->type()->id() == arrow::Type::DURATION &&
         column.format.type == TypeId::kBigInt;
}

void read_as_duration(const SchemaField& field, FileColumn& column) {
  constexpr int64_t kTicksPerSecond[] = {1, 1'000, 1'000'000, 1'000'000'000};
  column.format.kind = Kind::kDuration;
  column.format.ticks_per_second =
      kTicksPerSecond[static_cast<const arrow::DurationType&>(*field.field->type()).unit()];
  column.format.type = column.open_type = TypeId::kInterval;
}

Type nested_type(arrow::Type::type layout, Schema fields) {
  if (layout == arrow::Type::STRUCT) return Type::structure(std::move(fields));
  const std::span<const Field> entry = fields[0].type.fields();
  return layout == arrow::Type::MAP && entry.size() == 2 ? Type::map(entry[0].type, entry[1].type)
                                                         : Type::list(fields[0].type);
}

/// Appends the column's parts to `columns`. It is unsupported if any of them is.
FileColumn describe(const parquet::SchemaDescriptor& schema, const SchemaField& field,
                    const std::string& name, int depth, std::vector<FileColumn>& columns) {
  if (field.level_info.def_level > kHighestLevel) return {name};
  if (field.is_leaf()) {
    FileColumn column = leaf_column(name, schema, field.column_index);
    if (is_duration(field, column)) read_as_duration(field, column);
    return column;
  }
  if (depth == kDeepest || field.children.empty() || field.children.size() > UINT16_MAX)
    return {name};
  FileColumn column{.name = name, .level = static_cast<uint8_t>(field.level_info.def_level)};
  Schema fields, open_fields;
  for (const SchemaField& child : field.children) {
    const std::string& own_name = checked_name(child.field->name());
    FileColumn part = describe(schema, child, name + "." + own_name, depth + 1, columns);
    if (part.format.kind == Kind::kUnsupported) return {name};
    fields.push_back({own_name, part.format.type});
    open_fields.push_back({own_name, part.open_type});
    if (column.children.empty()) column.first_leaf = part.first_leaf;
    column.leaf_count += part.leaf_count;
    column.children.push_back(columns.size());
    columns.push_back(std::move(part));
  }
  column.format = {Kind::kNested, nested_type(layout_of(field), std::move(fields))};
  column.open_type = nested_type(layout_of(field), std::move(open_fields));
  return column;
}

}  // namespace

std::vector<FileColumn> list_columns(const parquet::FileMetaData& metadata) {
  const parquet::SchemaDescriptor& schema = *metadata.schema();
  const parquet::schema::GroupNode& root = *schema.group_node();
  std::vector<FileColumn> columns;
  std::vector<int> nested;
  for (int i = 0; i < root.field_count(); ++i) {
    const parquet::schema::Node& node = *root.field(i);
    const std::string& name = checked_name(node.name());
    const bool is_flat = node.is_primitive() && !node.is_repeated();
    columns.push_back(is_flat ? leaf_column(name, schema, schema.ColumnIndex(node))
                              : FileColumn{name});
    if (!is_flat) nested.push_back(i);
  }
  const auto& extras = metadata.key_value_metadata();
  parquet::arrow::SchemaManifest manifest;
  if ((nested.empty() && !(extras && extras->Contains("ARROW:schema"))) ||
      !parquet::arrow::SchemaManifest::Make(&schema, extras, parquet::ArrowReaderProperties(),
                                            &manifest)
           .ok()) {
    return columns;
  }
  for (int i = 0; i < root.field_count(); ++i) {
    const SchemaField& field = manifest.schema_fields.at(i);
    if (!is_duration(field, columns[i])) continue;
    columns.push_back(FileColumn(columns[i]));
    columns[i].as_ticks = columns.size() - 1;
    read_as_duration(field, columns[i]);
  }
  for (const int i : nested) {
    FileColumn column =
        describe(schema, manifest.schema_fields.at(i), root.field(i)->name(), 0, columns);
    columns[i] = std::move(column);
  }
  return columns;
}

}  // namespace swathe
