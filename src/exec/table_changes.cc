#include "exec/table_changes.h"

#include <atomic>

#include "base/simd.h"
#include "exec/table_sink.h"
#include "exec/unique_keys.h"
#include "storage/table_builder.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {

uint64_t append_rows(CatalogEntry& table, const Pipeline& rows, const RunContext& context) {
  const uint64_t before = table.source->row_count();
  table.source = append_to_table(table.source, rows, context);
  const uint64_t added = table.source->row_count() - before;
  for (Index& index : table.indexes) {
    if (!index.is_key() || added == 0) continue;
    enforce_key(table, index, rows_from(table.source, before), context.tasks());
  }
  return added;
}

bool keep_first_of_each_row(std::vector<Batch>& rows, const Tasks& tasks) {
  std::vector<int64_t> last_before{-1};
  uint64_t total = 0;
  for (const Batch& batch : rows) {
    const Value last = batch.columns.back().value(TypeId::kBigInt, batch.size - 1);
    last_before.push_back(static_cast<int64_t>(last.as_integer()));
    total += batch.size;
  }
  std::atomic<bool> dropped = false;
  const Tasks inline_tasks{nullptr, tasks.cancellation};
  (total < kMorselRows ? inline_tasks : tasks).for_each(rows.size(), [&](size_t i) {
    Batch& batch = rows[i];
    batch.columns.back() = with_width(flatten(batch.columns.back()), Physical::kInt64);
    const std::span<const int64_t> numbers = row_numbers_of(batch);
    const Array<uint8_t> first(batch.size);
    first[0] = numbers[0] != last_before[i];
    const bool descends = vectorized([numbers, to = first.data()] {
      uint8_t any = 0;
      for (size_t row = 1; row < numbers.size(); ++row) {
        to[row] = numbers[row] != numbers[row - 1];
        any |= numbers[row] < numbers[row - 1];
      }
      return any != 0;
    });
    SWATHE_CHECK(last_before[i] <= numbers[0] && !descends);
    if (count_set(first) == batch.size) return;
    batch = gather(batch, select_set(first));
    dropped = true;
  });
  std::erase_if(rows, [](const Batch& batch) { return batch.size == 0; });
  return !dropped;
}

void update_rows(CatalogEntry& table, std::span<const size_t> columns,
                 std::span<const Batch> changes, const RunContext& context) {
  if (changes.empty() || columns.empty()) return;
  const SourcePtr before = table.source;
  const std::vector<GroupChanges> groups = by_group(table_of(before), changes);
  table.source =
      TableBuilder(table_of(before), *context.pool, *context.cancellation).update(columns, groups);
  for (Index& index : table.indexes) {
    if (!index.is_key() || std::ranges::find_first_of(columns, index.columns) == columns.end()) {
      continue;
    }
    std::vector<GroupRows> written;
    for (const GroupChanges& changed : groups) {
      const uint32_t size = table_of(before).groups()[changed.group]->size;
      written.push_back({changed.group, 0, size});
      if (changed.size < size) written.back().rows = changed.rows();
    }
    enforce_key(table, index, std::move(written), context.tasks());
  }
}

void delete_rows(CatalogEntry& table, std::span<const Batch> changes, const RunContext& context) {
  if (changes.empty()) return;
  const Table& before = table_of(table.source);
  table.source =
      TableBuilder(before, *context.pool, *context.cancellation).remove(by_group(before, changes));
  for (Index& index : table.indexes) {
    if (table.source->row_count() == 0) index.hashes.clear();
  }
}

std::vector<Batch> with_stored_rows(const SourcePtr& table, const Batch& changes,
                                    const Tasks& tasks) {
  const Table& stored = table_of(table);
  const std::vector<GroupChanges> groups = by_group(stored, {&changes, 1});
  std::vector<Batch> batches(groups.size());
  tasks.for_each(groups.size(), [&](size_t i) {
    const GroupChanges& changed = groups[i];
    const Selection rows = changed.rows();
    batches[i].size = changed.size;
    for (size_t column = 0; column < stored.schema().size(); ++column) {
      batches[i].columns.push_back(
          stored.read(changed.group, column, {0, stored.groups()[changed.group]->size, &rows}));
    }
    std::ranges::copy(changed.parts[0].columns, std::back_inserter(batches[i].columns));
  });
  return batches;
}

}  // namespace swathe
