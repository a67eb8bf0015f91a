#include "optimize/selectivity.h"

#include <cmath>
#include <map>

#include "optimize/predicates.h"

namespace swathe {
namespace {

constexpr double kUnknownSelectivity = 1.0 / 3;
constexpr double kRareSelectivity = 0.1;

/// The parts of an arm have mostly been applied below, as implied filters, and would count twice.
double arm_selectivity(const ExprPtr& arm, const ProfileLookup& columns) {
  const double guess = guess_selectivity(arm, columns);
  return arm->kind == ExprKind::kAnd ? std::max(guess, kRareSelectivity) : guess;
}

double equality_selectivity(const JoinKey& key, const ProfileLookup& columns) {
  const ProfilePair pair{profile_of(*key.left, columns), profile_of(*key.right, columns)};
  if (columns_of(*key.right).empty()) return 1 / pair.left.distinct;
  if (columns_of(*key.left).empty()) return 1 / pair.right.distinct;
  return 1 / joint_domain({&pair, 1});
}

double call_selectivity(const ExprPtr& call, const ProfileLookup& columns) {
  const std::vector<ExprPtr>& args = call->args;
  if (const std::optional<JoinKey> key = as_equality(call)) {
    return equality_selectivity(*key, columns);
  }
  if (call->is_call("ne") || call->is_call("is_distinct_from")) {
    return 1 - std::min(equality_selectivity({args[0], args[1]}, columns), 0.5);
  }
  if (call->is_call("in")) {
    const auto values = static_cast<double>(args.size() - 1);
    return std::min(1.0, values / profile_of(*args[0], columns).distinct);
  }
  if (call->is_call("not")) {
    return std::max(1 - guess_selectivity(args[0], columns), kRareSelectivity);
  }
  if (call->is_call("is_not_null")) return 1 - kRareSelectivity;
  const bool is_rare = call->is_call("is_null") || call->is_call("like") || call->is_call("ilike");
  return is_rare ? kRareSelectivity : kUnknownSelectivity;
}

/// The share of pairs in which the stretch from `a.low` to `b.high` meets that from `b.low` to
/// `a.high`. Either may be a point.
double band_selectivity(const Inequality& a, const Inequality& b, const ProfileLookup& columns) {
  Range whole = Range::none();
  double widths = 0;
  double fewest = HUGE_VAL;
  bool has_ranges = true;
  for (const Inequality* each : {&a, &b}) {
    for (const ExprPtr* end : {&each->low, &each->high}) {
      const ColumnProfile profile = profile_of(**end, columns);
      const Range& range = profile.range;
      has_ranges &= (*end)->type.is_integer_backed() && !range.contains((*end)->type.range());
      const double middle = (static_cast<double>(range.min) + static_cast<double>(range.max)) / 2;
      widths += end == &each->high ? middle : -middle;
      whole = whole.unite(range);
      fewest = std::min(fewest, profile.distinct);
    }
  }
  // Stretches that are looked up mostly follow each other without overlap.
  if (!has_ranges || widths < 0) return 1 / fewest;
  return std::min((widths + 1) / (static_cast<double>(whole.span()) + 1), 1.0);
}

}  // namespace

ColumnProfile profile_of(const Expr& expr, const ProfileLookup& columns) {
  if (expr.kind == ExprKind::kColumn) return columns(expr.id);
  if (expr.is_call("cast") && expr.type.is_integer() && expr.args[0]->type.is_integer()) {
    return profile_of(*expr.args[0], columns);
  }
  ColumnProfile result;
  std::unordered_map<ColumnId, Range> ranges;
  for (const ColumnId id : columns_of(expr)) {
    const ColumnProfile input = columns(id);
    result.distinct *= input.distinct;
    result.domain *= input.domain;
    result.origin_rows = std::max(result.origin_rows, input.origin_rows);
    ranges[id] = input.range;
  }
  double most = result.origin_rows;
  if (expr.type.is_integer_backed()) {
    result.range = derive_facts(expr, [&](ColumnId id) { return ValueFacts{ranges[id]}; }).range;
    most = std::min(most, static_cast<double>(result.range.span()) + 1);
  }
  result.distinct = std::min(result.distinct, most);
  result.origin_distinct = result.domain = std::min(result.domain, most);
  return result;
}

double surviving_distinct(double distinct, double rows, double kept) {
  if (kept >= rows) return distinct;
  const double surviving = distinct * -std::expm1(rows / distinct * std::log1p(-kept / rows));
  return std::max(std::min(surviving, kept), 1.0);
}

double domain_beside(const ColumnProfile& column, const ColumnProfile& other) {
  // A count taken from a sample can be far too high, but a foreign key has no more values than the
  // key that it refers to.
  const bool is_key = other.origin_distinct >= 0.9 * other.origin_rows;
  const bool may_refer = is_key && other.range != Range{} && other.range.contains(column.range);
  return may_refer ? std::min(column.domain, other.origin_distinct) : column.domain;
}

double joint_domain(std::span<const ProfilePair> equalities) {
  double product = 1;
  double largest = 1;
  double left_rows = 1;
  double right_rows = 1;
  bool smaller_has_all = true;
  for (const auto& [left, right] : equalities) {
    const bool left_is_smaller = left.origin_rows < right.origin_rows;
    const ColumnProfile& small = left_is_smaller ? left : right;
    const ColumnProfile& large = left_is_smaller ? right : left;
    smaller_has_all &= small.origin_distinct >= 0.8 * large.origin_distinct;
    const double domain = std::max(domain_beside(left, right), domain_beside(right, left));
    product *= domain;
    largest = std::max(largest, domain);
    left_rows = std::max(left_rows, left.origin_rows);
    right_rows = std::max(right_rows, right.origin_rows);
  }
  // Columns that are joined on together are seldom independent: they make a key of one side. That
  // is the smaller, unless it lacks some of the other's values, as returns lack most sales.
  const double keys =
      smaller_has_all ? std::min(left_rows, right_rows) : std::max(left_rows, right_rows);
  return std::clamp(keys, largest, product);
}

double guess_selectivity(const ExprPtr& predicate, const ProfileLookup& columns) {
  if (const ExprPtr early = early_operand(*predicate)) return guess_selectivity(early, columns);
  double product = 1;
  switch (predicate->kind) {
    case ExprKind::kConstant: return predicate->value.is_true() ? 1 : 0;
    case ExprKind::kCall: return call_selectivity(predicate, columns);
    case ExprKind::kAnd:
      for (const ExprPtr& part : predicate->args) product *= guess_selectivity(part, columns);
      return product;
    case ExprKind::kOr:
      for (const ExprPtr& arm : predicate->args) product *= 1 - arm_selectivity(arm, columns);
      return 1 - product;
    case ExprKind::kColumn: return 0.5;
    default: return kUnknownSelectivity;
  }
}

std::vector<double> guess_selectivities(std::span<const ExprPtr> conditions,
                                        const ProfileLookup& columns, const SideLookup& sides) {
  struct Unpaired {
    size_t position;
    Inequality inequality;
  };
  // By the sides of the low and the high operand.
  std::map<std::pair<uint64_t, uint64_t>, Unpaired> unpaired;
  std::vector<double> factors;
  for (const ExprPtr& condition : conditions) {
    factors.push_back(guess_selectivity(condition, columns));
    const ExprPtr early = early_operand(*condition);
    const std::optional<Inequality> less = as_inequality(early ? early : condition);
    if (!less) continue;
    const uint64_t low = sides(*less->low);
    const uint64_t high = sides(*less->high);
    if (low == 0 || high == 0 || (low & high) != 0) continue;
    if (const auto other = unpaired.extract({high, low})) {
      factors[other.mapped().position] = 1;
      factors.back() = band_selectivity(other.mapped().inequality, *less, columns);
    } else {
      unpaired.insert({{low, high}, {factors.size() - 1, *less}});
    }
  }
  return factors;
}

}  // namespace swathe
