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

/// After a full join, the one of two columns that is not padded.
NamedExpr either(Column column, const Column& left, const Column& right) {
  return {std::move(column), make_coalesce({make_column(left), make_column(right)})};
}

class DomainPushdown {
 public:
  DomainPushdown(Context& context, std::vector<Column> outer, const PlanPtr& domain)
      : context_(context), outer_(std::move(outer)), domain_(context.share(domain)) {
    for (const Column& column : outer_) outer_ids_.insert(column.id);
  }

  Bound push(const PlanPtr& plan, EmptyGroup empty_group = EmptyGroup::kKeep) {
    if (!needs_domain(*plan)) return cross_with_domain(plan);
    const bool is_costly = plan->as<Window>() || plan->as<GroupingSets>() || plan->as<AsOfJoin>() ||
                           plan->as<Recursion>();
    if (is_costly && !varies(*plan) && context_.facts.max_rows(*domain_) > 1) {
      return cross_with_domain(once_if_reached(plan));
    }
    if (const auto* scan = plan->as<SharedScan>()) {
      const bool can_copy = is_repeatable(*context_.query.shared[scan->index]);
      return can_copy ? push(context_.expand(*scan)) : cross_with_domain(plan);
    }
    if (const auto* values = plan->as<Values>()) return push(*values);
    if (const auto* all = plan->as<UnionAll>()) return push(*all);
    if (const auto* join = plan->as<Join>()) return push_into_join(plan, *join);
    if (const auto* join = plan->as<AsOfJoin>()) return push(*join);
    if (const auto* recursion = plan->as<Recursion>()) return push(*recursion);
    if (const auto* table = plan->as<WorkingTable>()) return with_domain(*table);
    if (const auto* limit = plan->as<Limit>()) return push(*limit);
    if (const auto* sort = plan->as<Sort>()) return push(sort->input);

    std::vector<PlanPtr> inputs = plan->inputs();
    const Bound input = push(inputs[0]);
    inputs[0] = input.plan;
    if (plan->as<Apply>()) {
      // The inner subquery now depends on its own input alone, and is unnested in its turn.
      inputs[1] = transform_plan(inputs[1], [&](const PlanPtr& node) {
        if (!node->as<WorkingTable>() || !varies(*node)) return bind(node, input);
        const Bound table = with_domain(*node->as<WorkingTable>());
        return project_to(make_filter(table.plan, same_values(table.domain, input.domain)),
                          node->columns());
      });
    }
    const PlanPtr bound = bind(with_inputs(plan, std::move(inputs)), input);
    return carry_domain(bound, input.domain, empty_group);
  }

 private:
  /// True if the plan's rows depend on the domain's value.
  bool varies(const Plan& plan) const {
    const auto is_bound = [&](uint32_t id) { return recursions_.contains(id); };
    return is_correlated(plan, outer_ids_) ||
           (!recursions_.empty() && std::ranges::any_of(working_tables_read(plan), is_bound));
  }

  bool needs_domain(const Plan& plan) const {
    return varies(plan) || context_.facts.can_fail(plan);
  }

  std::vector<Column> new_columns_like(std::vector<Column> columns) const {
    for (Column& column : columns) column = context_.new_column_like(column);
    return columns;
  }

  /// For a plan that is the same for all values: it runs once, or not at all if there are none.
  PlanPtr once_if_reached(const PlanPtr& plan) {
    const Column reached = context_.new_column(TypeId::kBoolean, "reached");
    return DomainPushdown(context_, {reached}, row_if_any(scan_domain().plan, reached))
        .push(plan)
        .plan;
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
    if (const auto* sets = plan->as<GroupingSets>()) return group_by_domain(*sets, domain);
    if (const auto* limit = plan->as<GroupLimit>()) {
      GroupLimit grouped = *limit;
      grouped.group = concatenated(grouped.group, ids_of(domain));
      return {make_plan<GroupLimit>(std::move(grouped)), domain};
    }
    if (const auto* window = plan->as<Window>()) {
      Window partitioned = *window;
      partitioned.partition = concatenated(partitioned.partition, ids_of(domain));
      return {make_plan<Window>(std::move(partitioned)), domain};
    }
    return {plan, domain};
  }

  /// Returns the new keys' columns.
  std::vector<Column> add_keys(std::vector<NamedExpr>& keys, const std::vector<Column>& domain) {
    std::vector<Column> added = new_columns_like(domain);
    for (size_t i = 0; i < domain.size(); ++i) keys.push_back({added[i], make_column(domain[i])});
    return added;
  }

  Bound group_by_domain(Aggregate aggregate, const std::vector<Column>& domain,
                        EmptyGroup empty_group) {
    const bool pads = aggregate.keys.empty() && empty_group == EmptyGroup::kKeep;
    const std::vector<Column> keys = add_keys(aggregate.keys, domain);
    if (!pads) return {make_plan<Aggregate>(std::move(aggregate)), keys};

    const std::vector<NamedExpr> restored = prepare_for_padding(context_, aggregate.calls);
    const Bound all = scan_domain();
    const PlanPtr padded =
        make_join(JoinKind::kLeft, all.plan, make_plan<Aggregate>(std::move(aggregate)),
                  same_values(all.domain, keys));
    return {extend(padded, restored), all.domain};
  }

