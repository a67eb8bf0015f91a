// Enforces PRIMARY KEY and UNIQUE, and finds the rows that an upsert meets.
//
// A key keeps only the hashes of its values, in immutable sets that each have over twice the
// capacity of the next, so adding a row copies few of them, and a version that fails or is rolled
// back leaves nothing to undo. A new hash proves a value new. One that is known makes the value a
// suspect, and a scan of the key's columns decides. Removed rows leave their hashes behind until
// those are the majority. While one of a key's columns ascends, it needs no hashes at all.
#pragma once

#include "exec/tasks.h"
#include "plan/catalog.h"

namespace swathe {

/// Some rows of one of a table's groups.
struct GroupRows {
  size_t group;
  uint32_t begin;
  uint32_t size;
  std::optional<Selection> rows;  ///< Counted from `begin`. Without them, all.
};

/// The table's rows from that number on.
std::vector<GroupRows> rows_from(const SourcePtr& table, uint64_t first);

/// Throws if one of the `written` rows of the table has the same `key` as another row.
void enforce_key(const CatalogEntry& table, Index& key, std::vector<GroupRows> written,
                 const Tasks& tasks);

inline constexpr int64_t kNoConflict = -1;
inline constexpr int64_t kRepeatsProposedRow = -2;

/// For each proposed row, which has all of the table's columns: the number of a row with which it
/// shares one of the `keys`; or that it shares one with an earlier row that had no conflict.
Array<int64_t> find_conflicts(const CatalogEntry& table, std::span<const size_t> keys,
                              const Batch& proposed, const Tasks& tasks);

}  // namespace swathe
