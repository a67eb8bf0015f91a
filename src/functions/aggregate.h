// Aggregate functions.
//
// An aggregate is a few folds and a last step: avg is a sum and a count, then a division. A fold's
// partial result is an ordinary vector that the same fold can take in again, in any order. So
// pre-aggregation, merging and partitioning need to know nothing about any particular function, and
// functions that need the same fold of the same input share it.
//
// A function that has no shorter summary of its rows, as median has none, collects them in a list.
#pragma once

#include "vector/vector.h"

namespace swathe {

/// Every fold skips NULLs, and gives NULL for a group that had nothing else.
enum class Fold : uint8_t {
  kIntegerSum,
  kFloatSum,
  kMin,  ///< Of any type. Within a list or struct, NULL is above every value.
  kMax,
  kBitAnd,
  kBitOr,
  kBitXor,
  kProduct,
  kMoments,  ///< Structs of the members of Moments<1> or Moments<2>, in kernel/moments.h.
  kSketch,   ///< Lists of the marks of kernel/sketch.h, of which each register keeps its highest.
  kCollect,  ///< Lists, which are joined in any order.
};

/// What a fold takes from the aggregate's arguments.
enum class FoldInput : uint8_t {
  // Of the first argument.
  kValue,
  kOne,       ///< 1 for each value that is not NULL.
  kLowHalf,   ///< Wide decimals are summed in two halves, so that neither sum can overflow.
  kHighHalf,  ///< The value is high * 2^64 + low, where low is signed.
  kLowHalfOfSquare,
  kHighHalfOfSquare,
  kMonths,
  kDays,
  kMicroseconds,
  kMark,  ///< A list of one mark for a sketch.
  // Of all arguments.
  kMoments,
  kRanked,           ///< A struct of the arguments but the first, the position, and the first.
  kRankedBackwards,  ///< The same with the position negated.
  kRow,              ///< A list of one struct of the arguments.
  kNumberedRow,      ///< The same, with the position as a last field.
};

struct FoldStep {
  Fold fold;
  FoldInput input;

  bool operator==(const FoldStep&) const = default;
};

/// Which order of its rows a function's result depends on.
enum class RowOrder : uint8_t {
  kAny,
  kOfCall,  ///< The call's ORDER BY, and then the input's order.
  kSorted,  ///< Ascending by the first argument, whatever the call says.
};

struct AggregateFunction {
  using Finish = Vector (*)(const AggregateFunction& self, std::span<const Vector> folded);

  /// The canonical name: `every` is "bool_and", and `mean` is "avg".
  std::string name;
  /// The types that the caller must cast the arguments to. `count(*)` has none.
  std::vector<Type> parameters;
  Type result;
  std::vector<FoldStep> folds;
  /// Makes the results from the folds' vectors. Throws if one is out of the result's range.
  Finish finish;

  /// A row does not count if one of so many arguments, from the first on, is NULL.
  uint8_t strict_arguments = 1;
  /// So many arguments, from the last back, must be the same in all rows of a group.
  uint8_t direct_arguments = 0;
  RowOrder order = RowOrder::kAny;
  /// For WITHIN GROUP (ORDER BY ... DESC). The function itself counts from the other end.
  bool descending = false;

  /// The result over no rows.
  Value empty_result() const;
  /// False only if at most `rows` rows, with first arguments within `argument`, raise no error.
  bool can_fail(const Range& argument, double rows) const;
  /// Whether DISTINCT makes no difference.
  bool ignores_duplicates() const;
  /// Whether the result is the first argument of some row, and that argument for a single row.
  bool picks_an_argument() const;
  /// False if the result can depend on how rows met workers, as a floating-point sum's last bits
  /// do.
  bool is_repeatable() const;
  /// Whether its one fold collects the rows. Then `finish` takes lists, in the function's `order`,
  /// of structs of the arguments.
  bool collects() const;
};

using AggregatePtr = std::shared_ptr<const AggregateFunction>;

/// How a call orders its rows.
enum class AggregateClause : uint8_t { kNone, kOrderBy, kWithinGroup, kWithinGroupDescending };

bool is_aggregate_name(std::string_view name);
/// With the aliases, for suggestions.
std::vector<std::string> aggregate_names();

/// Throws, pointing at `span`, if `name` does not take these types, or if it needs or refuses
/// WITHIN GROUP. With that clause, the ordered expression is the first argument.
AggregatePtr resolve_aggregate(std::string_view name, std::span<const Type> arguments, Span span,
                               AggregateClause clause = AggregateClause::kNone);

}  // namespace swathe
