#include "storage/table_builder.h"

#include <atomic>
#include <utility>

#include "storage/block_edits.h"

namespace swathe {
namespace {

/// A last group of up to this many rows is rewritten by every insert.
constexpr uint64_t kTinyGroupRows = 256;

bool is_text(const Field& field) { return physical_for(field.type) == Physical::kString; }

// The gap between these two keeps a growing column from changing its form back and forth.

bool should_keep_dictionary(uint32_t entries, uint64_t rows) {
  return entries <= 256 || entries <= rows / 2;
}

bool should_try_dictionary(double distinct, uint64_t rows) {
  return distinct <= 0.75 * TextDictionary::kCapacity && 3 * distinct <= static_cast<double>(rows);
}

struct Run {
  std::vector<RowGroupPtr> groups;
  uint64_t rows = 0;
};

/// Joins each small group to its neighbours, so that only the last run can be small.
std::vector<Run> plan_runs(std::vector<RowGroupPtr> groups, uint32_t least_rows) {
  std::vector<Run> runs;
  for (RowGroupPtr& group : groups) {
    const bool joins = !runs.empty() &&
                       (runs.back().rows < least_rows ||
                        (group->size < least_rows && runs.back().rows + group->size <= kBlockRows));
    if (!joins) runs.emplace_back();
    runs.back().rows += group->size;
    runs.back().groups.push_back(std::move(group));
  }
  return runs;
}

/// Where the few small groups begin that inserts keep at the end, and will merge in their own time.
size_t start_of_tail(std::span<const RowGroupPtr> groups) {
  constexpr size_t kMostGroups = 8;
  size_t start = groups.size();
  while (start != 0 && groups.size() - start < kMostGroups &&
         groups[start - 1]->size < kSmallGroupRows)
    --start;
  return start;
}

/// True if it is better to edit the group's stored form than to encode it anew, which would make
/// its bounds and its share of the sketches exact.
bool is_worth_editing(const RowGroup& group, const GroupChanges& changes) {
  constexpr uint32_t kFewRows = 1024;
  return group.size > kFewRows && changes.size <= group.size / 3 * 2;
}

/// True if no value will be left that a sketch has not seen again.
bool encodes_all_anew(std::span<const RowGroupPtr> groups, std::span<const GroupChanges> changes) {
  return changes.size() == groups.size() &&
         std::ranges::none_of(changes, [&](const GroupChanges& each) {
           return is_worth_editing(*groups[each.group], each);
         });
}

}  // namespace

TableBuilder::TableBuilder(const Table& base, WorkerPool& pool, const Cancellation& cancellation)
    : schema_(base.schema()),
      pool_(pool),
      cancellation_(cancellation),
      columns_(base.columns()),
      groups_(base.groups()),
      row_count_(base.row_count()) {
  for (size_t column = 0; column < schema_.size(); ++column) {
    std::shared_ptr<TextDictionary>& dictionary = columns_[column].dictionary;
    if (row_count_ == 0) {
      forget_values(column);
    } else if (dictionary) {
      dictionary = dictionary->branch();
    }
  }
}

void TableBuilder::forget_values(size_t column) {
  ColumnSummary& summary = columns_[column];
  summary.sketch = {};
  summary.dictionary = is_text(schema_[column]) ? std::make_shared<TextDictionary>() : nullptr;
}

std::unique_ptr<GroupWriter> TableBuilder::make_writer() const {
  return std::make_unique<GroupWriter>(schema_, columns_, pool_);
}

void TableBuilder::retire(GroupWriter& writer) {
  const std::lock_guard lock(sketches_mutex_);
  for (size_t column = 0; column < columns_.size(); ++column) {
    columns_[column].sketch.merge(writer.encoder(column).sketch());
  }
}

SourcePtr TableBuilder::finish(std::vector<RowGroupPtr> added) && {
  for (const RowGroupPtr& group : added) summarize(*group);
  take_snapshots();
  if (!added.empty()) {
    reopen_tail(added);
    const size_t first_new_group = groups_.size();
    append_merged(std::move(added), kSmallGroupRows);
    choose_text_forms(first_new_group);
  }
  return seal();
}

SourcePtr TableBuilder::update(std::span<const size_t> columns,
                               std::span<const GroupChanges> changes) && {
  const bool is_whole = count_rows(changes) == row_count_;
  for (const size_t column : columns) {
    if (is_text(schema_[column]) ? encodes_all_anew(groups_, changes)
                                 : changes.size() == groups_.size()) {
      columns_[column].sketch = {};
    }
    if (is_whole) forget_values(column);
  }
  write_in_parallel(changes.size(), [&](size_t i, GroupWriter& writer) {
    const GroupChanges& change = changes[i];
    RowGroup group = *groups_[change.group];
    const Selection rows = change.size < group.size ? change.rows() : Selection();
    for (size_t place = 0; place < columns.size(); ++place) {
      const size_t column = columns[place];
      BlockEncoder& encoder = writer.encoder(column);
      std::vector<Vector> parts;
      for (const Batch& part : change.parts) parts.push_back(part.columns[place]);
      std::optional<Block> block;
      if (is_text(schema_[column]) && is_worth_editing(group, change)) {
        block = encoder.patch_text(group.blocks[column].stored(), rows, parts);
      }
      if (!block && !rows.empty()) parts = {replace_rows(read_all(group, column), rows, parts)};
      group.blocks[column] = block ? *std::move(block) : encoder.encode(parts, group.size);
    }
    groups_[change.group] = std::make_shared<const RowGroup>(std::move(group));
  });
  summarize_anew();
  take_snapshots();
  choose_text_forms(0);
  return seal();
}

RowGroupPtr TableBuilder::without_rows(const RowGroup& group, const GroupChanges& removed,
                                       GroupWriter& writer) const {
  if (removed.size == group.size) return nullptr;
  if (is_worth_editing(group, removed)) {
    RowGroup rest{group.size - removed.size, group.node};
    RowRemover remover(group.size, removed.rows());
    rest.blocks.reserve(group.blocks.size());
    for (const Block& block : group.blocks) rest.blocks.push_back(remover.remove_from(block));
    return std::make_shared<const RowGroup>(std::move(rest));
  }
  const Selection kept = rows_other_than(group.size, removed.rows());
  Batch batch{static_cast<uint32_t>(kept.size())};
  for (size_t column = 0; column < columns_.size(); ++column) {
    batch.columns.push_back(
        read_values(group.blocks[column], {0, group.size, &kept}, columns_[column].entries));
  }
  writer.add(std::move(batch));
  return writer.flush().at(0);
}

SourcePtr TableBuilder::remove(std::span<const GroupChanges> changes) && {
  // A group that was just large enough is not rewritten while it still fills a batch.
  constexpr uint32_t kLeastRows = kSmallGroupRows / 4;
  const size_t tail_start = start_of_tail(groups_);
  if (encodes_all_anew(groups_, changes)) {
    for (ColumnSummary& summary : columns_) summary.sketch = {};
  }
  write_in_parallel(changes.size(), [&](size_t i, GroupWriter& writer) {
    RowGroupPtr& group = groups_[changes[i].group];
    group = without_rows(*group, changes[i], writer);
  });
  const auto tail_size = std::count_if(groups_.begin() + tail_start, groups_.end(),
                                       [](const RowGroupPtr& group) { return group != nullptr; });
  std::erase(groups_, nullptr);
  summarize_anew();
  for (size_t column = 0; column < columns_.size() && groups_.empty(); ++column) {
    forget_values(column);
  }
  const std::vector<RowGroupPtr> tail(groups_.end() - tail_size, groups_.end());
  groups_.resize(groups_.size() - tail_size);
  append_merged(std::exchange(groups_, {}), kLeastRows);
  groups_.insert(groups_.end(), tail.begin(), tail.end());
  choose_text_forms(0);
  return seal();
}

SourcePtr TableBuilder::seal() {
  for (const ColumnSummary& summary : columns_) {
    if (summary.dictionary) summary.dictionary->settle();
  }
  take_snapshots();
  return std::make_shared<Table>(schema_, std::move(columns_), std::move(groups_));
}

void TableBuilder::summarize(const RowGroup& group) {
  row_count_ += group.size;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const Block& block = group.blocks[column];
    ColumnSummary& summary = columns_[column];
    summary.nullable |= block.has_nulls();
    if (schema_[column].type.is_integer_backed() && !block.bounds.all_null) {
      summary.range =
          summary.range.unite({block.bounds.min.as_integer(), block.bounds.max.as_integer()});
    }
  }
}

