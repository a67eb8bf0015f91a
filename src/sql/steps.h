// The operators that must run before an expression can be computed.
//
// An expression reads each of its subqueries as a column, which an Apply adds to the clause's
// input. Binding the expression collects these, in written order, and the clause then stacks them
// up.
#pragma once

#include "plan/rewrite.h"
#include "sql/context.h"

namespace swathe::binding {

/// Adds one column: a subquery's result, from an Apply that has no input yet, or a value that both
/// a subquery's guard and the expression read.
using Step = std::variant<Apply, NamedExpr>;
using Steps = std::vector<Step>;

PlanPtr add_steps(Context& context, PlanPtr input, Steps steps);

/// Rewrites each expression in the steps, and in their subqueries.
void map_steps(Steps& steps, const ExprMap& map);

/// One conjunct of WHERE, ON or HAVING.
struct Condition {
  Steps steps;
  ExprPtr test;
};

using Conditions = std::vector<Condition>;

/// Only the rows that pass a condition reach the next one's subqueries.
PlanPtr add_filters(Context& context, PlanPtr input, Conditions conditions);

/// The columns that a plan reads from enclosing queries.
ColumnSet outer_columns(const Plan& plan);

/// One row of no columns.
PlanPtr single_row();

}  // namespace swathe::binding
