#include "exec/join/inequality.h"

#include "plan/rewrite.h"

namespace swathe {
namespace {

/// True if the two types' slots compare as their values do.
bool are_held_alike(const Type& a, const Type& b) {
  const auto is_exact = [](const Type& type) { return type.is_numeric() && !type.is_floating(); };
  return a == b ? !a.is_nested() : is_exact(a) && is_exact(b) && a.scale() == b.scale();
}

/// Sorts a join's conjuncts into inequalities and conditions on one side alone.
class Finder {
 public:
  explicit Finder(const Join& join)
      : probe_columns_(column_set(*join.left)), build_columns_(column_set(*join.right)) {
    for (const ExprPtr& condition : join.conditions) visit(condition);
  }

  std::span<const Inequality> found() const { return found_; }

  /// A side becomes NULL where that input's own conditions reject the row, since they may be
  /// guards.
  Inequality guarded(Inequality inequality) const {
    const auto guard = [](ExprPtr& side, const std::vector<ExprPtr>& conditions) {
      if (conditions.empty()) return;
      side = make_case({make_and(conditions), side, make_constant(Value::null(side->type))});
    };
    guard(inequality.probe, probe_conditions_);
    guard(inequality.build, build_conditions_);
    return inequality;
  }

 private:
  void visit(const ExprPtr& condition) {
    const std::vector<ExprPtr>& args = condition->args;
    if (!is_deterministic(*condition)) return;
    if (condition->kind == ExprKind::kAnd) {
      for (const ExprPtr& conjunct : args) visit(conjunct);
    } else if (reads_only(*condition, probe_columns_)) {
      probe_conditions_.push_back(condition);
    } else if (reads_only(*condition, build_columns_)) {
      build_conditions_.push_back(condition);
    } else if (condition->kind == ExprKind::kLet) {
      visit(substitute(args[1], {{condition->id, args[0]}}));
    } else if (const std::optional<Inequality> inequality = as_inequality(*condition)) {
      found_.push_back(*inequality);
    } else if (condition->kind == ExprKind::kOr && args.size() == 2) {
      visit_open_end(*args[0], *args[1]);
      visit_open_end(*args[1], *args[0]);
    }
  }

  std::optional<Inequality> as_inequality(const Expr& condition) const {
    const bool strict = condition.is_call("lt") || condition.is_call("gt");
    const bool less = condition.is_call("lt") || condition.is_call("le");
    if (!strict && !less && !condition.is_call("ge")) return std::nullopt;
    const ExprPtr &a = condition.args[0], &b = condition.args[1];
    if (!are_held_alike(a->type, b->type)) return std::nullopt;
    if (reads_only(*a, build_columns_) && reads_only(*b, probe_columns_)) {
      return Inequality{b, a, less, strict};
    }
    if (reads_only(*a, probe_columns_) && reads_only(*b, build_columns_)) {
      return Inequality{a, b, !less, strict};
    }
    return std::nullopt;
  }

  /// `t < high OR high IS NULL` implies `t <= coalesce(high, the type's greatest value)`.
  void visit_open_end(const Expr& comparison, const Expr& test) {
    std::optional<Inequality> inequality = as_inequality(comparison);
    if (!inequality || !test.is_call("is_null")) return;
    const Type type = inequality->probe->type;
    if (!type.is_integer_backed() || type != inequality->build->type) return;
    const bool is_probe = same_expr(*inequality->probe, *test.args[0]);
    if (!is_probe && !same_expr(*inequality->build, *test.args[0])) return;
    const auto fill = [&](ExprPtr& side, bool is_greater) {
      const Int128 end = is_greater ? type.range().max : type.range().min;
      side = make_coalesce({side, make_constant(Value::integer(type, end))});
    };
    // The other side may be NULL as well, and the pair still matches.
    fill(inequality->probe, inequality->build_is_less);
    fill(inequality->build, !inequality->build_is_less);
    inequality->strict = false;
    found_.push_back(*inequality);
  }

  const ColumnSet probe_columns_;
  const ColumnSet build_columns_;
  std::vector<ExprPtr> probe_conditions_;
  std::vector<ExprPtr> build_conditions_;
  std::vector<Inequality> found_;
};

/// A guess at how well two inequalities narrow the pairs together. Best are the two ends of a band.
int synergy(const Inequality& a, const Inequality& b) {
  if (a.build_is_less == b.build_is_less) return 0;
  if (same_expr(*a.build, *b.build)) return 3;
  return columns_of(*a.probe) == columns_of(*b.probe) ? 2 : 1;
}

}  // namespace

Inequalities find_inequalities(const Join& join) {
  if (join.conditions.empty()) return {};
  const Finder finder(join);
  const std::span<const Inequality> found = finder.found();
  const auto partner_of = [&](const Inequality& one, std::span<const Inequality> others) {
    return std::ranges::max_element(others, {},
                                    [&](const auto& other) { return synergy(one, other); });
  };
  const auto leader = std::ranges::max_element(
      found, {}, [&](const Inequality& one) { return synergy(one, *partner_of(one, found)); });
  Inequalities chosen;
  std::vector<Inequality> others;
  for (const Inequality& each : found) {
    if (same_expr(*each.build, *leader->build)) {
      chosen.leading.push_back(finder.guarded(each));
    } else {
      others.push_back(each);
    }
  }
  if (!others.empty()) chosen.second = finder.guarded(*partner_of(*leader, others));
  return chosen;
}

}  // namespace swathe
