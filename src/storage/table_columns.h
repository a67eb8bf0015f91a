// Versions of a table that differ from it in their columns, and read none of its rows to be made.
#pragma once

#include "storage/source.h"

namespace swathe {

SourcePtr without_column(const SourcePtr& table, size_t column);
SourcePtr with_column_name(const SourcePtr& table, size_t column, std::string name);

/// Puts `field` in place of the column, or after the last. It has no values: nothing may read it
/// until TableBuilder::update has set it in every row.
SourcePtr with_blank_column(const SourcePtr& table, size_t column, Field field);

/// Marks these columns, and no others, as keys: see ColumnSummary::is_key.
SourcePtr with_key_columns(const SourcePtr& table, std::span<const size_t> keys);

/// A source, but not a Table, with one more column: a BIGINT that counts the rows from zero.
SourcePtr with_row_numbers(SourcePtr table);

}  // namespace swathe
