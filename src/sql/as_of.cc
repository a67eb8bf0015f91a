// ASOF JOIN: sorts its conditions into equal keys, one inequality, and tests of a single side.
//
// A row that fails such a test gets NULL in place of its time, and so matches nothing.
#include "functions/coercion.h"
#include "sql/clauses.h"
#include "sql/expr_binder.h"

namespace swathe::binding {
namespace {

struct Side {
  ColumnSet columns;
  InputColumns input;
  std::vector<ExprPtr> tests;  ///< Those so far, which guard what comes later.
  ExprPtr time;

  ExprPtr where_passing(const ExprPtr& value) const {
    if (tests.empty()) return value;
    return make_case({make_and(tests), value, make_constant(Value())}, value->span);
  }
};

class AsOfBinder {
 public:
  AsOfBinder(Context& context, const PlanPtr& left, const PlanPtr& right)
      : left_{column_set(*left), {context, left}}, right_{column_set(*right), {context, right}} {}

  void add(const ExprPtr& test) {
    if (!reads_any(*test, right_.columns)) return left_.tests.push_back(make_is(test, true));
    if (!reads_any(*test, left_.columns)) return right_.tests.push_back(make_is(test, true));
    const bool is_less = test->is_call("lt") || test->is_call("le");
    const bool is_key = test->is_call("eq");
    if (!is_key && !is_less && !test->is_call("gt") && !test->is_call("ge")) refuse(*test);
    const bool swapped = reads_any(*test->args[0], right_.columns);
    ExprPtr a = test->args[swapped], b = test->args[!swapped];
    const std::optional<Type> type = operand_type(a->type, b->type);
    if (!type || reads_any(*a, right_.columns) || reads_any(*b, left_.columns)) refuse(*test);
    a = left_.where_passing(make_cast(a, *type, CastContext::kImplicit));
    b = right_.where_passing(make_cast(b, *type, CastContext::kImplicit));
    if (is_key) {
      join_.left_keys.push_back(left_.input.column_for(a));
      join_.right_keys.push_back(right_.input.column_for(b));
      return;
    }
    if (type->is_nested()) unsupported(test->span, "an ASOF JOIN by " + type->to_string());
    if (left_.time) {
      throw SqlError(ErrorCode::kSyntax, test->span, "an ASOF JOIN takes only one inequality");
    }
    left_.time = a;
    right_.time = b;
    join_.forward = is_less != swapped;
    join_.strict = test->is_call("lt") || test->is_call("gt");
  }

  PlanPtr finish(bool outer, Span span) {
    if (!left_.time) {
      throw SqlError(ErrorCode::kSyntax, span,
                     "an ASOF JOIN needs an inequality between its two sides");
    }
    join_.left_time = left_.input.column_for(left_.where_passing(left_.time));
    join_.right_time = right_.input.column_for(right_.where_passing(right_.time));
    join_.left = left_.input.plan();
    join_.right = right_.input.plan();
    join_.outer = outer;
    return make_plan<AsOfJoin>(std::move(join_));
  }

 private:
  [[noreturn]] static void refuse(const Expr& test) {
    unsupported(test.span,
                "a condition of ASOF JOIN that does not compare one side with the other");
  }

  Side left_;
  Side right_;
  AsOfJoin join_;
};

}  // namespace

PlanPtr make_as_of_join(Context& context, JoinKind kind, const PlanPtr& left, const PlanPtr& right,
                        const Conditions& conditions, Span span) {
  if (kind != JoinKind::kInner && kind != JoinKind::kLeft) {
    unsupported(span, "an ASOF JOIN other than INNER or LEFT");
  }
  reject_recursion_in(context, *right, "the right side of an ASOF JOIN");
  AsOfBinder binder(context, left, right);
  for (const Condition& condition : conditions) {
    if (!condition.steps.empty()) unsupported(condition.test->span, "a subquery in an ASOF JOIN");
    binder.add(condition.test);
  }
  return binder.finish(kind == JoinKind::kLeft, span);
}

}  // namespace swathe::binding
