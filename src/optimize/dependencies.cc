#include "optimize/dependencies.h"

#include "optimize/predicates.h"

namespace swathe {
namespace {

/// Whether rows with equal inputs get equal values. A function can tell 0.0 from -0.0.
bool follows_from_inputs(const Expr& expr) {
  if (expr.kind == ExprKind::kColumn) return equality_is_identity(expr.type);
  return (expr.kind != ExprKind::kCall || expr.function->signature().deterministic) &&
         std::ranges::all_of(expr.operands(), [](auto& e) { return follows_from_inputs(*e); });
}

}  // namespace

ColumnSet Dependencies::closure(ColumnSet columns) const {
  const auto is_known = [&](ColumnId id) { return columns.contains(id); };
  for (size_t before = SIZE_MAX; columns.size() != before;) {
    before = columns.size();
    for (const auto& [from, to] : dependencies_) {
      if (std::ranges::all_of(from, is_known)) columns.insert(to.begin(), to.end());
    }
  }
  return columns;
}

bool Dependencies::is_unique(ColumnSet columns) const {
  const ColumnSet known = closure(std::move(columns));
  return std::ranges::all_of(identity_, [&](ColumnId id) { return known.contains(id); });
}

ColumnId Dependencies::number_rows(const Plan& plan) {
  dependencies_.push_back({{next_row_number_}, ids_of(plan.columns())});
  return next_row_number_--;
}

void Dependencies::add_definitions(const std::vector<NamedExpr>& exprs) {
  for (const NamedExpr& named : exprs) {
    if (passes_through(named) || !follows_from_inputs(*named.expr)) continue;
    dependencies_.push_back({columns_of(*named.expr), {named.column.id}});
    if (is_column(named.expr)) dependencies_.push_back({{named.column.id}, {named.expr->id}});
  }
}

void Dependencies::add_equalities(const std::vector<ExprPtr>& conjuncts) {
  const auto add = [&](const ExprPtr& from, const ExprPtr& to) {
    if (is_column(to) && follows_from_inputs(*from)) {
      dependencies_.push_back({columns_of(*from), {to->id}});
    }
  };
  for (const ExprPtr& conjunct : conjuncts) {
    if (const std::optional<JoinKey> key = as_equality(conjunct)) {
      add(key->left, key->right);
      add(key->right, key->left);
    }
  }
}

Dependencies::Ids Dependencies::collect(const Plan& plan) {
  if (const auto* join = plan.as<Join>()) return collect_join(*join);
  if (const auto* filter = plan.as<Filter>()) add_equalities(filter->conjuncts);
  if (const auto* project = plan.as<Project>()) add_definitions(project->exprs);
  if (const auto* limit = plan.as<GroupLimit>(); limit && limit->count == 1) {
    const Ids identity = collect(*limit->input);
    dependencies_.push_back({limit->group, identity});
    return identity;
  }
  if (only_picks_rows(plan) || plan.as<Project>()) return collect(*plan.inputs()[0]);
  if (plan.as<Window>() || plan.as<AsOfJoin>()) {
    const Ids identity = collect(*plan.inputs()[0]);
    dependencies_.push_back({identity, ids_of(plan.columns())});
    return identity;
  }

  const ColumnId row = number_rows(plan);
  if (const auto* aggregate = plan.as<Aggregate>()) {
    collect(*aggregate->input);
    add_definitions(aggregate->keys);
    dependencies_.push_back({ids_of({plan.columns().data(), aggregate->keys.size()}), {row}});
  } else if (const auto* scan = plan.as<Scan>()) {
    for (size_t i = 0; i < scan->columns.size(); ++i) {
      const ColumnStatistics statistics = scan->source->statistics(scan->source_columns[i]);
      if (statistics.unique) dependencies_.push_back({{scan->columns[i].id}, {row}});
    }
  }
  return {row};
}

Dependencies::Ids Dependencies::collect_join(const Join& join) {
  if (is_mirrored(join.kind)) return collect_join(mirror(join));
  if (join.kind == JoinKind::kFull) return {next_row_number_--};
  Ids identity = collect(*join.left);
  if (join.kind == JoinKind::kInner) {
    const Ids right = collect(*join.right);
    identity.insert(identity.end(), right.begin(), right.end());
    add_equalities(join.conditions);
  } else if (join.kind == JoinKind::kLeft) {
    // Padding breaks what held within the right input.
    if (!has_at_most_one_match(join)) identity.push_back(next_row_number_--);
    dependencies_.push_back({identity, ids_of(join.right->columns())});
  }
  return identity;
}

bool has_at_most_one_match(const Join& join) {
  ColumnSet fixed;
  for (const ExprPtr& condition : join.conditions) {
    const std::optional<JoinKey> key = as_equality(condition, *join.left, *join.right);
    if (key && is_column(key->right) && is_deterministic(*condition)) fixed.insert(key->right->id);
  }
  return Dependencies(*join.right).is_unique(std::move(fixed));
}

}  // namespace swathe
