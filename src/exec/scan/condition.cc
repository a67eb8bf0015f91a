#include "exec/scan/condition.h"

#include <map>
#include <unordered_set>

#include "expr/analysis.h"
#include "expr/column_place.h"
#include "storage/column_filter.h"

namespace swathe {
namespace {

/// `column op constant`, or `column IN (constants)`, as bounds on the column.
struct Comparison {
  ColumnId column;
  Value min;
  Value max;
  bool strict = false;
  bool exact = true;          ///< Every value within the bounds passes.
  std::vector<Value> values;  ///< Those of IN or of an equality.
};

std::optional<Comparison> in_list_bounds(const Expr& expr) {
  Comparison bounds{.column = expr.args[0]->id, .exact = false};
  for (const ExprPtr& item : std::span(expr.args).subspan(1)) {
    if (item->kind != ExprKind::kConstant || item->type != expr.args[0]->type) return std::nullopt;
    if (item->value.is_null()) continue;
    bounds.values.push_back(item->value);
    if (bounds.min.is_null() || compare(item->value, bounds.min) < 0) bounds.min = item->value;
    if (bounds.max.is_null() || compare(item->value, bounds.max) > 0) bounds.max = item->value;
  }
  return bounds;
}

std::optional<Comparison> as_comparison(const Expr& expr) {
  if (expr.kind != ExprKind::kCall || expr.args.size() < 2) return std::nullopt;
  const Expr& left = *expr.args[0];
  const Expr& right = *expr.args[1];
  if (left.kind != ExprKind::kColumn || left.type.is_nested()) return std::nullopt;
  if (expr.is_call("in")) return in_list_bounds(expr);
  if (right.kind != ExprKind::kConstant || right.value.is_null() || right.type != left.type) {
    return std::nullopt;
  }
  const Value& value = right.value;
  if (expr.is_call("eq")) return Comparison{left.id, value, value, false, true, {value}};
  if (expr.is_call("lt") || expr.is_call("le")) {
    return Comparison{left.id, {}, value, expr.is_call("lt")};
  }
  if (expr.is_call("gt") || expr.is_call("ge")) {
    return Comparison{left.id, value, {}, expr.is_call("gt")};
  }
  return std::nullopt;
}

Range integer_range(const Value& min, const Value& max, bool strict = false) {
  Range range;
  if (!min.is_null()) range.min = min.as_integer() + strict;
  if (!max.is_null()) range.max = max.as_integer() - strict;
  return range;
}

const Column& column_of(const Scan& scan, ColumnId id) {
  return scan.columns[place_among(scan.columns, id)];
}

/// The values of `type` that are within `range`.
ColumnFilter range_filter(size_t source_column, const Type& type, const Range& range) {
  ColumnFilter filter{source_column};
  const Range within = range.intersect(type.range());
  if (within.empty()) return filter;
  filter.min = Value::integer(type, within.min);
  filter.max = Value::integer(type, within.max);
  if (within.min == within.max) filter.values = {filter.min};
  return filter;
}

/// For `text = 'constant'` and `text <> ''`.
std::optional<SizeCondition> size_condition(const Expr& expr) {
  const bool is_equality = expr.is_call("eq");
  if (!is_equality && !expr.is_call("ne")) return std::nullopt;
  const Expr& left = *expr.args[0];
  const Expr& right = *expr.args[1];
  if (left.kind != ExprKind::kColumn || right.kind != ExprKind::kConstant ||
      left.type != TypeId::kText || right.type != left.type || right.value.is_null()) {
    return std::nullopt;
  }
  const auto size = static_cast<uint32_t>(right.value.as_text().size());
  if (is_equality) return SizeCondition{{size, size}, size == 0};
  if (size == 0) return SizeCondition{{.min = 1}, true};
  return std::nullopt;
}

ScanCondition predicate_condition(const Scan& scan, const ExprPtr& predicate,
                                  const RunContext& context) {
  ScanCondition condition{.cost = 0.2 + 0.2 * estimate_cost(*predicate)};
  std::vector<Column> inputs;
  for (const ColumnId id : columns_of(*predicate)) {
    inputs.push_back(column_of(scan, id));
    condition.source_columns.push_back(source_column_of(scan, id));
  }
  condition.predicate = compile({predicate}, inputs, context);
  condition.text_size = size_condition(*predicate);
  return condition;
}

ScanCondition set_condition(size_t source_column, IntegerSetPtr set, bool optional,
                            std::shared_ptr<SetProfile> profile) {
  const double cost = set->cost();
  return {{source_column}, std::move(set), nullptr, cost, optional, std::move(profile)};
}

}  // namespace

bool ScanConditions::rule_out(const Source& source, size_t split) const {
  const auto misses_set = [&](const ScanCondition& condition) {
    if (condition.cutoff)
      return condition.cutoff->rules_out(source, split, condition.source_columns[0]);
    if (!condition.set) return false;
    const SplitBounds held = source.bounds(split, condition.source_columns[0]);
    return held.all_null || condition.rules_out(integer_range(held.min, held.max));
  };
  const auto misses_bounds = [&](const ColumnFilter& wanted) {
    return excludes(wanted, source.bounds(split, wanted.column));
  };
  return std::ranges::any_of(conditions, misses_set) || std::ranges::any_of(bounds, misses_bounds);
}

ScanHints ScanConditions::hints_for(std::span<const size_t> output) const {
  ScanHints hints{{output.begin(), output.end()}, bounds};
  hints.filters.insert(hints.filters.end(), ranges.begin(), ranges.end());
  std::unordered_set<size_t> listed(output.begin(), output.end());
  for (const ScanCondition& condition : conditions) {
    for (const size_t column : condition.source_columns) {
      if (listed.insert(column).second) hints.columns.push_back(column);
    }
  }
  return hints;
}

ScanConditions make_scan_conditions(const Scan& scan, const std::vector<ExprPtr>& conjuncts,
                                    const SidewaysFilters& sideways, const ColumnCutoff& cutoff,
                                    const RunContext& context) {
  ScanConditions result;
  std::map<ColumnId, std::pair<Range, std::vector<ExprPtr>>> ranges;
  for (const ExprPtr& conjunct : conjuncts) {
    if (const std::optional<Comparison> comparison = as_comparison(*conjunct)) {
      const auto& [id, min, max, strict, exact, values] = *comparison;
      if (exact && column_of(scan, id).type.is_integer_backed()) {
        auto& [range, comparisons] = ranges[id];
        range = range.intersect(integer_range(min, max, strict));
        comparisons.push_back(conjunct);
        continue;
      }
      result.bounds.push_back({source_column_of(scan, id), min, max, values});
    }
    result.conditions.push_back(predicate_condition(scan, conjunct, context));
  }
  for (const auto& [id, merged] : ranges) {
    const auto& [range, comparisons] = merged;
    result.ranges.push_back(
        range_filter(source_column_of(scan, id), column_of(scan, id).type, range));
    result.conditions.push_back(
        set_condition(source_column_of(scan, id), std::make_shared<IntegerSet>(range), false,
                      SetProfile::of_comparisons(comparisons, column_of(scan, id), context)));
  }
  for (const auto& [id, keys, all_or_none] : sideways) {
    result.conditions.push_back(
        set_condition(source_column_of(scan, id), keys->set_for(scan.source->row_count(), context),
                      !all_or_none, SetProfile::of_sideways_filter(column_of(scan, id), context)));
    const IntegerSet& set = *result.conditions.back().set;
    if (all_or_none && !set.is_exact()) continue;
    result.ranges.push_back(
        range_filter(source_column_of(scan, id), column_of(scan, id).type, set.range()));
  }
  if (cutoff.cutoff) {
    const bool is_text = physical_for(column_of(scan, cutoff.column).type) == Physical::kString;
    result.conditions.push_back({.source_columns = {source_column_of(scan, cutoff.column)},
                                 .cost = is_text ? 3 : 0.3,
                                 .optional = true,
                                 .cutoff = cutoff.cutoff});
  }
  return result;
}

size_t source_column_of(const Scan& scan, ColumnId id) {
  return scan.source_columns[&column_of(scan, id) - scan.columns.data()];
}

}  // namespace swathe
