// Comparisons of values and of rows: the operators, IS, BETWEEN and IN lists.
#include "expr/analysis.h"
#include "sql/expr_binder.h"
#include "sql/literals.h"

namespace swathe::binding {
namespace {

bool is_constant(const ExprPtr& expr) { return expr->kind == ExprKind::kConstant; }

/// `operand IN (items)` as one lookup. Null unless all items are constants.
ExprPtr lookup_in_constants(const ExprPtr& operand, std::vector<ExprPtr> items, Span span) {
  for (ExprPtr& item : items) {
    if (!is_constant(item)) item = fold_constants(item);
    if (!is_constant(item)) return nullptr;
  }
  return make_in(operand, std::move(items), span);
}

}  // namespace

ExprBinder::Exprs ExprBinder::bind_row(const ast::Expr& expr) {
  const auto* row = expr.as<ast::Row>();
  if (!row) return {bind(expr)};
  // Each field may end up in a LET around the others.
  const Context::Nesting nesting(context_, expr.span, row->fields.size());
  return bind_all(row->fields);
}

ExprPtr ExprBinder::compare(std::string_view function, const Exprs& left, const Exprs& right,
                            Span span) {
  if (left.size() != right.size()) {
    throw SqlError(ErrorCode::kSyntax, span, "unequal number of entries in row expressions");
  }
  if (left.size() == 1) return make_call(function, {left[0], right[0]}, span);
  const bool needs_all = function == "eq" || function == "is_not_distinct_from";
  const bool needs_any = function == "ne" || function == "is_distinct_from";
  if (!needs_all && !needs_any) return compare_in_order(function, left, right, span);
  Exprs pairs;
  for (size_t i = 0; i < left.size(); ++i) {
    pairs.push_back(make_call(function, {left[i], right[i]}, span));
  }
  return (needs_all ? make_and : make_or)(std::move(pairs), span);
}

/// The first pair of fields that is unequal, or has a NULL, decides.
ExprPtr ExprBinder::compare_in_order(std::string_view function, Exprs left, Exprs right,
                                     Span span) {
  Reused reused(*this, "ROW", false);
  left = reused.hold(std::move(left));
  right = reused.hold(std::move(right));
  Exprs args;
  for (size_t i = 0; i < left.size(); ++i) {
    if (i + 1 < left.size()) {
      const ExprPtr equal = make_is(make_call("eq", {left[i], right[i]}, span), true, span);
      args.push_back(make_call("not", {equal}, span));
    }
    args.push_back(make_call(function, {left[i], right[i]}, span));
  }
  return reused.around(make_case(std::move(args), span), span);
}

ExprPtr ExprBinder::bind_node(const ast::Comparison& comparison, const ast::Expr& whole) {
  const Exprs left = bind_row(*comparison.left);
  if (left.size() > 1 && comparison.right->as<ast::Subquery>()) {
    unsupported(whole.span, "comparing a row with a single-row subquery");
  }
  return compare(comparison.function, left, bind_row(*comparison.right), whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::Is& test, const ast::Expr& whole) {
  using enum ast::Is::Test;
  if (test.test == kTrue || test.test == kFalse) {
    const bool value = test.test == kTrue;
    const ExprPtr operand = bind_boolean(*test.operand, value ? "IS TRUE" : "IS FALSE");
    const ExprPtr is = make_is(operand, value, whole.span);
    return test.negated ? make_call("not", {is}, whole.span) : is;
  }
  Exprs fields = test.test == kNull ? bind_row(*test.operand)
                                    : Exprs{bind_boolean(*test.operand, "IS UNKNOWN")};
  for (ExprPtr& field : fields) {
    field =
        make_call(test.negated ? "is_not_null" : "is_null", {with_known_type(field)}, whole.span);
  }
  return make_and(std::move(fields), whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::Between& between, const ast::Expr& whole) {
  const Span span = whole.span;
  Reused reused(*this, "BETWEEN", !between.symmetric && between.high->has_subquery);
  const Exprs operand = reused.hold(bind_row(*between.operand));
  if (between.symmetric) {
    const Exprs a = reused.hold(bind_row(*between.low)), b = reused.hold(bind_row(*between.high));
    const auto within = [&](const Exprs& low, const Exprs& high) {
      return make_and({compare("ge", operand, low, span), compare("le", operand, high, span)},
                      span);
    };
    return reused.around(make_or({within(a, b), within(b, a)}, span), span);
  }
  Branches branches(*this, between.high->has_subquery);
  const ExprPtr above = branches.repeatable(compare("ge", operand, bind_row(*between.low), span));
  branches.unless(above, false);
  const ExprPtr below = compare("le", operand, bind_row(*between.high), span);
  return reused.around(make_and({above, below}, span), span);
}

ExprPtr ExprBinder::bind_node(const ast::InList& list, const ast::Expr& whole) {
  const Span span = whole.span;
  Exprs operand = bind_row(*list.operand);
  if (list.items.size() == 1) return compare("eq", operand, bind_row(*list.items[0]), span);

  const bool for_steps = std::ranges::any_of(list.items, &ast::Expr::has_subquery);
  Exprs values;  // The items, if they are single values that need no guard.
  if (operand.size() == 1 && !for_steps) {
    values = bind_all(list.items);
    if (ExprPtr lookup = lookup_in_constants(operand[0], values, span)) return lookup;
  }
  Reused reused(*this, "IN", for_steps);
  operand = reused.hold(std::move(operand));
  Branches branches(*this, for_steps);
  Exprs tests;
  for (size_t i = 0; i < list.items.size(); ++i) {
    const Exprs item = values.empty() ? bind_row(*list.items[i]) : Exprs{values[i]};
    tests.push_back(branches.repeatable(compare("eq", operand, item, span)));
    branches.unless(tests.back(), true);
  }
  return reused.around(make_or(std::move(tests), span), span);
}

}  // namespace swathe::binding
