// What is certain about a query's values, and so which of its parts cannot fail.
//
// A column's range comes from its source and the expressions on the way, never from a filter. So it
// holds wherever the column is read, and an expression that cannot fail stays so when it is moved.
#pragma once

#include "expr/analysis.h"
#include "optimize/plan_shapes.h"

namespace swathe {

class Facts {
 public:
  /// Notes the range of each column in a tree. A column that was never seen may hold anything.
  void learn(const Plan& plan);
  void learn_shared(uint32_t index, const Plan& plan);

  bool can_fail(const Expr& expr) const;
  /// Whether the call's filter, arguments, order or result can fail over the rows of `input`.
  bool can_fail(const AggregateCall& call, const Plan& input) const;
  bool can_overflow(const AggregateCall& call, const Plan& input) const;
  /// Whether anything in the tree can fail, or go on for ever.
  bool can_fail(const Plan& plan) const;
  /// True if it makes no difference for which rows, or how often, the expression is computed.
  bool is_movable(const Expr& expr) const { return is_deterministic(expr) && !can_fail(expr); }
  bool are_movable(std::span<const ExprPtr> exprs) const;

  double max_rows(const Plan& plan) const;
  /// A bound on the magnitude of any sum of an integer expression over rows of `input`.
  double largest_sum(const Expr& expr, const Plan& input) const;

 private:
  struct Shared {
    double max_rows;
    bool can_fail;
  };

  Range range_of(ColumnId id) const;
  Range range_of(const Expr& expr) const;
  Range range_of(const AggregateFunction& function, Range argument, const Plan& input) const;
  Range range_of(const WindowCall& call, const Plan& input) const;
  bool can_fail(const WindowCall& call, const Plan& input) const;
  ColumnFacts columns() const;
  void learn_node(const Plan& plan);

  std::unordered_map<ColumnId, Range> ranges_;
  std::unordered_map<uint32_t, Shared> shared_;
};

/// False only if the expression has a value for every row of `input`.
bool can_be_null(const Expr& expr, const Plan& input);

/// True if this node alone calls the likes of random().
bool is_volatile(const Plan& node);
/// True if two runs of the plan give the same rows.
bool is_repeatable(const Plan& plan);

}  // namespace swathe
