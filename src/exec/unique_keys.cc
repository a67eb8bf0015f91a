#include "exec/unique_keys.h"

#include <bit>

#include "exec/collect.h"
#include "exec/expression_steps.h"
#include "exec/row_checks.h"
#include "storage/table.h"
#include "vector/key.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Hashes = Array<uint64_t>;

/// A last set of up to this capacity is copied by every write.
constexpr uint64_t kTinySet = 16;

uint64_t count_rows(std::span<const GroupRows> parts) {
  uint64_t rows = 0;
  for (const GroupRows& part : parts) rows += part.rows ? part.rows->size() : part.size;
  return rows;
}

Batch read_keys(const Table& table, const Index& key, const GroupRows& which) {
  Batch keys{static_cast<uint32_t>(count_rows({&which, 1}))};
  const BlockRows rows{which.begin, which.size, which.rows ? &*which.rows : nullptr};
  for (const size_t column : key.columns) {
    keys.columns.push_back(table.read(which.group, column, rows));
  }
  return keys;
}

/// kNone for a row that can equal no other.
Hashes hash_keys(const Index& key, const Batch& keys) {
  const Hashes hashes = hash_rows(keys.columns, keys.size);
  for (uint64_t& hash : hashes) hash += hash == HashSet::kNone;
  for (const Vector& column : keys.columns) {
    if (key.nulls_equal || !column.validity()) continue;
    for (uint32_t row = 0; row < keys.size; ++row) {
      if (column.is_null(row)) hashes[row] = HashSet::kNone;
    }
  }
  return hashes;
}

void mark_members(std::span<const HashSet> sets, const Hashes& hashes, uint8_t* marks) {
  for (const HashSet& set : sets) {
    set.visit(hashes, [&](size_t i) { marks[i] |= set.contains(hashes[i]); });
  }
}

void insert_all(const HashSet& set, std::span<const uint64_t> hashes, const Tasks& tasks) {
  tasks.for_each_chunk(hashes.size(), [&](RowRange range) {
    const auto some = hashes.subspan(range.begin, range.size());
    set.visit(some, [&](size_t i) { set.insert(some[i]); });
  });
}

/// For each row, the first one with the same keys: itself if there is no other.
Selection first_equal_rows(const Index& key, const Batch& keys, const Cancellation& cancellation) {
  constexpr uint32_t kFree = UINT32_MAX;
  const Hashes hashes = hash_keys(key, keys);
  const Selection first = all_rows(keys.size);
  // Each round pairs a row with the first of its hash, and leaves those that differ to the next.
  for (Selection open = all_rows(keys.size); !open.empty();) {
    const Selection slots(std::bit_ceil(2 * open.size()), kFree), paired(open.size());
    for (size_t i = 0; i < open.size(); ++i) {
      if (i % kMorselRows == 0) cancellation.check();
      const uint64_t hash = hashes[paired[i] = open[i]];
      if (hash == HashSet::kNone) continue;
      size_t slot = hash & (slots.size() - 1);
      while (slots[slot] != kFree && hashes[slots[slot]] != hash) {
        slot = (slot + 1) & (slots.size() - 1);
      }
      if (slots[slot] == kFree) slots[slot] = open[i];
      first[open[i]] = paired[i] = slots[slot];
    }
    const Array<uint8_t> same(open.size(), 1);
    for (const Vector& column : keys.columns) {
      clear_where_different(gather(column, open), gather(column, paired), same.data());
    }
    open = keep_set(open, inverted(same));
  }
  return first;
}

/// True if the bounds of the group's blocks show that it has none of these keys.
bool rules_out(const Table& table, size_t group, const Index& key, const Batch& keys) {
  for (size_t i = 0; i < key.columns.size(); ++i) {
    const Block& block = table.groups()[group]->blocks[key.columns[i]];
    if (!table.schema()[key.columns[i]].type.is_integer_backed() || block.has_nulls()) continue;
    const Range& wanted = keys.columns[i].range();
    if (block.bounds.max.as_integer() < wanted.min || block.bounds.min.as_integer() > wanted.max) {
      return true;
    }
  }
  return false;
}

