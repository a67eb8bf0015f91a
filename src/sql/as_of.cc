// ASOF JOIN: sorts its conditions into equal keys, one inequality, and tests of a single side.
//
// A row that fails such a test gets NULL in place of its time, and so matches nothing.
#include "expr/analysis.h"
#include "functions/coercion.h"
#include "sql/clauses.h"
#include "sql/expr_binder.h"

namespace swathe::binding {
namespace {

struct Side {
  PlanPtr plan;
  ColumnSet columns = column_set(*plan);
  Steps steps;
  std::vector<ExprPtr> tests;
  std::vector<ExprPtr> keys;
  ExprPtr time;

  PlanPtr finish(Context& context, std::vector<ColumnId>& key_ids, ColumnId& time_id) const {
    InputColumns input(context, add_steps(context, plan, steps));
    for (const ExprPtr& key : keys) key_ids.push_back(input.column_for(key));
    time_id = input.column_for(
        tests.empty() ? time : make_case({make_and(tests), time, make_constant(Value())}));
    return input.plan();
  }
};

class AsOfBinder {
 public:
  AsOfBinder(Context& context, const PlanPtr& left, const PlanPtr& right)
      : context_(context), left_{left}, right_{right} {}

  void add(const ExprPtr& test) {
    if (!reads_any(*test, right_.columns)) {
      left_.tests.push_back(make_is(where_reached(test, left_, right_), true));
    } else if (!reads_any(*test, left_.columns)) {
      right_.tests.push_back(make_is(where_reached(test, right_, left_), true));
    } else {
      add_comparison(test);
    }
    earlier_.push_back(test);
  }

  PlanPtr finish(bool outer, Span span) {
    if (!left_.time) {
      throw SqlError(ErrorCode::kSyntax, span,
                     "an ASOF JOIN needs an inequality between its two sides");
    }
    join_.left = left_.finish(context_, join_.left_keys, join_.left_time);
    join_.right = right_.finish(context_, join_.right_keys, join_.right_time);
    join_.outer = outer;
    return make_plan<AsOfJoin>(std::move(join_));
  }

 private:
  /// The join computes an operand for every row of its side. So where it fails, the error stands
  /// only if the row passes the earlier conditions with some row of the other side.
  ExprPtr where_reached(const ExprPtr& value, Side& own, const Side& other) {
    if (!can_fail(*value)) return value;
    const ExprPtr tried = make_try(value, value->span);
    const Column reached = context_.new_column(TypeId::kBoolean, "reached");
    own.steps.push_back(
        Apply{.kind = ApplyKind::kExists,
              .subquery = context_.copy(make_filter(other.plan, earlier_), value->span),
              .result = reached,
              .guard = make_call("is_null", {tried}),
              .span = value->span});
    return make_coalesce({tried, make_case({make_column(reached), value, make_constant(Value())})});
  }

  void add_comparison(const ExprPtr& test) {
    const bool is_less = test->is_call("lt") || test->is_call("le");
    const bool is_key = test->is_call("eq");
    if (!is_key && !is_less && !test->is_call("gt") && !test->is_call("ge")) refuse(*test);
    const bool swapped = reads_any(*test->args[0], right_.columns);
    ExprPtr a = test->args[swapped], b = test->args[!swapped];
    const std::optional<Type> type = operand_type(a->type, b->type);
    if (!type || reads_any(*a, right_.columns) || reads_any(*b, left_.columns)) refuse(*test);
    a = where_reached(make_cast(a, *type, CastContext::kImplicit), left_, right_);
    b = where_reached(make_cast(b, *type, CastContext::kImplicit), right_, left_);
    if (is_key) {
      left_.keys.push_back(a);
      right_.keys.push_back(b);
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

  [[noreturn]] static void refuse(const Expr& test) {
    unsupported(test.span,
                "a condition of ASOF JOIN that does not compare one side with the other");
  }

  Context& context_;
  Side left_;
  Side right_;
  std::vector<ExprPtr> earlier_;  ///< The conditions so far, as written.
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
