// Small plans and rewrites that several rules need.
#pragma once

#include "plan/rewrite.h"

namespace swathe {

inline bool passes_through(const NamedExpr& named) {
  return named.expr->kind == ExprKind::kColumn && named.expr->id == named.column.id;
}

inline bool has_column(const std::vector<Column>& columns, ColumnId id) {
  return std::ranges::find(columns, id, &Column::id) != columns.end();
}

/// True for the likes of min and any_value, to which a repeated argument makes no difference.
bool picks_an_argument(const AggregateFunction& function);

/// The columns that are keys as they are, leaving out the key at `except`.
ColumnSet key_columns(const std::vector<NamedExpr>& keys, size_t except = SIZE_MAX);

/// One row of no columns.
PlanPtr make_one_row();
PlanPtr make_no_rows(std::vector<Column> columns);
/// `plan`, under a projection if that is needed to give exactly `columns`.
PlanPtr with_columns(const PlanPtr& plan, const std::vector<Column>& columns);

/// True for the kinds that favour their right input.
bool is_mirrored(JoinKind kind);
/// The kind that gives the same rows from swapped inputs. kMark has none.
JoinKind mirror(JoinKind kind);
Join mirror(Join join);

}  // namespace swathe
