// Binds scalar expressions. Its members are spread over the expr_*.cc files by subject.
//
// A subquery leaves the expression and becomes a step that runs before it. To keep written order,
// the binder tracks the conditions under which the current operand is reached, and gives them to
// the step as its guard.
#pragma once

#include "sql/scope.h"
#include "sql/steps.h"

namespace swathe::binding {

class ExprBinder {
 public:
  /// Appends to `steps` what must run before the expressions that it binds.
  ExprBinder(Context& context, const Scope& scope, Steps& steps)
      : context_(context), scope_(scope), steps_(steps) {}

  ExprPtr bind(const ast::Expr& expr);
  /// The same for an argument of `construct`, which must be boolean.
  ExprPtr bind_boolean(const ast::Expr& expr, std::string_view construct);

 private:
  using Exprs = std::vector<ExprPtr>;
  class Branches;
  class Reused;

  // expr_binder.cc
  ExprPtr bind_node(const ast::Literal& literal, const ast::Expr& whole);
  ExprPtr bind_node(const ast::IntervalOf& interval, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Parameter& parameter, const ast::Expr& whole);
  ExprPtr bind_node(const ast::ColumnRef& reference, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Operator& operation, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Cast& cast, const ast::Expr& whole);
  ExprPtr bind_alias(const ast::Name& name);
  ExprPtr bind_division(std::string_view symbol, ExprPtr left, ExprPtr right, Span span) const;
  Exprs bind_all(const ast::Exprs& exprs);

  // expr_branches.cc
  ExprPtr bind_node(const ast::Junction& junction, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Not& negation, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Case& choice, const ast::Expr& whole);
  ExprPtr bind_coalesce(const ast::Exprs& operands, const ast::Expr& whole);
  ExprPtr bind_nullif(const ast::Exprs& operands, const ast::Expr& whole);
  /// A column that a step fills with `value` for the rows that get here.
  ExprPtr compute_first(ExprPtr value);
  /// Null if every row gets here.
  ExprPtr guard() const { return guards_.empty() ? nullptr : make_and(guards_); }

  // expr_comparisons.cc
  ExprPtr bind_node(const ast::Comparison& comparison, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Is& test, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Between& between, const ast::Expr& whole);
  ExprPtr bind_node(const ast::InList& list, const ast::Expr& whole);
  /// A row's fields, or any other expression as a row of one.
  Exprs bind_row(const ast::Expr& expr);
  ExprPtr compare(std::string_view function, const Exprs& left, const Exprs& right, Span span);
  ExprPtr compare_in_order(std::string_view function, Exprs left, Exprs right, Span span);

  // expr_subqueries.cc
  ExprPtr bind_node(const ast::Subquery& subquery, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Exists& exists, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Quantified& quantified, const ast::Expr& whole);
  ExprPtr add_apply(ApplyKind kind, PlanPtr subquery, Column result, ExprPtr test, Span span);

  // expr_calls.cc
  ExprPtr bind_node(const ast::Call& call, const ast::Expr& whole);
  ExprPtr bind_node(const ast::Extract& extract, const ast::Expr& whole);
  ExprPtr bind_aggregate(const std::string& name, const ast::Call& call, Span span);
  /// Null unless `name` is something that is only written like a function.
  ExprPtr bind_special_form(std::string_view name, const ast::Exprs& args, const ast::Expr& whole);
  /// Null unless `name` is one of those for the current time.
  ExprPtr bind_clock(std::string_view name, Span span) const;

  Context& context_;
  Scope scope_;
  Steps& steps_;
  /// All are TRUE for the rows that reach the operand being bound, and none is ever NULL.
  Exprs guards_;
  bool in_alias_ = false;
};

/// Guards the subqueries in the operands of one lazy construct, for as long as it lives.
class ExprBinder::Branches {
 public:
  /// Does nothing unless `active`, that is, unless the operands may add steps.
  Branches(ExprBinder& binder, bool active)
      : binder_(binder), outer_guards_(binder.guards_.size()), active_(active) {}
  Branches(const Branches&) = delete;
  ~Branches() { binder_.guards_.resize(outer_guards_); }

  /// `operand` in a form that a guard can read again and find the same.
  ExprPtr repeatable(ExprPtr operand);
  /// What follows is reached only by rows for which `condition` is, or is not, `value`.
  void only_if(const ExprPtr& condition, bool value);
  void unless(const ExprPtr& condition, bool value);

 private:
  ExprBinder& binder_;
  size_t outer_guards_;
  bool active_;
};

/// The operands that a construct such as BETWEEN evaluates once and reads several times.
class ExprBinder::Reused {
 public:
  /// If `for_steps`, steps may read the operands too, so they cannot be held in LETs.
  Reused(ExprBinder& binder, std::string written_as, bool for_steps)
      : binder_(binder), written_as_(std::move(written_as)), for_steps_(for_steps) {}

  /// Returns what stands for the value.
  ExprPtr hold(ExprPtr value);
  Exprs hold(Exprs row);
  /// `body`, within the LETs of the held values.
  ExprPtr around(ExprPtr body, Span span) const;

 private:
  ExprBinder& binder_;
  std::string written_as_;
  bool for_steps_;
  std::vector<NamedExpr> lets_;
};

/// `condition IS value`, which is never NULL.
ExprPtr make_is(const ExprPtr& condition, bool value, Span span = {});

/// Binds WHERE, ON or HAVING, as the scope's clause says. `condition` may be null.
Conditions bind_conditions(Context& context, const Scope& scope, const ast::Expr* condition);

/// Binds and computes an expression that may read no column.
ExprPtr bind_constant(Context& context, const Scope* outer, const ast::Expr& expr,
                      std::string_view clause);

}  // namespace swathe::binding
