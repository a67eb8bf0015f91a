// The tables that FROM makes on the spot: files and series.
#include "base/names.h"
#include "expr/analysis.h"
#include "io/parquet_source.h"
#include "sql/clauses.h"
#include "sql/expr_binder.h"
#include "sql/literals.h"
#include "sql/repeat.h"
#include "storage/series.h"

namespace swathe::binding {
namespace {

PlanPtr scan_parquet(Context& context, std::span<const std::string> patterns, Span span) {
  try {
    return make_scan(context, patterns[0], open_parquet(patterns));
  } catch (SqlError& error) {
    throw std::move(error).at(span);
  }
}

/// read_parquet('pattern') or read_parquet(['pattern', ...]).
PlanPtr read_parquet(Context& context, const Scope* lateral, const ast::Exprs& args, Span span) {
  if (args.size() > 1) unsupported(args[1]->span, "an option of read_parquet");
  const auto* list = args.empty() ? nullptr : args[0]->as<ast::List>();
  std::vector<std::string> patterns;
  for (const ast::Expr* arg : list ? list->elements : args) {
    const ExprPtr path = with_known_type(bind_constant(context, lateral, *arg, "a file's name"));
    if (path->type.id() != TypeId::kText || path->value.is_null()) {
      throw SqlError(ErrorCode::kInvalidArgument, arg->span, "a file's name must be text");
    }
    patterns.push_back(path->value.as_text());
  }
  if (patterns.empty()) {
    throw SqlError(ErrorCode::kInvalidArgument, span,
                   "read_parquet needs a path, a glob or a list of them");
  }
  return scan_parquet(context, patterns, span);
}

/// The arguments of generate_series or range, in the types that the series takes.
struct Series {
  std::string name;
  ExprPtr first;
  ExprPtr last;
  ExprPtr step;
  bool includes_last;
  Span span;
};

SqlError zero_step(Span span) {
  return SqlError(ErrorCode::kInvalidArgument, span, "the step of a series cannot be zero");
}

Series type_series(std::string name, std::vector<ExprPtr> args, Span span) {
  const auto no_such_series = [&] {
    return SqlError(ErrorCode::kUnknownFunction, span, "{} does not take these arguments", name)
        .with_hint("it takes two integers and perhaps a step, or two timestamps and an interval");
  };
  const auto integer = [](int value) {
    return make_constant(Value::integer(TypeId::kInteger, value));
  };
  if (args.empty() || args.size() > 3) throw no_such_series();
  if (args.size() == 1) args.insert(args.begin(), integer(0));
  Type type = common_column_type(std::span(args).first(2), name);
  const bool over_time = type.id() == TypeId::kDate || type.id() == TypeId::kTimestamp ||
                         type.id() == TypeId::kTimestampTz;
  if (over_time) {
    if (args.size() != 3) throw no_such_series();
    type = type.id() == TypeId::kTimestampTz ? TypeId::kTimestampTz : TypeId::kTimestamp;
  } else {
    if (!type.is_numeric() && type.id() != TypeId::kText) throw no_such_series();
    if (args.size() == 2) args.push_back(integer(1));
    type = common_column_type(args, name);
    if (type.is_numeric() && !type.is_integer()) unsupported(span, "a series of fractions");
    if (!type.is_integer()) throw no_such_series();
    if (type.id() < TypeId::kInteger) type = TypeId::kInteger;
    if (name == "range") type = TypeId::kBigInt;
  }
  const auto cast = [&](size_t i, const Type& to) {
    return make_cast(args[i], to, CastContext::kAssignment);
  };
  const bool includes_last = name != "range";
  return {std::move(name), cast(0, type),
          cast(1, type),   cast(2, over_time ? TypeId::kInterval : type),
          includes_last,   span};
}

/// Months differ in length, so each value comes from the one before it.
PlanPtr list_series(Context& context, const Series& series, Value next, const Value& last,
                    const Value& step) {
  constexpr size_t kMaxRows = 100'000;
  const int direction = compare(step, Value::interval({}));
  if (direction == 0) throw zero_step(series.span);
  Values values{{context.new_column(next.type(), series.name)}};
  while (compare(next, last) * direction < (series.includes_last ? 1 : 0)) {
    if (values.rows.size() == kMaxRows) {
      throw SqlError(ErrorCode::kLimitExceeded, series.span,
                     "a series that steps by months can have at most {} rows", kMaxRows);
    }
    values.rows.push_back({make_constant(next)});
    next = evaluate_constant(
        *make_call("plus", {make_constant(next), make_constant(step)}, series.span));
  }
  return make_plan<Values>(std::move(values));
}

PlanPtr constant_series(Context& context, const Series& series) {
  const Value first = evaluate_constant(*series.first), last = evaluate_constant(*series.last);
  const Value step = evaluate_constant(*series.step);
  const auto scan = [&](int64_t from, int64_t to, int64_t by) {
    return make_scan(context, series.name, make_series({series.name, first.type()}, from, to, by));
  };
  if (first.is_null() || last.is_null() || step.is_null()) return scan(1, 0, 1);
  Int128 stride = 0;
  if (step.type().id() == TypeId::kInterval) {
    const Interval interval = step.as_interval();
    stride = Int128{interval.days} * kMicrosPerDay + interval.micros;
    if (interval.months != 0 || !Range::of<int64_t>().contains(stride)) {
      return list_series(context, series, first, last, step);
    }
  } else {
    stride = step.as_integer();
  }
  if (stride == 0) throw zero_step(series.span);
  const Int128 end = last.as_integer() - (series.includes_last ? 0 : stride > 0 ? 1 : -1);
  if (!first.type().range().contains(end)) return scan(1, 0, 1);
  return scan(first.as_integer(), end, stride);
}

/// A series of integers whose arguments read outer columns or subqueries.
PlanPtr computed_series(Context& context, const Series& series, Steps steps) {
  const Type& type = series.first->type;
  if (!type.is_integer()) unsupported(series.span, "a series of timestamps that reads a column");
  std::vector<NamedExpr> args;
  for (const ExprPtr& arg : {series.first, series.last, series.step}) {
    args.push_back(
        context.define(make_cast(arg, TypeId::kBigInt, CastContext::kImplicit), "bound"));
  }
  const PlanPtr row = make_plan<Project>(add_steps(context, single_row(), std::move(steps)), args);
  const ExprPtr first = make_column(args[0].column), last = make_column(args[1].column);
  const ExprPtr step = make_column(args[2].column);
  const auto call = [&](std::string_view name, const ExprPtr& a, const ExprPtr& b) {
    return make_call(name, {a, b}, series.span);
  };
  const auto bigint = [](int64_t value) { return make_constant(Value::bigint(value)); };

  // The count is (last - first + step) / step, less one step's sign if `last` is left out.
  ExprPtr reach = call("plus", call("minus", last, first), step);
  if (!series.includes_last) {
    reach = call("minus", reach, make_case({call("gt", step, bigint(0)), bigint(1), bigint(-1)}));
  }
  const ExprPtr count =
      make_case({call("eq", step, bigint(0)), make_raise(zero_step(series.span), TypeId::kBigInt),
                 call("divide", reach, step)});
  const auto [rows, index] = repeat_rows(context, row, count, series.span);
  const ExprPtr value = call("plus", first, call("multiply", index, step));
  const PlanPtr sorted = make_plan<Sort>(rows, std::vector<SortKey>{{index->id}});
  return make_plan<Project>(
      sorted,
      std::vector{context.define(make_cast(value, type, CastContext::kExplicit), series.name)});
}

PlanPtr bind_series(Context& context, const Scope* lateral, std::string name,
                    const ast::Exprs& args, Span span) {
  Steps steps;
  ExprBinder binder(context, scope_without_tables(lateral, "functions in FROM"), steps);
  std::vector<ExprPtr> bound;
  for (const ast::Expr* arg : args) bound.push_back(binder.bind(*arg));
  const bool is_constant =
      std::ranges::all_of(bound, [](const ExprPtr& e) { return columns_of(*e).empty(); });
  const Series series = type_series(std::move(name), std::move(bound), span);
  return is_constant ? constant_series(context, series)
                     : computed_series(context, series, std::move(steps));
}

}  // namespace

PlanPtr bind_file(Context& context, const std::string& pattern, Span span) {
  std::string name = fold_case(pattern);
  for (const std::string_view compression : {".gz", ".zst"}) {
    if (name.ends_with(compression)) name.resize(name.size() - compression.size());
  }
  for (const std::string_view format : {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".arrow"}) {
    if (name.ends_with(format)) unsupported(span, fmt::format("reading a {} file", format));
  }
  return scan_parquet(context, {&pattern, 1}, span);
}

PlanPtr bind_table_function(Context& context, const Scope* lateral,
                            const ast::TableFunction& function, Span span) {
  const ast::Name& written = unqualified(function.path);
  const std::string name = fold_case(written.text);
  if (function.with_ordinality) unsupported(span, "WITH ORDINALITY");
  if (name == "read_parquet" || name == "parquet_scan")
    return read_parquet(context, lateral, function.args, span);
  if (name == "generate_series" || name == "range")
    return bind_series(context, lateral, name, function.args, span);
  if (name.starts_with("read_csv") || name.starts_with("read_json") || name == "unnest") {
    unsupported(written.span, name);
  }
  static const std::string kNames[] = {"read_parquet", "generate_series", "range"};
  throw SqlError(ErrorCode::kUnknownFunction, written.span, "no table function named \"{}\"",
                 written.text)
      .with_suggestion(closest_name(name, kNames));
}

}  // namespace swathe::binding
