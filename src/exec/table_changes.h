// Gives a catalog entry the next version of its table, and checks its keys. The rows must have
// passed their own checks. After an error the entry is of no use; its old version never changes.
#pragma once

#include "exec/pipeline.h"
#include "plan/catalog.h"

namespace swathe {

/// Returns the number of rows added.
uint64_t append_rows(CatalogEntry& table, const Pipeline& rows, const RunContext& context);

/// Makes batches whose last column holds ascending row numbers into the changes of
/// storage/group_changes.h, with the first of each number. Returns false if it had to drop any.
bool keep_first_of_each_row(std::vector<Batch>& rows, const Tasks& tasks);

void update_rows(CatalogEntry& table, std::span<const size_t> columns,
                 std::span<const Batch> changes, const RunContext& context);
void delete_rows(CatalogEntry& table, std::span<const Batch> changes, const RunContext& context);

/// The changes, with all of the table's columns for their rows put before their own.
std::vector<Batch> with_stored_rows(const SourcePtr& table, const Batch& changes,
                                    const Tasks& tasks);

}  // namespace swathe
