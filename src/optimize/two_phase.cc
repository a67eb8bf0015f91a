#include "optimize/two_phase.h"

#include "optimize/predicates.h"

namespace swathe {
namespace {

ExprPtr cast_to(const ExprPtr& value, const Type& type, Span span) {
  return make_cast(value, type, CastContext::kExplicit, span);
}

/// True for sum(CASE ...) that reads more than `input` has.
bool picks_an_arm_later(const AggregateCall& call, const Plan& input) {
  return call.function->name == "sum" && call.args[0]->kind == ExprKind::kCase &&
         !reads_only(*call.args[0], input);
}

/// True for a call that reads more than `input` has, and does not care how often it meets a row.
bool can_wait(const AggregateCall& call, const Plan& input) {
  return picks_an_argument(*call.function) && !reads_only(*call.args[0], input);
}

bool is_arm(const Expr& choice, size_t position) {
  return position % 2 == 1 || position + 1 == choice.args.size();
}

/// True for a constant that is its own sum over any number of rows.
bool is_null_or_zero(const ExprPtr& expr) {
  return is_constant(expr) &&
         (expr->value.is_null() || (expr->type.is_integer_backed() && !expr->value.is_true()));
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

TwoPhaseCalls::Parts TwoPhaseCalls::parts_of(const AggregateCall& call, const Plan& input) {
  Parts parts;
  if (picks_an_arm_later(call, input)) {
    const Expr& choice = *call.args[0];
    for (size_t i = 0; i < choice.args.size(); ++i) {
      (is_arm(choice, i) ? parts.first : parts.second).push_back(choice.args[i]);
    }
  } else {
    (can_wait(call, input) ? parts.second : parts.first) = call.args;
  }
  if (call.filter && (can_wait(call, input) || !reads_only(*call.filter, input))) {
    parts.second.push_back(call.filter);
  }
  return parts;
}

ExprPtr TwoPhaseCalls::add_partial(AggregateCall call) {
  const auto twin =
      std::ranges::find_if(partial_, [&](auto& other) { return are_same(other, call); });
  if (twin != partial_.end()) return make_column(twin->column);
  return make_column(partial_.emplace_back(std::move(call)).column);
}

ExprPtr TwoPhaseCalls::in_phases(const AggregateCall& call, std::string_view name,
                                 const Plan& input, bool padded) {
  const bool filters_first = call.filter && reads_only(*call.filter, input);
  const auto start = [&](std::vector<ExprPtr> args) {
    AggregateCall partial = make_aggregate_call(context_, name, std::move(args), call.span);
    if (filters_first) partial.filter = call.filter;
    return add_partial(std::move(partial));
  };
  ExprPtr part;
  if (picks_an_arm_later(call, input)) {
    std::vector<ExprPtr> args = call.args[0]->args;
    for (size_t i = 0; i < args.size(); ++i) {
      if (!is_arm(*call.args[0], i)) continue;
      args[i] = is_null_or_zero(args[i]) && !filters_first
                    ? fold_constants(cast_to(args[i], call.column.type, call.span))
                    : start({args[i]});
    }
    part = make_case(std::move(args), call.span);
  } else {
    part = start(call.args);
  }
  if (padded && call.args.empty()) part = make_coalesce({part, make_constant(Value::bigint(1))});
  final_.push_back(
      make_aggregate_call(context_, name == "count" ? "sum" : name, {part}, call.span));
  if (!filters_first) final_.back().filter = call.filter;
  return make_column(final_.back().column);
}

void TwoPhaseCalls::split(const AggregateCall& call, const Plan& input, bool padded) {
  if (can_wait(call, input)) return add_final(call);
  const std::string& name = call.function->name;
  const Type& type = call.column.type;
  ExprPtr result =
      cast_to(in_phases(call, name == "avg" ? "sum" : name, input, padded), type, call.span);
  if (name == "avg") {
    const ExprPtr count = cast_to(in_phases(call, "count", input, padded), type, call.span);
    result = make_call("divide", {result, count}, call.span);
  } else if (name == "count") {
    result = make_coalesce({result, make_constant(Value::bigint(0))});
  }
  results_[call.column.id] = result;
}

std::pair<std::vector<NamedExpr>, std::vector<NamedExpr>> TwoPhaseCalls::split(
    const std::vector<NamedExpr>& keys) {
  std::vector<NamedExpr> first;
  std::vector<NamedExpr> second;
  for (const NamedExpr& key : keys) {
    first.push_back({context_.new_column_like(key.column), key.expr});
    second.push_back({key.column, make_column(first.back().column)});
  }
  return {std::move(first), std::move(second)};
}

PlanPtr TwoPhaseCalls::finish(const Plan& original, PlanPtr input,
                              std::vector<NamedExpr> keys) const {
  const PlanPtr merged = regrouped(original, std::move(input), std::move(keys), final_);
  return results_.empty() ? merged : project_to(merged, original.columns(), results_);
}

}  // namespace swathe
