// What can be known about an expression without running it.
#pragma once

#include "expr/expr.h"

namespace swathe {

/// Facts that hold for certain; never a file's unchecked claims.
struct ValueFacts {
  Range range;  ///< Holds every value that is not NULL, if the type is integer-backed.
  bool nullable = true;
};

/// Supplies what is known about a column beyond its type. May be empty.
using ColumnFacts = std::function<ValueFacts(ColumnId)>;

enum class FailureClass : uint8_t {
  kNever,
  kOnNonNullInput,  ///< Cannot fail on a row whose columns are all NULL.
  kOnAnyRow,
};

ValueFacts derive_facts(const Expr& expr, const ColumnFacts& columns = {});
FailureClass failure_class(const Expr& expr, const ColumnFacts& columns = {});

inline bool can_fail(const Expr& expr, const ColumnFacts& columns = {}) {
  return failure_class(expr, columns) != FailureClass::kNever;
}

inline constexpr int kMaxCost = 1 << 24;

/// Rough time for one row, where comparing two integers is 1.
int estimate_cost(const Expr& expr);

/// Computes the parts that read no column, and drops branches that are then decided. A part that
/// fails is left to fail for the rows that reach it.
ExprPtr fold_constants(const ExprPtr& expr);

/// The value of an expression that reads no column. Throws if it fails.
Value evaluate_constant(const Expr& expr);

}  // namespace swathe
