// The keys and aggregate calls of one SELECT.
//
// A SELECT groups if any of its later clauses turns out to hold an aggregate, even in a subquery.
// So those clauses are first bound over the FROM clause's columns, with a new column for each
// aggregate call, and regroup() then moves them onto the keys.
#pragma once

#include "sql/steps.h"

namespace swathe::binding {

class Grouping {
 public:
  /// `input` is the plan whose rows are grouped.
  Grouping(Context& context, PlanPtr input);

  /// These return the column that holds the value for each group. `steps` run before grouping.
  ExprPtr add_key(ExprPtr key, Steps steps);
  ExprPtr add_call(AggregateCall call, Steps steps);

  /// The key's column if `expr` computes a key, and else `expr`.
  ExprPtr as_key(const ExprPtr& expr) const;
  bool has_calls() const { return !calls_.empty(); }

  /// Replaces the input's columns by keys. Throws if one is not a key.
  ExprPtr regroup(const ExprPtr& expr) const;
  void regroup(Steps& steps) const;

  /// The Aggregate. Nothing can be added afterwards.
  PlanPtr finish();

 private:
  Context& context_;
  PlanPtr input_;
  ColumnSet input_columns_;
  Steps steps_;
  std::vector<NamedExpr> keys_;
  Substitution column_keys_;    ///< From an input column to its key.
  Substitution computed_keys_;  ///< From each other key to its definition.
  std::vector<AggregateCall> calls_;
  std::unordered_multimap<uint64_t, size_t> calls_by_hash_;
};

}  // namespace swathe::binding
