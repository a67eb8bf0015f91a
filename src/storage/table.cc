#include "storage/table.h"

#include <cmath>

#include "base/simd.h"
#include "schedule/morsel_queue.h"
#include "storage/sample.h"
#include "storage/text_sizes.h"
#include "vector/concatenate.h"

namespace swathe {
namespace {

/// Clears the mask for the rows that fail a test.
template <class Test>
void keep_where(const Selection* rows, std::span<uint8_t> mask, Test passes) {
  if (rows) {
    for (size_t i = 0; i < mask.size(); ++i) mask[i] &= passes((*rows)[i]);
    return;
  }
  vectorized([passes, to = mask.data(), size = mask.size()] {
    for (size_t i = 0; i < size; ++i) to[i] &= passes(i);
  });
}

class TableReader final : public SplitReader, public TextSizes {
 public:
  explicit TableReader(const Table& table) : table_(table) {}

  void open(size_t split) override {
    groups_ = table_.groups_of(split);
    begin_ = size_ = 0;
  }

  uint32_t advance(uint32_t max_rows) override {
    begin_ += size_;
    if (!groups_.empty() && begin_ == groups_[0]->size) {
      groups_ = groups_.subspan(1);
      begin_ = 0;
    }
    size_ = groups_.empty() ? 0 : std::min(max_rows, groups_[0]->size - begin_);
    return size_;
  }

  Vector read(size_t column, const Selection* rows) override {
    return read_values(groups_[0]->blocks[column], {begin_, size_, rows},
                       table_.columns()[column].entries);
  }

  StoredIntegers read_stored(size_t column, const Selection* rows) override {
    return read_stored_integers(groups_[0]->blocks[column], {begin_, size_, rows});
  }

  bool has_sizes(size_t column) const override {
    return groups_[0]->blocks[column].stored().form == Block::Form::kText;
  }

  void keep_sizes(size_t column, const Selection* rows, SizeRange sizes,
                  std::span<uint8_t> mask) const override {
    const Vector& starts = groups_[0]->blocks[column].stored().slots;
    dispatch_integer(starts.physical(), [&]<class Offset>() {
      keep_where(rows, mask, [sizes, at = starts.data<Offset>() + begin_](size_t row) {
        return static_cast<uint32_t>(at[row + 1] - at[row]) - sizes.min <= sizes.max - sizes.min;
      });
    });
    if (!starts.validity()) return;
    keep_where(rows, mask, [valid = starts.validity() + begin_](size_t row) { return valid[row]; });
  }

 private:
  const Table& table_;
  std::span<const RowGroupPtr> groups_;  ///< The window's group, and the split's later ones.
  uint32_t begin_ = 0;
  uint32_t size_ = 0;
};

}  // namespace

Table::Table(Schema schema, std::vector<ColumnSummary> columns, std::vector<RowGroupPtr> groups)
    : schema_(std::move(schema)),
      columns_(std::move(columns)),
      groups_(std::move(groups)),
      statistics_(schema_.size()),
      samples_(schema_.size()) {
  group_starts_.reserve(groups_.size() + 1);
  for (const RowGroupPtr& group : groups_) group_starts_.push_back(row_count() + group->size);
  cut_into_splits();
}

void Table::cut_into_splits() {
  const auto changes_node = [&](size_t i) {
    return i < groups_.size() && groups_[i]->node != groups_[i - 1]->node;
  };
  uint32_t rows = 0;
  for (size_t i = 0; i < groups_.size(); ++i) {
    // A split ends early, or takes one more group, to stay on one node.
    const bool is_full =
        rows >= kMorselRows - kBlockRows / 2 && (rows > kMorselRows || !changes_node(i + 1));
    if (i == 0 || is_full || (changes_node(i) && rows >= kMorselRows / 2)) {
      split_starts_.push_back(i);
      rows = 0;
    }
    rows += groups_[i]->size;
  }
  split_starts_.push_back(groups_.size());
}

std::span<const RowGroupPtr> Table::groups_of(size_t split) const {
  return {groups_.data() + split_starts_[split], groups_.data() + split_starts_[split + 1]};
}

bool Table::ascends(size_t column) const {
  const Block* previous = nullptr;
  for (const RowGroupPtr& group : groups_) {
    const Block& block = group->blocks[column];
    if (!block.ascends || (previous && compare(previous->bounds.max, block.bounds.min) >= 0)) {
      return false;
    }
    previous = &block;
  }
  return true;
}

Vector Table::read(size_t group, size_t column, const BlockRows& which) const {
  return read_values(groups_[group]->blocks[column], which, columns_[column].entries);
}

std::unique_ptr<SplitReader> Table::make_reader() const {
  return std::make_unique<TableReader>(*this);
}

SplitBounds Table::bounds(size_t split, size_t column) const {
  SplitBounds all{.all_null = true};
  for (const RowGroupPtr& group : groups_of(split)) all = unite(all, group->blocks[column].bounds);
  return all;
}

ColumnStatistics Table::statistics(size_t column) const {
  const std::lock_guard lock(statistics_mutex_);
  std::optional<ColumnStatistics>& cached = statistics_[column];
  if (!cached) cached = measure(column);
  return *cached;
}

ColumnStatistics Table::measure(size_t column) const {
  const ColumnSummary& summary = columns_[column];
  ColumnStatistics result{.nullable = summary.nullable, .certain = true};
  result.distinct =
      summary.entries ? summary.entries->size() : std::round(summary.sketch.estimate());
  result.distinct = std::min(result.distinct, static_cast<double>(row_count()));
  result.unique = summary.is_key && !summary.nullable;
  if (result.unique) result.distinct = static_cast<double>(row_count());
  if (schema_[column].type.is_integer_backed()) {
    result.unique = result.unique || ascends(column);
    // Any range holds no values at all, and one that is not empty needs no special care.
    result.range = summary.range.empty() ? Range{0, 0} : summary.range;
    result.distinct = std::min(result.distinct, static_cast<double>(result.range.span()) + 1);
  }
  return result;
}

Vector Table::sample(size_t column) const {
  const std::lock_guard lock(samples_mutex_);
  std::optional<Vector>& cached = samples_[column];
  if (!cached) cached = read_sample(column);
  return *cached;
}

Vector Table::read_sample(size_t column) const {
  if (groups_.empty()) return Vector::from_values(schema_[column].type, {});
  const std::vector<uint64_t> chosen = choose_sample_rows(row_count());
  std::vector<Vector> parts;
  auto next = chosen.begin();
  uint64_t first_row = 0;
  for (const RowGroupPtr& group : groups_) {
    const auto end = std::lower_bound(next, chosen.end(), first_row + group->size);
    if (next != end) {
      const Selection rows(end - next);
      for (uint32_t& row : rows) row = *next++ - first_row;
      parts.push_back(
          read_values(group->blocks[column], {0, group->size, &rows}, columns_[column].entries));
    }
    first_row += group->size;
  }
  return concatenate(parts);
}

SourcePtr make_empty_table(Schema schema) {
  std::vector<ColumnSummary> columns(schema.size());
  return std::make_shared<Table>(std::move(schema), std::move(columns), std::vector<RowGroupPtr>());
}

}  // namespace swathe
