// Decorrelates a subquery by lifting its correlated predicates into the conditions of a join.
//
// What stays in the plan runs for rows that no outer row asks for, so it must not fail. Fallible
// predicates and columns are therefore lifted too, and keep their order. An equality passes an
// aggregate, a limit or a window by becoming one of its group keys.
#include "optimize/decorrelate.h"

namespace swathe {
namespace {

using Result = std::optional<Decorrelated>;

class PullUp {
 public:
  PullUp(Context& context, const ColumnSet& outer)
      : context_(context), facts_(context.facts), outer_(outer) {}

  Result pull(const PlanPtr& plan, EmptyGroup empty_group = EmptyGroup::kKeep) {
    if (can_stay(*plan)) return Decorrelated{plan};
    if (const auto* filter = plan->as<Filter>()) return pull(*filter);
    if (const auto* project = plan->as<Project>()) return pull(*project);
    if (const auto* sort = plan->as<Sort>()) return pull(sort->input);
    if (const auto* limit = plan->as<Limit>()) return pull(*limit);
    if (const auto* limit = plan->as<GroupLimit>())
      return pull_by_group(*limit, &GroupLimit::group);
    if (const auto* window = plan->as<Window>()) return pull_by_group(*window, &Window::partition);
    if (const auto* aggregate = plan->as<Aggregate>()) {
      if (aggregate->keys.empty() && empty_group == EmptyGroup::kKeep) return std::nullopt;
      return pull(*aggregate);
    }
    if (const auto* join = plan->as<Join>()) {
      if (join->kind == JoinKind::kInner) return pull_inner(*join);
      if (join->kind == JoinKind::kLeft || join->kind == JoinKind::kSemi ||
          join->kind == JoinKind::kAnti) {
        return pull_from_first_input(plan);
      }
    }
    const bool goes_by_row = plan->as<Apply>() || plan->as<Unnest>() || plan->as<AsOfJoin>();
    return goes_by_row ? pull_from_first_input(plan) : std::nullopt;
  }

 private:
  bool can_stay(const Plan& plan) const {
    return !is_correlated(plan, outer_) && !facts_.can_fail(plan);
  }
  bool can_stay(const Expr& expr) const {
    return !reads_any(expr, outer_) && facts_.is_movable(expr);
  }

  void add_conjuncts(Decorrelated& result, const Conjuncts& conjuncts) const {
    Conjuncts local;
    for (const ExprPtr& conjunct : normalize_conjuncts(conjuncts, facts_)) {
      const ExprPtr expr = substitute(conjunct, result.deferred);
      (can_stay(*expr) ? local : result.conditions).push_back(expr);
    }
    result.plan = make_filter(result.plan, std::move(local));
  }

  bool can_inline_deferred(const Decorrelated& result, std::span<const ExprPtr> readers) const {
    for (const ExprPtr& reader : readers) {
      for (const ColumnId id : columns_of(*reader)) {
        const auto found = result.deferred.find(id);
        if (found != result.deferred.end() && !can_inline(*found->second, *reader, facts_))
          return false;
      }
    }
    return true;
  }

  Result pull(const Filter& filter) {
    Result result = pull(filter.input);
    if (!result || !can_inline_deferred(*result, filter.conjuncts)) return std::nullopt;
    add_conjuncts(*result, filter.conjuncts);
    return result;
  }

  Result pull(const Project& project) {
    Result result = pull(project.input);
    if (!result) return result;
    std::vector<NamedExpr> local;
    for (const NamedExpr& named : project.exprs) {
      if (passes_through(named)) continue;
      if (!is_deterministic(*named.expr) || !can_inline_deferred(*result, {&named.expr, 1})) {
        return std::nullopt;
      }
      const ExprPtr expr = substitute(named.expr, result->deferred);
      if (can_stay(*expr)) {
        local.push_back({named.column, expr});
      } else {
        result->deferred[named.column.id] = expr;
      }
    }
    result->plan = extend(result->plan, local);
    return result;
  }

