// The rules that derive what is known about a node from what is known about its operands.
//
// The same rules run over trees for the optimizer, and over a compiled program for each batch, with
// the ranges of its vectors. Whether a column can be NULL never decides a failure class: masking
// makes any input NULL.
#pragma once

#include "expr/analysis.h"

namespace swathe {

struct Traits {
  /// Empty if the value is always NULL. Says nothing else unless the type is integer-backed.
  Range range;
  const Value* constant = nullptr;
  bool nullable = true;
  /// Whether it can be anything but NULL on a row whose columns are all NULL.
  bool outlives_nulls = false;
  FailureClass failure = FailureClass::kNever;
};

Traits column_traits(const Type& type, const ValueFacts& facts);
/// The result points at `value`.
Traits constant_traits(const Value& value);
/// For something that is the same in every row, but is not known yet or is an error.
Traits opaque_traits(const Type& type, bool may_fail);
/// For the name that a LET gives to `value`. Reading it cannot fail, but it hides nothing else.
Traits variable_traits(Traits value);
/// For any kind of node that has operands. `function` is null unless it is a call.
Traits combine_traits(ExprKind kind, const ScalarFunction* function,
                      std::span<const Traits> operands);

}  // namespace swathe
