// The tables that FROM makes on the spot: files, and the rows of functions.
#include "base/names.h"
#include "io/parquet_source.h"
#include "sql/clauses.h"
#include "sql/descriptions.h"
#include "sql/expr_binder.h"
#include "sql/literals.h"
#include "sql/series.h"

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

/// A function's rows, before they are spread over columns.
struct FunctionRows {
  PlanPtr plan;
  std::vector<Column> values;
  std::optional<Column> position;
};

FunctionRows rows_of(Context& context, PlanPtr plan, bool with_ordinality) {
  FunctionRows rows{plan, plan->columns()};
  if (!with_ordinality) return rows;
  rows.plan = number_rows(context, std::move(plan));
  rows.position = rows.plan->columns().back();
  return rows;
}

[[noreturn]] void refuse_function(const ast::Name& name) {
  static const std::string kNames[] = {"read_parquet", "generate_series", "range", "unnest"};
  throw SqlError(ErrorCode::kUnknownFunction, name.span, "no table function named \"{}\"",
                 name.text)
      .with_suggestion(closest_name(name.text, kNames));
}

/// The rows of a set-returning function, or the one row of any other.
FunctionRows call_function(Context& context, const Scope* lateral, const std::string& name,
                           const ast::TableFunction& function, Span span) {
  Steps steps;
  ExprBinder binder(context, scope_without_tables(lateral, "functions in FROM"), steps);
  std::vector<ExprPtr> lists;
  if (name == "generate_series" || name == "range") {
    std::vector<ExprPtr> args;
    for (const ast::Expr* arg : function.args) args.push_back(binder.bind(*arg));
    const Series series = type_series(name, std::move(args), span);
    if (PlanPtr scan = scan_series(context, series)) {
      return rows_of(context, std::move(scan), function.with_ordinality);
    }
    lists = {list_of(series)};
  } else {
    lists = binder.bind_lists(name, function.args, span);
  }
  if (lists.empty()) {
    if (!is_scalar_function(name)) refuse_function(function.path.back());
    const ExprPtr value = binder.bind({span, true, ast::Call{function.path, function.args}});
    lists = {make_call("list_value", {with_known_type(value)}, span)};
  }
  FunctionRows rows;
  std::vector<SetCall> calls;
  for (const ExprPtr& list : lists) {
    rows.values.push_back(context.new_column(list->type.fields()[0].type, name));
    calls.push_back({list, rows.values.back()});
  }
  if (function.with_ordinality) rows.position = context.new_column(TypeId::kBigInt, "ordinality");
  rows.plan = unnest_lists(context, add_steps(context, single_row(), std::move(steps)), calls,
                           rows.position);
  return rows;
}

/// What PostgreSQL calls the one column of a function that gives plain values.
std::string value_name(const std::string& function, const ast::Alias* alias) {
  if (function.find("_array_elements") != function.npos) return "value";
  return alias && function != "range" ? alias->name.text : function;
}

/// A struct gives a column for each field, unless the alias has just one name for it.
BoundTable spread(Context& context, const FunctionRows& rows, const ast::Name& function,
                  const ast::Alias* alias) {
  const std::string name = fold_case(function.text);
  const bool is_named_whole =
      name == "unnest" && alias &&
      alias->columns.size() == rows.values.size() + rows.position.has_value();
  Relation relation{.name = function, .named_by_default = true};
  std::vector<NamedExpr> exprs;
  for (const Column& column : rows.values) {
    const ExprPtr value = make_column(column, function.span);
    const std::span<const Field> fields = column.type.fields();
    if (column.type.id() == TypeId::kStruct && !is_named_whole) {
      relation.is_padded = true;
      for (size_t i = 0; i < fields.size(); ++i) {
        exprs.push_back(context.define(make_field(value, i, function.span), fields[i].name));
      }
    } else {
      const bool is_alone = rows.values.size() == 1;
      exprs.push_back(context.define(value, is_alone ? value_name(name, alias) : name));
      relation.is_value = is_alone && !rows.position;
    }
  }
  if (rows.position) exprs.push_back(context.define(make_column(*rows.position), "ordinality"));
  PlanPtr plan = make_plan<Project>(rows.plan, std::move(exprs));
  relation.columns = plan->columns();
  return {std::move(plan), Namespace(std::move(relation))};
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

BoundTable bind_table_function(Context& context, const Scope* lateral,
                               const ast::TableFunction& function, const ast::Alias* alias,
                               Span span) {
  const ast::Name& written = unqualified(function.path);
  const std::string name = fold_case(written.text);
  if (name.starts_with("read_csv") || name.starts_with("read_json"))
    unsupported(written.span, name);
  PlanPtr table = bind_description(context, function);
  if (name == "read_parquet" || name == "parquet_scan") {
    table = read_parquet(context, lateral, function.args, span);
  }
  if (!table) {
    return spread(context, call_function(context, lateral, name, function, span), written, alias);
  }
  FunctionRows rows = rows_of(context, std::move(table), function.with_ordinality);
  if (rows.position) rows.values.emplace_back(*rows.position).name = "ordinality";
  return {std::move(rows.plan), Namespace({written, std::move(rows.values), true})};
}

}  // namespace swathe::binding
