// Small plans and rewrites that several rules need.
#pragma once

#include "plan/mirror.h"
#include "plan/rewrite.h"

namespace swathe {

template <class Node>
bool is_a(const Plan& plan) {
  return plan.as<Node>() != nullptr;
}

inline bool passes_through(const NamedExpr& named) {
  return named.expr->kind == ExprKind::kColumn && named.expr->id == named.column.id;
}

template <class T>
std::vector<T> concatenated(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<ColumnId> ids_of(std::span<const Column> columns);
/// `plan` must output them all.
std::vector<Column> columns_by_id(const Plan& plan, std::span<const ColumnId> ids);

/// True for the likes of min and any_value, to which a repeated argument makes no difference.
bool picks_an_argument(const AggregateFunction& function);
/// True for count, sum and avg.
bool adds_up(const AggregateFunction& function);

/// True for row_number, rank and dense_rank.
bool counts_earlier_rows(const WindowCall& call);

/// What an Aggregate and a GroupingSets have in common.
struct Grouping {
  const PlanPtr& input;
  const std::vector<NamedExpr>& keys;
  const std::vector<AggregateCall>& calls;
};

std::optional<Grouping> as_grouping(const Plan& plan);
/// The Aggregate or GroupingSets `plan` with other parts, and as many keys as before.
PlanPtr regrouped(const Plan& plan, PlanPtr input, std::vector<NamedExpr> keys,
                  std::vector<AggregateCall> calls);
/// The keys that are in every set.
std::vector<NamedExpr> common_keys(const GroupingSets& sets);

/// The ids of the recursions around a tree whose working tables it reads.
std::unordered_set<uint32_t> working_tables_read(const Plan& plan);
inline bool reads_working_table(const Plan& plan) { return !working_tables_read(plan).empty(); }

/// True for the operators that output some of their input's rows, as they are.
bool only_picks_rows(const Plan& plan);

/// The columns that are keys as they are, leaving out the key at `except`.
ColumnSet key_columns(const std::vector<NamedExpr>& keys, size_t except = SIZE_MAX);

std::vector<NamedExpr> named_row(const Values& values, size_t row);

/// One row of no columns.
PlanPtr make_one_row();
PlanPtr make_no_rows(std::vector<Column> columns);
/// `plan`, under a projection if that is needed to give exactly `columns`.
PlanPtr with_columns(const PlanPtr& plan, const std::vector<Column>& columns);

}  // namespace swathe
