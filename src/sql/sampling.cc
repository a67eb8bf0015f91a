// TABLESAMPLE and USING SAMPLE. Each row draws a number from 0 to 1, and the low numbers are kept.
#include <bit>

#include "base/names.h"
#include "expr/analysis.h"
#include "sql/clauses.h"
#include "sql/expr_binder.h"

namespace swathe::binding {
namespace {

using Unit = ast::Sampling::Unit;

ExprPtr number(double value) { return make_constant(Value::floating(TypeId::kDouble, value)); }

double bind_number(Context& context, const Scope* outer, const ast::Expr& expr) {
  const ExprPtr bound = bind_constant(context, outer, expr, "a sample");
  const Value value = evaluate_constant(*make_cast(bound, TypeId::kDouble, CastContext::kImplicit));
  if (!value.is_null()) return value.as_double();
  throw SqlError(ErrorCode::kInvalidSample, expr.span, "a sample's argument must not be NULL");
}

/// Whether the sample has an exact size, rather than a chance for each row.
bool is_exact(const ast::Sampling& sampling) {
  if (!sampling.method) return sampling.unit != Unit::kPercent;
  static const std::string kMethods[] = {"bernoulli", "system", "reservoir"};
  const std::string method = fold_case(sampling.method->text);
  if (std::ranges::count(kMethods, method) == 0) {
    throw SqlError(ErrorCode::kUnknownObject, sampling.method->span,
                   "no sampling method named \"{}\"", method)
        .with_suggestion(closest_name(method, kMethods));
  }
  if (method == "reservoir") return true;
  if (sampling.unit != Unit::kRows) return false;
  throw SqlError(ErrorCode::kInvalidSample, sampling.method->span,
                 "{} takes a percentage, not a number of rows", method);
}

/// The rows whose `draw` is among the lowest `percent` of all.
PlanPtr lowest_share(Context& context, const PlanPtr& input, SortKey draw, double percent) {
  const WindowCall count{context.new_column(TypeId::kBigInt, "count"), WindowFunction::kAggregate,
                         resolve_aggregate("count", {}, {})};
  const PlanPtr counted =
      make_plan<Window>(input, std::vector<ColumnId>(), std::vector<SortKey>(), std::vector{count});
  const PlanPtr ranked = number_rows(context, counted, {draw});
  const ExprPtr rank = make_call("multiply", {make_column(ranked->columns().back()), number(100)});
  const ExprPtr share = make_call("multiply", {make_column(count.column), number(percent)});
  return make_filter(ranked, {make_call("le", {rank, share})});
}

}  // namespace

PlanPtr bind_sample(Context& context, const Scope* outer, PlanPtr input,
                    const ast::Sampling& sampling) {
  const Span span = sampling.size->span;
  const bool exact = is_exact(sampling);
  const bool in_rows = exact && sampling.unit != Unit::kPercent;
  const double size = bind_number(context, outer, *sampling.size);
  if (!(size >= 0 && size <= (in_rows ? 0x1p62 : 100))) {
    throw SqlError(ErrorCode::kInvalidSample, span, "a sample's {}",
                   in_rows ? "size is out of range" : "percentage must be between 0 and 100");
  }
  const std::vector<Column> columns = input->columns();
  ExprPtr draw = make_call("random", {}, span);
  if (sampling.seed) {
    const auto seed = std::bit_cast<int64_t>(bind_number(context, outer, *sampling.seed));
    input = number_rows(context, std::move(input));
    draw = make_call("seeded_random",
                     {make_constant(Value::bigint(seed)), make_column(input->columns().back())});
  }
  if (exact) {
    const NamedExpr drawn = context.define(draw, "draw");
    const SortKey key{drawn.column.id};
    input = extend(std::move(input), {drawn});
    input = in_rows ? make_plan<Limit>(make_plan<Sort>(input, std::vector{key}), 0U,
                                       static_cast<uint64_t>(size))
                    : lowest_share(context, input, key, size);
  } else {
    input = make_filter(std::move(input), {make_call("lt", {draw, number(size / 100)})});
  }
  return context.checked(project_to(std::move(input), columns), span);
}

}  // namespace swathe::binding