  /// An empty set has a row even for a value without input. A full join with all pairs of a value
  /// and an empty set adds those.
  Bound group_by_domain(GroupingSets sets, const std::vector<Column>& domain) {
    const Column index = sets.set_index;
    Values empty_sets{{context_.new_column_like(index)}};
    for (size_t i = 0; i < sets.sets.size(); ++i) {
      std::vector<uint32_t>& set = sets.sets[i];
      if (set.empty()) empty_sets.rows.push_back({make_constant(Value::integer(index.type, i))});
      for (size_t k = 0; k < domain.size(); ++k) set.push_back(sets.keys.size() + k);
    }
    std::vector<Column> keys = add_keys(sets.keys, domain);
    if (empty_sets.rows.empty()) return {make_plan<GroupingSets>(std::move(sets)), keys};

    std::vector<NamedExpr> restored = prepare_for_padding(context_, sets.calls);
    keys.push_back(sets.set_index = context_.new_column_like(index));
    const Bound all = cross_with_domain(make_plan<Values>(empty_sets));
    const std::vector<Column> wanted = concatenated(all.domain, empty_sets.columns);
    const std::vector<Column> merged = new_columns_like(domain);
    for (size_t i = 0; i < keys.size(); ++i) {
      restored.push_back(either(i < merged.size() ? merged[i] : index, keys[i], wanted[i]));
    }
    const PlanPtr padded = make_join(JoinKind::kFull, make_plan<GroupingSets>(std::move(sets)),
                                     all.plan, same_values(keys, wanted));
    return {extend(padded, restored), merged};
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
    for (size_t i = 0; i < values.rows.size(); ++i) {
      std::vector<NamedExpr> row = named_row(values, i);
      for (NamedExpr& named : row) named.column = context_.new_column_like(named.column);
      all.inputs.push_back(make_plan<Project>(make_one_row(), std::move(row)));
    }
    return push(all);
  }

  /// For an input whose columns count by position. The domain comes last.
  PlanPtr push_by_position(const PlanPtr& input) {
    const Bound bound = push(input);
    return project_to(bound.plan, concatenated(input->columns(), bound.domain));
  }

  /// For an operator that lists its own columns.
  template <class Node>
  Bound with_domain(Node node) {
    const std::vector<Column> domain = new_columns_like(outer_);
    node.columns = concatenated(std::move(node.columns), domain);
    return {make_plan<Node>(std::move(node)), domain};
  }

  Bound push(UnionAll all) {
    for (PlanPtr& input : all.inputs) input = push_by_position(input);
    return with_domain(std::move(all));
  }

  /// All values recur together, and the working table says whose each row is. A value whose own
  /// recursion has ended is no longer in the step's domain.
  Bound push(Recursion recursion) {
    recursion.start = push_by_position(recursion.start);
    const Bound table =
        with_domain(WorkingTable{recursion.id, new_columns_like(recursion.columns)});
    DomainPushdown in_step = *this;
    in_step.domain_ = make_plan<Aggregate>(table.plan, pass_through(table.domain));
    in_step.recursions_.insert(recursion.id);
    recursion.step = in_step.push_by_position(recursion.step);
    return with_domain(std::move(recursion));
  }

  /// Adds a last column that has one number for each value of the domain.
  Bound numbered(const Bound& bound) {
    const Bound values = scan_domain();
    Window ranks{values.plan};
    for (const Column& column : values.domain) ranks.order.push_back({column.id});
    ranks.calls.push_back({context_.new_column(TypeId::kBigInt, "value"), WindowFunction::kRank});
    return {make_join(JoinKind::kInner, bound.plan, make_plan<Window>(std::move(ranks)),
                      same_values(bound.domain, values.domain)),
            bound.domain};
  }

  Bound push(AsOfJoin join) {
    Bound left = push(join.left);
    if (needs_domain(*join.right)) {
      // The domain's own columns will not do as keys, since a NULL matches nothing.
      left = numbered(left);
      join.right = numbered(push(join.right)).plan;
      join.left_keys.push_back(left.plan->columns().back().id);
      join.right_keys.push_back(join.right->columns().back().id);
    }
    join.left = left.plan;
    return {make_plan<AsOfJoin>(std::move(join)), left.domain};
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
      merged.push_back(either(result.domain[i], left.domain[i], right.domain[i]));
    }
    return {extend(result.plan, merged), result.domain};
  }

  Context& context_;
  std::vector<Column> outer_;
  ColumnSet outer_ids_;
  PlanPtr domain_;
  /// The recursions around the plan that have been given the domain's columns.
  std::unordered_set<uint32_t> recursions_;
};

}  // namespace

Decorrelated push_down_domain(Context& context, const PlanPtr& subquery,
                              const std::vector<Column>& outer, const PlanPtr& domain,
                              EmptyGroup empty_group) {
  const Bound bound = DomainPushdown(context, outer, domain).push(subquery, empty_group);
  return {bound.plan, same_values(outer, bound.domain)};
}

}  // namespace swathe
