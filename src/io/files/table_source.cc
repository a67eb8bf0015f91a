// A value from a file's path is a constant, with exact bounds. So a filter on a partition's column
// skips the file's splits, or else drops its rows before any other column is read.
#include "io/files/table_source.h"

#include "io/files/table_estimates.h"
#include "io/lazy.h"
#include "storage/paged.h"

namespace swathe {
namespace {

/// Whether values of the two types are held and compared alike.
bool is_same_form(const Type& a, const Type& b) {
  return a == b || (a.is_integer() && b.is_integer());
}

/// NULL if it cannot be converted. Widening keeps the order of values.
Value widen_bound(const Value& bound, const Type& to) {
  if (bound.is_null() || is_same_form(bound.type(), to)) return bound;
  try {
    return widen(Vector::constant(bound, 1), bound.type(), to).value(to, 0);
  } catch (const SqlError&) {
    return {};
  }
}

class TableSource final : public Source,
                          public Paged,
                          public std::enable_shared_from_this<TableSource> {
 public:
  explicit TableSource(FileTable table)
      : table_(std::move(table)), samples_(table_.schema.size()), statistics_(samples_.size()) {
    for (const TablePart& part : table_.parts) {
      first_splits_.push_back(first_splits_.back() + part.source->split_count());
      if (__builtin_add_overflow(rows_, part.source->row_count(), &rows_)) {
        throw SqlError(ErrorCode::kCorruptData, "\"{}\" claims too many rows", part.path);
      }
    }
  }

  const Schema& schema() const override { return table_.schema; }
  uint64_t row_count() const override { return rows_; }
  size_t split_count() const override { return first_splits_.back(); }
  std::unique_ptr<SplitReader> make_reader() const override;

  SplitBounds bounds(size_t split, size_t column) const override {
    const auto [part, own_split] = locate(split);
    const auto& [own, constant] = part->columns[column];
    if (own == kAbsent) return {constant, constant, constant.is_null()};
    const SplitBounds held = part->source->bounds(own_split, own);
    const Type& type = table_.schema[column].type;
    return {widen_bound(held.min, type), widen_bound(held.max, type), held.all_null};
  }

  ColumnStatistics statistics(size_t column) const override {
    return statistics_[column].get([&] { return table_statistics(table_, *this, column); });
  }

  Vector sample(size_t column) const override {
    return samples_[column].get([&] { return table_sample(table_, column); });
  }

  uint64_t page_bytes(size_t column) const override {
    if (split_count() == 0) return 0;
    const TablePart& part = *locate(split_count() / 2).first;
    const size_t own = part.columns[column].own;
    return own == kAbsent ? 0 : page_bytes_of(*part.source, own);
  }

  SourcePtr with_field(size_t column, size_t field) const override {
    const std::span<const Field> fields = table_.schema[column].type.fields();
    FileTable wider = table_;
    wider.schema.push_back(
        {table_.schema[column].name + "." + fields[field].name, fields[field].type});
    for (TablePart& part : wider.parts) {
      const auto& [own, constant] = part.columns[column];
      if (!constant.is_null()) return nullptr;
      size_t place =
          own == kAbsent ? own : places_in(part.own_type(column).fields(), fields)[field];
      if (place != kAbsent) {
        part.source = part.source->with_field(own, place);
        if (!part.source) return nullptr;
        place = part.source->schema().size() - 1;
      }
      part.add_column(place, fields[field].type);
    }
    return std::make_shared<TableSource>(std::move(wider));
  }

  /// The split's file, and its number there.
  std::pair<const TablePart*, size_t> locate(size_t split) const {
    const size_t part = std::ranges::upper_bound(first_splits_, split) - first_splits_.begin() - 1;
    return {&table_.parts[part], split - first_splits_[part]};
  }

 private:
  FileTable table_;
  std::vector<size_t> first_splits_ = {0};  ///< Of each part, and then their total.
  int64_t rows_ = 0;
  std::vector<Lazy<Vector>> samples_;
  std::vector<Lazy<ColumnStatistics>> statistics_;
};

class TableReader final : public SplitReader {
 public:
  explicit TableReader(std::shared_ptr<const TableSource> source) : source_(std::move(source)) {}

  void expect(const ScanHints& hints) override { hints_ = hints; }

  void open(size_t split) override {
    const auto [part, own_split] = source_->locate(split);
    if (part != part_) {
      part_ = part;
      reader_ = part->source->make_reader();
      if (hints_) reader_->expect(own_hints());
    }
    reader_->open(own_split);
  }

  uint32_t advance(uint32_t max_rows) override { return size_ = reader_->advance(max_rows); }

  Vector read(size_t column, const Selection* rows) override {
    const auto& [own, constant] = part_->columns[column];
    const Field& field = source_->schema()[column];
    const uint32_t count = rows ? rows->size() : size_;
    if (count == 0) return Vector::from_values(field.type, {});
    if (own == kAbsent) return Vector::constant(constant, count);
    Vector values = reader_->read(own, rows);
    if (part_->own_type(column) == field.type) return values;
    try {
      return widen(values, part_->own_type(column), field.type);
    } catch (...) {
      rethrow_for_file(part_->path, field.name);
    }
  }

  StoredIntegers read_stored(size_t column, const Selection* rows) override {
    if (!is_as_stored(column)) return {read(column, rows)};
    return reader_->read_stored(part_->columns[column].own, rows);
  }

 private:
  bool is_as_stored(size_t column) const {
    return part_->columns[column].own != kAbsent &&
           is_same_form(part_->own_type(column), source_->schema()[column].type);
  }

  ScanHints own_hints() const {
    ScanHints own;
    for (const size_t column : hints_->columns) {
      if (part_->columns[column].own != kAbsent) own.columns.push_back(part_->columns[column].own);
    }
    for (const ColumnFilter& filter : hints_->filters) {
      if (!is_as_stored(filter.column)) continue;
      own.filters.emplace_back(filter).column = part_->columns[filter.column].own;
    }
    return own;
  }

  std::shared_ptr<const TableSource> source_;
  std::optional<ScanHints> hints_;
  const TablePart* part_ = nullptr;
  std::unique_ptr<SplitReader> reader_;
  uint32_t size_ = 0;
};

std::unique_ptr<SplitReader> TableSource::make_reader() const {
  return std::make_unique<TableReader>(shared_from_this());
}

}  // namespace

SourcePtr make_table_source(FileTable table) {
  const SourcePtr& first = table.parts[0].source;
  if (table.parts.size() == 1 && first->schema() == table.schema) return first;
  return std::make_shared<TableSource>(std::move(table));
}

}  // namespace swathe
