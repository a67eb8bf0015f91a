// Aggregate functions.
//
// An aggregate is a few folds and a last step: avg is a sum and a count, then a division. A fold's
// partial result is an ordinary vector that the same fold can take in again. So pre-aggregation,
// merging and partitioning need to know nothing about any particular function, and functions that
// need the same fold of the same input share it.
#pragma once

#include "vector/vector.h"

namespace swathe {

/// Every fold skips NULLs, and gives NULL for a group that had nothing else.
enum class Fold : uint8_t { kIntegerSum, kFloatSum, kMin, kMax };

/// What a fold takes from the aggregate's argument.
enum class FoldInput : uint8_t {
  kValue,
  kOne,       ///< 1 for each value that is not NULL.
  kLowHalf,   ///< Wide decimals are summed in two halves, so that neither sum can overflow.
  kHighHalf,  ///< The value is high * 2^64 + low, where low is signed.
};

struct FoldStep {
  Fold fold;
  FoldInput input;

  bool operator==(const FoldStep&) const = default;
};

Vector fold_input(FoldInput input, const Vector& argument);

struct AggregateFunction {
  /// count (with no argument for `count(*)`), sum, avg, min, max, bool_and, bool_or or any_value.
  std::string name;
  /// The types that the caller must cast the arguments to.
  std::vector<Type> parameters;
  Type result;
  std::vector<FoldStep> folds;
  /// Makes the results from the folds' vectors. Throws if one is out of the result's range.
  Vector (*finish)(const AggregateFunction& self, std::span<const Vector> folded);

  /// The result over no rows.
  Value empty_result() const;
  /// False only if at most `rows` arguments within `argument` cannot overflow the result.
  bool can_fail(const Range& argument, double rows) const;
};

using AggregatePtr = std::shared_ptr<const AggregateFunction>;

bool is_aggregate_name(std::string_view name);

/// Throws, pointing at `span`, if `name` does not take these types.
AggregatePtr resolve_aggregate(std::string_view name, std::span<const Type> arguments, Span span);

}  // namespace swathe
