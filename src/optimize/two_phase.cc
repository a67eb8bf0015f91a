#include "optimize/two_phase.h"

namespace swathe {
namespace {

ExprPtr cast_to(const ExprPtr& value, const Type& type, Span span) {
  return make_cast(value, type, CastContext::kExplicit, span);
}

}  // namespace

bool TwoPhaseCalls::can_split(const AggregateCall& call, const Plan& input, const Facts& facts) {
  const AggregateFunction& function = *call.function;
  if (!call.order.empty()) return false;
  if (picks_an_argument(function)) return true;
  if (call.distinct) return false;
  if (function.name == "count") return true;
  if (function.name == "sum") return !facts.can_overflow(call, input);
  // The quotient is the same to the last bit only if the sum of integers is exact as a double.
  constexpr double kExactInDouble = 0x1p53;
  return function.name == "avg" && (call.args[0]->type.id() == TypeId::kDouble ||
                                    (call.args[0]->type.is_integer() &&
                                     facts.largest_sum(*call.args[0], input) < kExactInDouble));
}

ExprPtr TwoPhaseCalls::in_phases(const AggregateCall& call, std::string_view name, bool padded) {
  partial_.push_back(make_aggregate_call(context_, name, call.args, call.span));
  partial_.back().filter = call.filter;
  ExprPtr part = make_column(partial_.back().column);
  if (padded && call.args.empty()) part = make_coalesce({part, make_constant(Value::bigint(1))});
  final_.push_back(
      make_aggregate_call(context_, name == "count" ? "sum" : name, {part}, call.span));
  return make_column(final_.back().column);
}

void TwoPhaseCalls::split(const AggregateCall& call, bool padded) {
  const std::string& name = call.function->name;
  const Type& type = call.column.type;
  ExprPtr result = cast_to(in_phases(call, name == "avg" ? "sum" : name, padded), type, call.span);
  if (name == "avg") {
    const ExprPtr count = cast_to(in_phases(call, "count", padded), type, call.span);
    result = make_call("divide", {result, count}, call.span);
  } else if (name == "count") {
    result = make_coalesce({result, make_constant(Value::bigint(0))});
  }
  results_[call.column.id] = result;
}

PlanPtr TwoPhaseCalls::finish(const Plan& original, PlanPtr input,
                              std::vector<NamedExpr> keys) const {
  const PlanPtr merged = regrouped(original, std::move(input), std::move(keys), final_);
  return results_.empty() ? merged : project_to(merged, original.columns(), results_);
}

}  // namespace swathe