  Result pull_inner(const Join& join) {
    Result left = pull(join.left);
    Result right = left ? pull(join.right) : std::nullopt;
    if (!right) return right;
    left->plan = make_join(JoinKind::kInner, left->plan, right->plan);
    left->conditions.insert(left->conditions.end(), right->conditions.begin(),
                            right->conditions.end());
    left->deferred.merge(right->deferred);
    if (!can_inline_deferred(*left, join.conditions)) return std::nullopt;
    add_conjuncts(*left, join.conditions);
    return left;
  }

  /// For an operator that treats each row of its first input on its own.
  Result pull_from_first_input(const PlanPtr& plan) {
    std::vector<PlanPtr> inputs = plan->inputs();
    Result result = pull(inputs[0]);
    if (!result || !result->deferred.empty()) return std::nullopt;
    inputs[0] = result->plan;
    result->plan = with_inputs(plan, std::move(inputs));
    return can_stay(*result->plan) ? result : std::nullopt;
  }

  /// Restates each condition on a column for its inner operand, and returns those columns. Fails
  /// unless a condition holds for all rows or none of each group that the columns form.
  std::optional<std::vector<NamedExpr>> group_by_conditions(Conjuncts& conditions) {
    std::vector<NamedExpr> keys;
    for (ExprPtr& condition : conditions) {
      if (reads_only(*condition, outer_) && facts_.is_movable(*condition)) continue;
      std::optional<JoinKey> key = as_equality(condition);
      if (!key || !is_deterministic(*condition)) return std::nullopt;
      if (!reads_only(*key->left, outer_)) std::swap(key->left, key->right);
      if (!reads_only(*key->left, outer_) || !can_stay(*key->right)) return std::nullopt;
      const std::string name = is_column(key->right) ? key->right->name : "key";
      keys.push_back({context_.new_column(key->right->type, name), key->right});
      key->right = make_column(keys.back().column);
      condition = make_equality(*key);
    }
    return keys;
  }

  Result pull(Aggregate aggregate) {
    Result result = pull(aggregate.input);
    const auto keys = result ? group_by_conditions(result->conditions) : std::nullopt;
    if (!keys) return std::nullopt;
    aggregate.input = result->plan;
    aggregate.keys.insert(aggregate.keys.end(), keys->begin(), keys->end());
    const PlanPtr grouped = make_plan<Aggregate>(std::move(aggregate));
    const auto is_at_hand = [&](const ExprPtr& expr) { return reads_only(*expr, *result->plan); };
    if (!std::ranges::all_of(exprs_of(*grouped), is_at_hand) || !can_stay(*grouped)) {
      return std::nullopt;
    }
    return Decorrelated{grouped, std::move(result->conditions)};
  }

  Result pull(const Limit& limit) {
    if (const PlanPtr swapped = limit_below_project(limit)) return pull(swapped);
    const auto* sort = limit.input->as<Sort>();
    GroupLimit grouped{limit.input, {}, {}, limit.offset, limit.count};
    if (sort) grouped.order = sort->keys;
    Result result = pull_by_group(std::move(grouped), &GroupLimit::group);
    return result && result->plan->as<GroupLimit>()->group.empty() ? std::nullopt : result;
  }

  /// For an operator that keeps its input's columns, and treats each `group` on its own.
  template <class Node>
  Result pull_by_group(Node node, std::vector<ColumnId> Node::* group) {
    Result result = pull(node.input);
    const auto keys = result ? group_by_conditions(result->conditions) : std::nullopt;
    if (!keys) return std::nullopt;
    node.input = extend(result->plan, *keys);
    for (const NamedExpr& key : *keys) (node.*group).push_back(key.column.id);
    result->plan = make_plan<Node>(std::move(node));
    for (const ColumnId id : columns_read_by(*result->plan)) {
      if (result->deferred.contains(id)) return std::nullopt;
    }
    return can_stay(*result->plan) ? result : std::nullopt;
  }

  Context& context_;
  const Facts& facts_;
  const ColumnSet& outer_;
};

}  // namespace

std::optional<Decorrelated> pull_up_correlation(Context& context, const PlanPtr& subquery,
                                                const ColumnSet& outer, EmptyGroup empty_group) {
  return PullUp(context, outer).pull(subquery, empty_group);
}

}  // namespace swathe
