// A mark join, which is what EXISTS or IN becomes under OR or in a select list, must build its
// subquery. Where few rows ask about a large one, a right join builds those rows instead, and their
// keys go sideways into the subquery's scans.
#include "optimize/passes.h"
#include "optimize/predicates.h"

namespace swathe {
namespace {

constexpr double kMinRows = 4096;
/// Grouping a row costs several times as much as adding it to a set of keys.
constexpr double kMostKept = 1.0 / 16;

}  // namespace

/// Join(mark, a, b) => Join(right, Aggregate(b by its keys), a), marked where b is not padded.
PlanPtr flip_mark_join(Context& context, const PlanPtr& plan) {
  const auto* join = plan->as<Join>();
  if (!join || join->kind != JoinKind::kMark || reads_working_table(*join->left)) return nullptr;
  Estimator& estimator = context.estimator;
  if (estimator.rows(join->right) < std::max(kMinRows, estimator.rows(join->left) / kMostKept)) {
    return nullptr;
  }
  std::optional<Conjuncts> conditions = mark_conditions(*join);
  if (!conditions || !context.facts.are_movable(*conditions)) return nullptr;

  std::vector<NamedExpr> keys;
  bool is_thinned = false;
  for (ExprPtr& condition : *conditions) {
    std::optional<JoinKey> key = as_equality(condition, *join->left, *join->right);
    if (!key) return nullptr;
    const ColumnProfile offered = estimator.profile(join->right, *key->right);
    const double asked = estimator.profile(join->left, *key->left).distinct;
    is_thinned |= offered.from_scan && asked < offered.domain * kMostKept;
    const std::string name = is_column(key->right) ? key->right->name : "key";
    keys.push_back({context.new_column(key->right->type, name), key->right});
    condition = make_equality({make_column(keys.back().column), key->left, key->nulls_equal});
  }
  if (!is_thinned) return nullptr;

  const Column found = context.new_column(TypeId::kBoolean, "found");
  const PlanPtr values =
      extend(make_plan<Aggregate>(join->right, std::move(keys)), {{found, make_boolean(true)}});
  context.facts.learn(*values);
  return project_to(make_join(JoinKind::kRight, values, join->left, std::move(*conditions)),
                    plan->columns(),
                    {{join->mark.id, make_call("is_not_null", {make_column(found)})}});
}

}  // namespace swathe
