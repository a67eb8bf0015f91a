// A copy's index is chosen one digit at a time, from the highest: each join pairs a row with the
// digits that keep its index below the count. So the work is proportional to the output.
#include "sql/repeat.h"

#include "plan/rewrite.h"

namespace swathe::binding {
namespace {

constexpr int kDigitBits = 4;
constexpr int kIndexBits = 32;

ExprPtr bigint(int64_t value) { return make_constant(Value::bigint(value)); }

PlanPtr digits_at(Context& context, int shift) {
  Values digits{{context.new_column(TypeId::kBigInt, "digit")}};
  for (int64_t digit = 0; digit < 1 << kDigitBits; ++digit)
    digits.rows.push_back({bigint(digit << shift)});
  return make_plan<Values>(std::move(digits));
}

ExprPtr within_limit(const ExprPtr& count, Span span) {
  constexpr int64_t kLimit = int64_t{1} << kIndexBits;
  SqlError error(ErrorCode::kLimitExceeded, span, "one row would become more than {} rows", kLimit);
  return make_case({make_call("gt", {count, bigint(kLimit)}),
                    make_raise(std::move(error), TypeId::kBigInt),
                    make_cast(count, TypeId::kBigInt, CastContext::kExplicit)});
}

}  // namespace

Repeated repeat_rows(Context& context, const PlanPtr& input, const ExprPtr& count, Span span) {
  const NamedExpr counted = context.define(within_limit(count, span), "count");
  const ExprPtr limit = make_column(counted.column);
  PlanPtr plan = make_filter(extend(input, {counted}), {make_call("gt", {limit, bigint(0)})});
  const std::vector<NamedExpr> kept = pass_through(plan->columns());
  ExprPtr index = bigint(0);
  for (int shift = kIndexBits - kDigitBits; shift >= 0; shift -= kDigitBits) {
    const PlanPtr digits = digits_at(context, shift);
    const ExprPtr digit = make_column(digits->columns()[0]);
    const ExprPtr fits = make_call("lt", {digit, make_call("minus", {limit, index})});
    std::vector<NamedExpr> exprs = kept;
    exprs.push_back(context.define(make_call("plus", {index, digit}), "index"));
    index = make_column(exprs.back().column);
    // Zero always fits. The join is an outer one only so that it stays in this order.
    plan = make_plan<Project>(make_join(JoinKind::kLeft, plan, digits, {fits}), std::move(exprs));
  }
  return {context.checked(std::move(plan), span), std::move(index)};
}

}  // namespace swathe::binding