/// The keys, and then the numbers, of the table's rows that hash like one of `suspects`.
std::vector<Batch> rows_like(const Table& table, const Index& key, const Batch& suspects,
                             const Tasks& tasks) {
  const HashSet wanted(size_t{suspects.size} +
                       4096);  // Few hashes lie far apart, so misses are quick.
  insert_all(wanted, hash_keys(key, suspects), tasks);
  std::vector<size_t> groups;
  for (size_t group = 0; group < table.groups().size(); ++group) {
    if (!rules_out(table, group, key, suspects)) groups.push_back(group);
  }
  std::vector<Batch> found(groups.size());
  tasks.for_each(groups.size(), [&](size_t i) {
    const Batch keys = read_keys(table, key, {groups[i], 0, table.groups()[groups[i]]->size});
    const Array<uint8_t> marks(keys.size, 0);
    mark_members({&wanted, 1}, hash_keys(key, keys), marks.data());
    const Selection rows = select_set(marks);
    const Array<int64_t> numbers(rows.size());
    std::ranges::transform(rows, numbers.data(),
                           [&](uint32_t row) { return table.group_starts()[groups[i]] + row; });
    found[i] = gather(keys, rows);
    found[i].columns.push_back(Vector::view(numbers));
  });
  std::erase_if(found, [](const Batch& batch) { return batch.size == 0; });
  return found;
}

/// Takes the numbers off the batches of rows_like().
Array<int64_t> take_numbers(std::vector<Batch>& found) {
  Array<int64_t> all;
  for (Batch& batch : found) {
    all.resize(all.size() + batch.size);
    std::copy_n(batch.columns.back().data<int64_t>(), batch.size, all.end() - batch.size);
    batch.columns.pop_back();
  }
  return all;
}

/// A set with room for `rows` more, which has taken in the key's small sets.
HashSet open_set(Index& key, uint64_t rows, const Tasks& tasks) {
  std::vector<HashSet> merged;
  while (!key.hashes.empty() && key.hashes.back().capacity() <= std::max(2 * rows, kTinySet)) {
    rows += key.hashes.back().capacity();
    merged.push_back(std::move(key.hashes.back()));
    key.hashes.pop_back();
  }
  const HashSet set(rows);
  for (const HashSet& small : merged) insert_all(set, small.slots(), tasks);
  return set;
}

/// Adds the rows' hashes to the key's. Returns the keys of those whose hashes it had.
Batch add_hashes(const Table& table, Index& key, std::span<const GroupRows> written,
                 const Tasks& tasks) {
  const uint64_t rows = count_rows(written);
  const HashSet set = open_set(key, rows, tasks);
  std::vector<Batch> suspects(written.size());
  const Tasks inline_tasks{nullptr, tasks.cancellation};
  (rows < kBlockRows ? inline_tasks : tasks).for_each(written.size(), [&](size_t part) {
    const Batch keys = read_keys(table, key, written[part]);
    const Hashes hashes = hash_keys(key, keys);
    const Array<uint8_t> known(keys.size, 0);
    set.visit(hashes, [&](size_t i) { known[i] = !set.insert(hashes[i]); });
    mark_members(key.hashes, hashes, known.data());
    if (count_set(known) > 0) suspects[part] = gather(keys, select_set(known));
  });
  key.hashes.push_back(set);
  std::erase_if(suspects, [](const Batch& batch) { return batch.size == 0; });
  return concatenate(std::move(suspects), tasks);
}

[[noreturn]] void throw_duplicate(const CatalogEntry& table, const Index& key, const Batch& keys,
                                  uint32_t row) {
  std::string names, values;
  for (size_t i = 0; i < key.columns.size(); ++i) {
    const Field& field = table.source->schema()[key.columns[i]];
    names += (i == 0 ? "" : ", ") + field.name;
    values += (i == 0 ? "" : ", ") + shown_in_error(keys.columns[i].value(field.type, row));
  }
  throw SqlError(ErrorCode::kUniqueViolation,
                 "duplicate key ({}) = ({}) violates the unique constraint \"{}\" of table \"{}\"",
                 names, values, key.name, table.name);
}

