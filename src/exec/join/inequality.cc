#include "exec/join/inequality.h"

#include "plan/rewrite.h"

namespace swathe {
namespace {

/// True if the two types' slots compare as their values do.
bool are_held_alike(const Type& a, const Type& b) {
  const auto is_exact = [](const Type& type) { return type.is_numeric() && !type.is_floating(); };
  return a == b ? !a.is_nested() : is_exact(a) && is_exact(b) && a.scale() == b.scale();
}

class Finder {
 public:
  explicit Finder(const Join& join)
      : probe_columns_(column_set(*join.left)), build_columns_(column_set(*join.right)) {}

  void visit(const ExprPtr& condition) {
    const std::vector<ExprPtr>& args = condition->args;
    if (condition->kind == ExprKind::kAnd) {
      for (const ExprPtr& conjunct : args) visit(conjunct);
    } else if (condition->kind == ExprKind::kLet) {
      visit(substitute(args[1], {{condition->id, args[0]}}));
    } else {
      const bool strict = condition->is_call("lt") || condition->is_call("gt");
      const bool less = condition->is_call("lt") || condition->is_call("le");
      if (!strict && !less && !condition->is_call("ge")) return;
      if (!is_deterministic(*condition) || !are_held_alike(args[0]->type, args[1]->type)) return;
      consider({args[1], args[0], less, strict});
      consider({args[0], args[1], !less, strict});
    }
  }

  std::vector<Inequality> found;

 private:
  void consider(const Inequality& candidate) {
    const auto belongs = [](const Expr& expr, const ColumnSet& side) {
      return reads_any(expr, side) && reads_only(expr, side);
    };
    if (belongs(*candidate.probe, probe_columns_) && belongs(*candidate.build, build_columns_)) {
      found.push_back(candidate);
    }
  }

  const ColumnSet probe_columns_;
  const ColumnSet build_columns_;
};

}  // namespace

Inequalities find_inequalities(const Join& join) {
  if (join.conditions.empty()) return {};
  Finder finder(join);
  for (const ExprPtr& condition : join.conditions) finder.visit(condition);
  const std::vector<Inequality>& found = finder.found;
  const auto is_bounded_twice = [&](const Inequality& one) {
    return std::ranges::any_of(found, [&](const Inequality& other) {
      return other.build_is_less != one.build_is_less && same_expr(*other.build, *one.build);
    });
  };
  const auto leader = std::ranges::max_element(found, {}, is_bounded_twice);
  Inequalities chosen;
  for (const Inequality& each : found) {
    if (same_expr(*each.build, *leader->build)) {
      chosen.leading.push_back(each);
    } else if (!chosen.second) {
      chosen.second = each;
    }
  }
  return chosen;
}

}  // namespace swathe
