// Decorrelates any subquery, after Neumann and Kemper, "Unnesting Arbitrary Queries" (2015).
//
// The domain is the set of distinct values that the outer columns take. It is joined in at the
// bottom of the subquery, and each operator above it then works on every value's rows apart. It
// goes below fallible operators as well as correlated ones: the domain holds only outer rows that
// reach the subquery, so nothing fails on behalf of any other.
#include "optimize/decorrelate.h"

namespace swathe {
namespace {

/// A part of the subquery for all values of the domain, which it also outputs.
struct Bound {
  PlanPtr plan;
  std::vector<Column> domain;
};

Conjuncts same_values(const std::vector<Column>& left, const std::vector<Column>& right) {
  Conjuncts conditions;
  for (size_t i = 0; i < left.size(); ++i) {
    conditions.push_back(make_equality({make_column(left[i]), make_column(right[i]), true}));
  }
  return conditions;
}

template <class T>
std::vector<T> concatenated(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class DomainPushdown {
 public:
  DomainPushdown(Context& context, const std::vector<Column>& outer, const PlanPtr& domain)
      : context_(context), outer_(outer), domain_(context.share(domain)) {
    for (const Column& column : outer) outer_ids_.insert(column.id);
  }

  Bound push(const PlanPtr& plan, EmptyGroup empty_group = EmptyGroup::kKeep) {
    if (!needs_domain(*plan)) return cross_with_domain(plan);
    if (const auto* scan = plan->as<SharedScan>()) {
      const bool can_copy = is_repeatable(*context_.query.shared[scan->index]);
      return can_copy ? push(context_.expand(*scan)) : cross_with_domain(plan);
    }
    if (const auto* values = plan->as<Values>()) return push(*values);
    if (const auto* all = plan->as<UnionAll>()) return push(*all);
    if (const auto* join = plan->as<Join>()) return push_into_join(plan, *join);
    if (const auto* limit = plan->as<Limit>()) return push(*limit);
    if (const auto* sort = plan->as<Sort>()) return push(sort->input);

    std::vector<PlanPtr> inputs = plan->inputs();
    const Bound input = push(inputs[0]);
    inputs[0] = input.plan;
    if (plan->as<Apply>()) {
      // The inner subquery now depends on its own input alone, and is unnested in its turn.
      inputs[1] = transform_plan(inputs[1], [&](const PlanPtr& node) { return bind(node, input); });
    }
    const PlanPtr bound = bind(with_inputs(plan, std::move(inputs)), input);
    return carry_domain(bound, input.domain, empty_group);
  }

 private:
  bool needs_domain(const Plan& plan) const {
    return is_correlated(plan, outer_ids_) || context_.facts.can_fail(plan);
  }

  Bound scan_domain() {
    const PlanPtr scan = context_.copy(domain_);
    return {scan, scan->columns()};
  }

  Bound cross_with_domain(const PlanPtr& plan) {
    Bound bound = scan_domain();
    bound.plan = make_join(JoinKind::kInner, plan, bound.plan);
    return bound;
  }

  /// The node, reading the domain in place of the outer columns.
  PlanPtr bind(const PlanPtr& plan, const Bound& bound) const {
    Substitution substitution;
    for (size_t i = 0; i < outer_.size(); ++i) {
      substitution[outer_[i].id] = make_column(bound.domain[i]);
    }
    return map_exprs(plan, [&](const ExprPtr& expr) { return substitute(expr, substitution); });
  }

  /// Makes an operator over a bound input output the domain, and keep its values apart.
  Bound carry_domain(const PlanPtr& plan, const std::vector<Column>& domain,
                     EmptyGroup empty_group) {
    if (const auto* project = plan->as<Project>()) {
      return {
          make_plan<Project>(project->input, concatenated(project->exprs, pass_through(domain))),
          domain};
    }
    if (const auto* aggregate = plan->as<Aggregate>()) {
      return group_by_domain(*aggregate, domain, empty_group);
    }
    if (const auto* limit = plan->as<GroupLimit>()) {
      GroupLimit grouped = *limit;
      for (const Column& column : domain) grouped.group.push_back(column.id);
      return {make_plan<GroupLimit>(std::move(grouped)), domain};
    }
    return {plan, domain};
  }

  Bound group_by_domain(Aggregate aggregate, const std::vector<Column>& domain,
                        EmptyGroup empty_group) {
    const bool pads = aggregate.keys.empty() && empty_group == EmptyGroup::kKeep;
    std::vector<Column> keys;
    for (const Column& column : domain) {
      keys.push_back(context_.new_column_like(column));
      aggregate.keys.push_back({keys.back(), make_column(column)});
    }
    if (!pads) return {make_plan<Aggregate>(std::move(aggregate)), keys};

    const std::vector<NamedExpr> restored = prepare_for_padding(context_, aggregate.calls);
    const Bound all = scan_domain();
    const PlanPtr padded =
        make_join(JoinKind::kLeft, all.plan, make_plan<Aggregate>(std::move(aggregate)),
                  same_values(all.domain, keys));
    return {extend(padded, restored), all.domain};
  }

  Bound push(const Limit& limit) {
    if (const PlanPtr swapped = limit_below_project(limit)) return push(swapped);
    const Bound input = push(limit.input);
    const auto* sort = limit.input->as<Sort>();
    const PlanPtr limited = make_plan<GroupLimit>(input.plan, std::vector<ColumnId>(),
                                                  sort ? sort->keys : std::vector<SortKey>(),
                                                  limit.offset, limit.count);
    return carry_domain(limited, input.domain, EmptyGroup::kKeep);
  }

  Bound push(const Values& values) {
    UnionAll all{{}, values.columns};
    for (const std::vector<ExprPtr>& row : values.rows) {
      std::vector<NamedExpr> exprs;
      for (size_t i = 0; i < row.size(); ++i) {
        exprs.push_back({context_.new_column_like(values.columns[i]), row[i]});
      }

      all.inputs.push_back(make_plan<Project>(make_one_row(), std::move(exprs)));
    }
    return push(all);
  }

  Bound push(UnionAll all) {
    for (PlanPtr& input : all.inputs) {
      const Bound bound = push(input);
      input = project_to(bound.plan, concatenated(input->columns(), bound.domain));
    }
    std::vector<Column> domain;
    for (const Column& column : outer_) domain.push_back(context_.new_column_like(column));
    all.columns = concatenated(std::move(all.columns), domain);
    return {make_plan<UnionAll>(std::move(all)), domain};
  }

  Bound push_into_join(const PlanPtr& plan, const Join& join) {
    // An input whose rows are output without a match needs the domain to say whose rows they are.
    const bool keeps_right = join.kind == JoinKind::kRight || join.kind == JoinKind::kFull;
    const bool keeps_left = join.kind != JoinKind::kInner && join.kind != JoinKind::kRight;
    const bool into_right = keeps_right || needs_domain(*join.right);
    const bool into_left = keeps_left || !into_right || needs_domain(*join.left);
    const Bound left = into_left ? push(join.left) : Bound{join.left};
    const Bound right = into_right ? push(join.right) : Bound{join.right};
    const Bound& carrier = !into_left || join.kind == JoinKind::kRight ? right : left;

    Join bound = *bind(with_inputs(plan, {left.plan, right.plan}), carrier)->as<Join>();
    if (into_left && into_right) {
      bound.conditions = concatenated(same_values(left.domain, right.domain), bound.conditions);
    }
    Bound result{make_plan<Join>(std::move(bound)), carrier.domain};
    if (join.kind != JoinKind::kFull) return result;

    std::vector<NamedExpr> merged;
    for (size_t i = 0; i < outer_.size(); ++i) {
      result.domain[i] = context_.new_column_like(outer_[i]);
      merged.push_back({result.domain[i], make_coalesce({make_column(left.domain[i]),
                                                         make_column(right.domain[i])})});
    }
    return {extend(result.plan, merged), result.domain};
  }

  Context& context_;
  const std::vector<Column>& outer_;
  ColumnSet outer_ids_;
  PlanPtr domain_;
};

}  // namespace

Decorrelated push_down_domain(Context& context, const PlanPtr& subquery,
                              const std::vector<Column>& outer, const PlanPtr& domain,
                              EmptyGroup empty_group) {
  const Bound bound = DomainPushdown(context, outer, domain).push(subquery, empty_group);
  return {bound.plan, same_values(outer, bound.domain)};
}

}  // namespace swathe