void TableBuilder::summarize_anew() {
  row_count_ = 0;
  for (ColumnSummary& summary : columns_) {
    summary.range = Range::none();
    summary.nullable = false;
  }
  for (const RowGroupPtr& group : groups_) summarize(*group);
}

// The small groups at a table's end each have over twice the rows of the next. So there are only a
// few, and however small the inserts are, a row that has left the last one moves only a few times.
void TableBuilder::reopen_tail(std::vector<RowGroupPtr>& added) {
  uint64_t rows = 0;
  for (const RowGroupPtr& group : added) rows += group->size;
  while (!groups_.empty() && groups_.back()->size < kSmallGroupRows &&
         groups_.back()->size <= std::max(2 * rows, kTinyGroupRows)) {
    rows += groups_.back()->size;
    added.insert(added.begin(), std::move(groups_.back()));
    groups_.pop_back();
  }
}

void TableBuilder::append_merged(std::vector<RowGroupPtr> added, uint32_t least_rows) {
  std::vector<Run> runs = plan_runs(std::move(added), least_rows);
  std::vector<Run*> merges;
  for (Run& run : runs) {
    if (run.groups.size() > 1) merges.push_back(&run);
  }
  write_in_parallel(merges.size(), [&](size_t i, GroupWriter& writer) {
    for (const RowGroupPtr& group : merges[i]->groups) {
      Batch batch{group->size};
      for (size_t column = 0; column < columns_.size(); ++column) {
        batch.columns.push_back(read_all(*group, column));
      }
      writer.add(std::move(batch));
    }
    merges[i]->groups = writer.flush();
  });
  for (const Run& run : runs) groups_.insert(groups_.end(), run.groups.begin(), run.groups.end());
  take_snapshots();
}

