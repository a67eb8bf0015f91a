// LIMIT, OFFSET and FETCH.
//
// Constant counts make a Limit. WITH TIES, and counts that are known only at run time, number the
// rows with a window and filter on that.
#include "expr/analysis.h"
#include "sql/clauses.h"
#include "sql/expr_binder.h"

namespace swathe::binding {
namespace {

ExprPtr bigint(int64_t value) { return make_constant(Value::bigint(value)); }

bool is_constant(const ExprPtr& count) { return count->kind == ExprKind::kConstant; }

/// A BIGINT that is NULL or not negative. It is a constant, or a column that `steps` compute once.
ExprPtr bind_count(Context& context, const Scope& scope, const ast::Expr* written,
                   std::string_view clause, ErrorCode if_negative, Steps& steps) {
  if (!written) return make_constant(Value::null(TypeId::kBigInt));
  const Span span = written->span;
  Steps own_steps;
  const ExprPtr value =
      as_row_count(bind_outside(context, scope, *written, clause, own_steps), clause);
  SqlError negative(if_negative, span, "{} must not be negative", clause);
  if (columns_of(*value).empty()) {
    const Value count = evaluate_constant(*value);
    if (!count.is_null() && count.as_integer() < 0) throw std::move(negative);
    return make_constant(count, span);
  }
  const NamedExpr count = context.define(value, "count");
  own_steps.emplace_back(count);
  const ExprPtr read = make_column(count.column);
  const NamedExpr checked =
      context.define(make_case({make_call("lt", {read, bigint(0)}),
                                make_raise(std::move(negative), TypeId::kBigInt), read}),
                     "count");
  const PlanPtr row = add_steps(context, single_row(), std::move(own_steps));
  const Column result = context.new_column(TypeId::kBigInt, "count");
  steps.emplace_back(Apply{.kind = ApplyKind::kScalar,
                           .subquery = make_plan<Project>(row, std::vector{checked}),
                           .result = result,
                           .span = span});
  return make_column(result, span);
}

PlanPtr sorted(PlanPtr input, std::vector<SortKey> order) {
  return order.empty() ? input : make_plan<Sort>(std::move(input), std::move(order));
}

PlanPtr constant_limit(PlanPtr input, const Value& offset, const Value& count) {
  const uint64_t skipped = offset.is_null() ? 0 : offset.as_integer();
  if (count.is_null() && skipped == 0) return input;
  return make_plan<Limit>(std::move(input), skipped,
                          count.is_null() ? std::optional<uint64_t>() : count.as_integer());
}

void check_ties(const ast::Limit& limit, const ExprPtr& count, bool is_ordered) {
  const Span span = limit.count->span;
  if (!is_ordered) throw SqlError(ErrorCode::kSyntax, span, "WITH TIES needs an ORDER BY");
  if (is_constant(count) && count->value.is_null()) {
    throw SqlError(ErrorCode::kNegativeLimit, span, "the count of WITH TIES must not be NULL");
  }
}

}  // namespace

PlanPtr sort_and_limit(Context& context, const Scope& scope, PlanPtr input,
                       std::vector<SortKey> order, const ast::Limit* limit) {
  if (!limit) return sorted(std::move(input), std::move(order));
  Steps steps;
  ExprPtr count =
      bind_count(context, scope, limit->count, "LIMIT", ErrorCode::kNegativeLimit, steps);
  ExprPtr offset =
      bind_count(context, scope, limit->offset, "OFFSET", ErrorCode::kNegativeOffset, steps);
  if (limit->with_ties) {
    check_ties(*limit, count, !order.empty());
  } else if (steps.empty()) {
    return constant_limit(sorted(std::move(input), std::move(order)), offset->value, count->value);
  }

  const auto number = [&](WindowFunction function) {
    input = number_rows(context, input, order, function);
    return make_column(input->columns().back());
  };
  const ExprPtr rank = limit->with_ties ? number(WindowFunction::kRank) : nullptr;
  const ExprPtr row = rank && !limit->offset ? rank : number(WindowFunction::kRowNumber);
  count = make_coalesce({count, bigint(INT64_MAX)});
  offset = make_coalesce({offset, bigint(0)});
  ExprPtr last = rank ? rank : row;
  if (limit->offset) last = make_call("minus", {last, offset});
  std::vector<ExprPtr> tests{make_call("le", {last, count})};
  if (limit->offset) {
    tests.insert(tests.end(),
                 {make_call("gt", {row, offset}), make_call("gt", {count, bigint(0)})});
  }
  if (order.empty()) order.push_back({row->id});
  return sorted(make_filter(add_steps(context, input, std::move(steps)), std::move(tests)),
                std::move(order));
}

}  // namespace swathe::binding
