// Aggregates that choose one row's value. Each is a least or a greatest: first(x) is the x of the
// least pair of a position and x, and arg_max(x, y) that of the greatest y.
#include "functions/aggregate_catalog.h"
#include "vector/nested.h"

namespace swathe {
namespace {

Vector finish_ranked(const AggregateFunction& /*self*/, std::span<const Vector> folded) {
  return field_of(folded[0], folded[0].children().size() - 1);
}

template <Fold kFold>
ResolvedAggregate resolve_extreme(const AggregateRequest& call) {
  const Type type = call.type_or(0, TypeId::kText);
  if (!is_ordered(type)) return std::nullopt;
  return {{{}, {type}, type, {{kFold, FoldInput::kValue}}, finish_as_folded}};
}

template <Fold kFold, FoldInput kInput, uint8_t kStrict>
ResolvedAggregate resolve_ranked(const AggregateRequest& call) {
  const Type type = call.type_or(0, TypeId::kText);
  AggregateFunction function{{}, {type}, type, {{kFold, kInput}}, finish_ranked, kStrict};
  function.order = RowOrder::kOfCall;
  if (call.types.size() == 1) return function;
  function.parameters.push_back(call.type_or(1, TypeId::kText));
  if (!is_ordered(function.parameters[1])) return std::nullopt;
  return function;
}

ResolvedAggregate resolve_any_value(const AggregateRequest& call) {
  if (call.clause == AggregateClause::kOrderBy) {
    ResolvedAggregate first = resolve_ranked<Fold::kMin, FoldInput::kRanked, 1>(call);
    first->name = "first_not_null";
    return first;
  }
  // It takes the least, so that its answer does not depend on how rows met workers.
  const Type type = call.type_or(0, TypeId::kText);
  return {{{}, {type}, type, {{Fold::kMin, FoldInput::kValue}}, finish_as_folded}};
}

}  // namespace

AggregateTopic aggregate_choices() {
  using enum FoldInput;
  return {
      "Aggregates that choose a value",
      {{{"min", "The least value.", "min(name)", "fig"}, resolve_extreme<Fold::kMin>},
       {{"max", "The greatest value.", "max(y)", "40"}, resolve_extreme<Fold::kMax>},
       {{"arg_min", "The first argument, from the first of the rows with the least second one.",
         "arg_min(name, y)", "pear"},
        resolve_ranked<Fold::kMin, kRanked, 2>,
        2,
        2,
        {"argmin", "min_by"}},
       {{"arg_max", "The first argument, from the first of the rows with the greatest second one.",
         "arg_max(x, y)", "5"},
        resolve_ranked<Fold::kMax, kRankedBackwards, 2>,
        2,
        2,
        {"argmax", "max_by"}},
       {{"any_value", "Some value, or with ORDER BY the first.", "any_value(y ORDER BY x DESC)",
         "40"},
        resolve_any_value},
       {{"first", "The first row's value, even if it is NULL.", "first(name ORDER BY x)", "pear"},
        resolve_ranked<Fold::kMin, kRanked, 0>,
        1,
        1,
        {"arbitrary"}},
       {{"last", "The last row's value, even if it is NULL.", "last(name ORDER BY x)", "fig"},
        resolve_ranked<Fold::kMax, kRanked, 0>}}};
}

}  // namespace swathe
