// The two ways to turn a subquery into a plan that runs once, for all outer rows together.
#pragma once

#include "optimize/context.h"
#include "optimize/predicates.h"

namespace swathe {

/// The subquery's rows for one outer row are those of `plan` that pass `conditions`.
struct Decorrelated {
  /// Reads no outer column, and fails only where the subquery would for some outer row.
  PlanPtr plan;
  /// In written order. They read both the outer row and `plan`.
  Conjuncts conditions;
  /// The subquery's columns that `plan` lacks. They may be computed only for pairs that pass.
  Substitution deferred;
};

/// What becomes of an aggregate without keys at the top of a subquery, over no rows.
enum class EmptyGroup : uint8_t { kKeep, kMayDrop };

/// Lifts the predicates that read `outer` out of a subquery. This is the cheaper way, but it works
/// only if those below an aggregate or limit are equalities, and if what stays behind cannot fail.
std::optional<Decorrelated> pull_up_correlation(Context& context, const PlanPtr& subquery,
                                                const ColumnSet& outer, EmptyGroup empty_group);

/// Runs any subquery for each row of `domain`, whose rows are distinct and whose columns stand for
/// `outer`, by position.
Decorrelated push_down_domain(Context& context, const PlanPtr& subquery,
                              const std::vector<Column>& outer, const PlanPtr& domain,
                              EmptyGroup empty_group);

/// True if anything in the tree reads one of `columns`.
bool is_correlated(const Plan& plan, const ColumnSet& columns);

/// One row with the one column `reached` if `plan` has a row, and otherwise none.
PlanPtr row_if_any(const PlanPtr& plan, const Column& reached);

/// Decorrelation drops sorts. This first gives their keys to the aggregate calls above them whose
/// result depends on the order of their input.
PlanPtr with_order_in_calls(const PlanPtr& subquery);

/// Limit(Project(x)) => Project(Limit(x)), which brings a limit next to its sort. Null otherwise.
PlanPtr limit_below_project(const Limit& limit);

/// Gives new columns to the calls whose result over no rows is not NULL, such as count. Returns
/// what restores the old columns once an outer join has padded the missing groups with NULLs.
std::vector<NamedExpr> prepare_for_padding(Context& context, std::vector<AggregateCall>& calls);

}  // namespace swathe
