#include "expr/traits.h"

#include <array>

namespace swathe {
namespace {

template <class Predicate>
bool any(std::span<const Traits> operands, Predicate predicate) {
  return std::ranges::any_of(operands, predicate);
}

Traits call_traits(const ScalarFunction& function, std::span<const Traits> operands) {
  const Signature& signature = function.signature();
  if (signature.strict && any(operands, [](const Traits& t) { return t.range.empty(); })) {
    return {.range = Range::none()};
  }
  // This runs for every batch, so the usual few operands stay off the heap.
  std::array<Bounds, 3> few;
  std::vector<Bounds> many(operands.size() > few.size() ? operands.size() : 0);
  const std::span<Bounds> bounds(many.empty() ? few.data() : many.data(), operands.size());
  std::ranges::transform(operands, bounds.begin(), [](const Traits& t) {
    return Bounds{t.range.empty() ? Range{0, 0} : t.range, t.constant};
  });

  Traits traits;
  traits.outlives_nulls =
      !signature.strict || std::ranges::all_of(operands, &Traits::outlives_nulls);
  if (function.can_fail(bounds)) {
    traits.failure =
        traits.outlives_nulls ? FailureClass::kOnAnyRow : FailureClass::kOnNonNullInput;
  }
  if (signature.result.is_integer_backed()) {
    traits.range = function.result_range(bounds).intersect(signature.result.range());
  }
  // A function may give NULL for any arguments, as an IN list with a NULL in it does.
  static constexpr std::string_view kNeverNull[] = {"is_null", "is_not_null", "is_distinct_from",
                                                    "is_not_distinct_from"};
  if (signature.strict) {
    traits.nullable =
        any(operands, &Traits::nullable) || signature.makes_nulls || signature.name == "in";
  } else {
    traits.nullable = std::ranges::find(kNeverNull, signature.name) == std::end(kNeverNull);
  }
  return traits;
}

/// For a node whose value is that of one of its operands.
Traits choice_traits(ExprKind kind, std::span<const Traits> operands) {
  Traits traits{.range = Range::none(), .nullable = false};
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool is_condition = kind == ExprKind::kCase && i % 2 == 0 && i + 1 < operands.size();
    if (is_condition) continue;
    if (!operands[i].range.empty()) traits.range = traits.range.unite(operands[i].range);
    traits.nullable |= operands[i].nullable;
    traits.outlives_nulls |= operands[i].outlives_nulls;
  }
  if (kind == ExprKind::kCoalesce) {
    traits.nullable = std::ranges::all_of(operands, &Traits::nullable);
  }
  return traits;
}

}  // namespace

Traits column_traits(const Type& type, const ValueFacts& facts) {
  return {.range = type.is_integer_backed() ? facts.range.intersect(type.range()) : Range{},
          .nullable = facts.nullable};
}

Traits constant_traits(const Value& value) {
  if (value.is_null()) return {.range = Range::none(), .constant = &value};
  Traits traits{.constant = &value, .nullable = false, .outlives_nulls = true};
  if (value.type().is_integer_backed()) traits.range = {value.as_integer(), value.as_integer()};
  return traits;
}

Traits opaque_traits(const Type& type, bool may_fail) {
  return {.range = type.range(),
          .outlives_nulls = true,
          .failure = may_fail ? FailureClass::kOnAnyRow : FailureClass::kNever};
}

Traits variable_traits(Traits value) {
  value.failure = FailureClass::kNever;
  return value;
}

Traits combine_traits(ExprKind kind, const ScalarFunction* function,
                      std::span<const Traits> operands) {
  if (kind == ExprKind::kTry) {
    Traits traits = variable_traits(operands[0]);
    traits.nullable |= operands[0].failure != FailureClass::kNever;
    traits.constant = nullptr;
    return traits;
  }
  Traits traits = kind == ExprKind::kCall  ? call_traits(*function, operands)
                  : kind == ExprKind::kLet ? operands[1]
                                           : choice_traits(kind, operands);
  for (const Traits& operand : operands) traits.failure = std::max(traits.failure, operand.failure);
  return traits;
}

}  // namespace swathe