/// Which of one key's values the proposed rows have. The table's rows count as coming before them.
class KeyClaims {
 public:
  KeyClaims(const Table& table, const Index& key, const Batch& proposed, const Tasks& tasks) {
    const Batch keys = pick_columns(proposed, key.columns);
    const Array<uint8_t> known(keys.size, key.hashes.empty());
    mark_members(key.hashes, hash_keys(key, keys), known.data());
    std::vector<Batch> parts;
    if (count_set(known) > 0) parts = rows_like(table, key, gather(keys, select_set(known)), tasks);
    holders_ = take_numbers(parts);
    stored_ = holders_.size();
    parts.push_back(keys);
    values_ = first_equal_rows(key, concatenate(std::move(parts), tasks), tasks.cancellation);
    holders_.resize(values_.size(), kNoConflict);
  }

  /// What find_conflicts() says of any row with this proposed row's value.
  int64_t& holder(uint32_t row) { return holders_[values_[stored_ + row]]; }

 private:
  size_t stored_ = 0;  ///< How many of the table's rows are among the next two.
  Selection values_;
  Array<int64_t> holders_;
};

}  // namespace

std::vector<GroupRows> rows_from(const SourcePtr& table, uint64_t first) {
  const std::vector<uint64_t>& starts = table_of(table).group_starts();
  std::vector<GroupRows> parts;
  for (size_t end = std::ranges::upper_bound(starts, first) - starts.begin(); end < starts.size();
       ++end) {
    const uint64_t begin = std::max(first, starts[end - 1]);
    parts.push_back({end - 1, static_cast<uint32_t>(begin - starts[end - 1]),
                     static_cast<uint32_t>(starts[end] - begin)});
  }
  return parts;
}

void enforce_key(const CatalogEntry& table, Index& key, std::vector<GroupRows> written,
                 const Tasks& tasks) {
  const Table& rows = table_of(table.source);
  uint64_t hashed = count_rows(written);
  const bool is_whole = hashed == rows.row_count();
  for (const HashSet& set : key.hashes) hashed += set.capacity();
  if (is_whole || hashed > 2 * rows.row_count()) key.hashes.clear();
  if (key.hashes.empty()) {
    if (std::ranges::any_of(key.columns, [&](size_t column) { return rows.ascends(column); }))
      return;
    written = rows_from(table.source, 0);
  }
  const Batch suspects = add_hashes(rows, key, written, tasks);
  if (suspects.size == 0) return;

  std::vector<Batch> found = rows_like(rows, key, suspects, tasks);
  take_numbers(found);
  const Batch keys = concatenate(std::move(found), tasks);
  const Selection first = first_equal_rows(key, keys, tasks.cancellation);
  for (uint32_t row = 0; row < keys.size; ++row) {
    if (first[row] != row) throw_duplicate(table, key, keys, row);
  }
}

Array<int64_t> find_conflicts(const CatalogEntry& table, std::span<const size_t> keys,
                              const Batch& proposed, const Tasks& tasks) {
  std::vector<KeyClaims> claims;
  for (const size_t key : keys) {
    claims.emplace_back(table_of(table.source), table.indexes[key], proposed, tasks);
  }
  const Array<int64_t> conflicts(proposed.size, kNoConflict);
  for (uint32_t row = 0; row < proposed.size; ++row) {
    for (KeyClaims& key : claims) {
      if (conflicts[row] == kNoConflict) conflicts[row] = key.holder(row);
    }
    if (conflicts[row] != kNoConflict) continue;
    for (KeyClaims& key : claims) key.holder(row) = kRepeatsProposedRow;
  }
  return conflicts;
}

}  // namespace swathe