void TableBuilder::choose_text_forms(size_t first_new_group) {
  std::vector<size_t> gaining;
  for (size_t column = 0; column < columns_.size(); ++column) {
    ColumnSummary& summary = columns_[column];
    if (is_text(schema_[column]) && !summary.dictionary &&
        should_try_dictionary(summary.sketch.estimate(), row_count_)) {
      summary.dictionary = std::make_shared<TextDictionary>();
      gaining.push_back(column);
    }
  }
  recode(gaining);

  std::vector<size_t> losing;
  for (size_t column = 0; column < columns_.size(); ++column) {
    ColumnSummary& summary = columns_[column];
    if (summary.dictionary && !(is_coded(column, gaining.empty() ? first_new_group : 0) &&
                                should_keep_dictionary(summary.entries->size(), row_count_))) {
      summary.dictionary = nullptr;
      losing.push_back(column);
    }
  }
  recode(losing);
}

bool TableBuilder::is_coded(size_t column, size_t first_group) const {
  return std::all_of(groups_.begin() + first_group, groups_.end(), [&](const RowGroupPtr& group) {
    return group->blocks[column].form == Block::Form::kCodes;
  });
}

void TableBuilder::recode(const std::vector<size_t>& columns) {
  if (columns.empty()) return;
  write_in_parallel(groups_.size(), [&](size_t i, GroupWriter& writer) {
    RowGroup group = *groups_[i];
    for (const size_t column : columns) {
      const bool has_codes = group.blocks[column].form == Block::Form::kCodes;
      if (has_codes == (columns_[column].dictionary != nullptr)) continue;
      const Vector values = read_all(group, column);
      group.blocks[column] = writer.encoder(column).encode({&values, 1}, group.size);
    }
    groups_[i] = std::make_shared<const RowGroup>(std::move(group));
  });
  take_snapshots();
}

void TableBuilder::take_snapshots() {
  for (ColumnSummary& summary : columns_) {
    summary.entries = summary.dictionary
                          ? std::make_shared<const Vector>(summary.dictionary->snapshot())
                          : nullptr;
  }
}

Vector TableBuilder::read_all(const RowGroup& group, size_t column) const {
  return read_values(group.blocks[column], {0, group.size}, columns_[column].entries);
}

void TableBuilder::write_in_parallel(size_t count,
                                     const std::function<void(size_t, GroupWriter&)>& task) {
  std::vector<std::unique_ptr<GroupWriter>> writers(std::min<size_t>(count, pool_.thread_count()));
  for (auto& writer : writers) writer = make_writer();
  std::atomic<size_t> cursor = 0;
  const auto step = [&](uint32_t lane, uint32_t node) {
    cancellation_.check();
    const size_t index = cursor++;
    if (index >= count) return LaneState::kDone;
    writers[lane]->set_node(node);
    task(index, *writers[lane]);
    return LaneState::kReady;
  };
  if (count == 1) step(0, 0);
  if (count > 1) pool_.start(writers.size(), step)->wait();
  for (const auto& writer : writers) retire(*writer);
}

}  // namespace swathe
