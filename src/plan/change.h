// The plans of statements that write to a table.
#pragma once

#include "plan/plan.h"

namespace swathe {

struct RowCheck {
  std::string name;
  ExprPtr fails;  ///< TRUE for a row that breaks the constraint.
};

/// The values that a statement writes.
struct NewRows {
  /// First a value for each of `columns`, then whatever else the checks and RETURNING read. If the
  /// rows are the table's own, their numbers come last, in ascending order.
  Query query;
  std::vector<size_t> columns;
  std::vector<RowCheck> checks;  ///< Over the query's columns.
  /// If a row's number may not repeat. Otherwise the first of its values count.
  bool each_row_once = false;
};

/// `query` with its scans of `stand_in` reading `source`, which has the same schema. So a query
/// can be bound before the rows that it reads have been computed.
Query with_source(Query query, const SourcePtr& stand_in, const SourcePtr& source);

struct Returning {
  Query query;
  SourcePtr stand_in;  ///< An empty table, for the rows of NewRows::query that were written.
};

struct OnConflict {
  std::vector<size_t> keys;  ///< Places among the table's indexes.
  std::optional<NewRows> update;
  /// If there is a RETURNING, the outputs of `update` that hold the table's columns.
  std::vector<ColumnId> updated_row;
  /// An empty table, for what `update` reads: a row's columns, the proposed ones, and its number.
  SourcePtr stand_in;
};

}  // namespace swathe
