#include "storage/table_columns.h"

#include <numeric>

#include "storage/sample.h"
#include "storage/table.h"

namespace swathe {
namespace {

/// Calls `edit` on the schema, on the summaries, and on each group's blocks.
template <class Edit>
SourcePtr with_columns_edited(const Table& table, Edit edit) {
  Schema schema = table.schema();
  std::vector<ColumnSummary> columns = table.columns();
  edit(schema);
  edit(columns);
  std::vector<RowGroupPtr> groups;
  for (const RowGroupPtr& old : table.groups()) {
    RowGroup group = *old;
    edit(group.blocks);
    groups.push_back(std::make_shared<const RowGroup>(std::move(group)));
  }
  return std::make_shared<Table>(std::move(schema), std::move(columns), std::move(groups));
}

Vector numbers_within(const Array<int64_t>& numbers, const Range& range) {
  Vector vector = Vector::view(numbers);
  vector.set_range(range);
  return vector;
}

class NumberedRows final : public Source {
 public:
  explicit NumberedRows(SourcePtr table)
      : owner_(std::move(table)), table_(table_of(owner_)), schema_(table_.schema()) {
    schema_.push_back({"row number", TypeId::kBigInt});
  }

  const Schema& schema() const override { return schema_; }
  uint64_t row_count() const override { return table_.row_count(); }
  size_t split_count() const override { return table_.split_count(); }
  std::unique_ptr<SplitReader> make_reader() const override {
    return std::make_unique<Reader>(*this);
  }
  uint32_t home_node(size_t split) const override { return table_.home_node(split); }

  SplitBounds bounds(size_t split, size_t column) const override {
    return is_number(column) ? SplitBounds() : table_.bounds(split, column);
  }

  ColumnStatistics statistics(size_t column) const override {
    if (!is_number(column)) return table_.statistics(column);
    return {.range = range(),
            .nullable = false,
            .certain = true,
            .distinct = static_cast<double>(row_count()),
            .unique = true};
  }

  Vector sample(size_t column) const override {
    if (!is_number(column)) return table_.sample(column);
    const std::vector<uint64_t> rows = choose_sample_rows(row_count());
    const Array<int64_t> numbers(rows.size());
    std::ranges::copy(rows, numbers.data());
    return numbers_within(numbers, range());
  }

 private:
  class Reader final : public SplitReader {
   public:
    explicit Reader(const NumberedRows& source)
        : source_(source), table_(source.table_.make_reader()) {}

    void open(size_t split) override {
      const Table& table = source_.table_;
      table_->open(split);
      first_ = table.group_starts()[table.groups_of(split).data() - table.groups().data()];
      size_ = 0;
    }

    uint32_t advance(uint32_t max_rows) override {
      first_ += size_;
      return size_ = table_->advance(max_rows);
    }

    Vector read(size_t column, const Selection* rows) override {
      if (!source_.is_number(column)) return table_->read(column, rows);
      const Array<int64_t> numbers(rows ? rows->size() : size_);
      if (rows) {
        std::ranges::transform(*rows, numbers.data(),
                               [first = first_](uint32_t row) { return first + row; });
      } else {
        std::iota(numbers.begin(), numbers.end(), first_);
      }
      return numbers_within(numbers, {first_, first_ + size_ - 1});
    }

    StoredIntegers read_stored(size_t column, const Selection* rows) override {
      if (source_.is_number(column)) return {read(column, rows)};
      return table_->read_stored(column, rows);
    }

   private:
    const NumberedRows& source_;
    std::unique_ptr<SplitReader> table_;
    int64_t first_ = 0;  ///< Of the window.
    uint32_t size_ = 0;
  };

  bool is_number(size_t column) const { return column == schema_.size() - 1; }
  Range range() const { return {0, std::max<uint64_t>(row_count(), 1) - 1}; }

  SourcePtr owner_;
  const Table& table_;
  Schema schema_;
};

}  // namespace

SourcePtr without_column(const SourcePtr& table, size_t column) {
  return with_columns_edited(table_of(table), [&](auto& all) { all.erase(all.begin() + column); });
}

SourcePtr with_column_name(const SourcePtr& table, size_t column, std::string name) {
  Schema schema = table->schema();
  schema[column].name = std::move(name);
  return std::make_shared<Table>(std::move(schema), table_of(table).columns(),
                                 table_of(table).groups());
}

SourcePtr with_blank_column(const SourcePtr& table, size_t column, Field field) {
  return with_columns_edited(table_of(table), [&]<class Item>(std::vector<Item>& all) {
    all.resize(std::max(all.size(), column + 1));
    all[column] = Item();
    if constexpr (std::is_same_v<Item, Field>) all[column] = field;
  });
}

SourcePtr with_key_columns(const SourcePtr& table, std::span<const size_t> keys) {
  std::vector<ColumnSummary> columns = table_of(table).columns();
  for (ColumnSummary& summary : columns) summary.is_key = false;
  for (const size_t key : keys) columns[key].is_key = true;
  return std::make_shared<Table>(table->schema(), std::move(columns), table_of(table).groups());
}

SourcePtr with_row_numbers(SourcePtr table) {
  return std::make_shared<NumberedRows>(std::move(table));
}

}  // namespace swathe
