// Function calls, aggregate calls, and the forms such as IF and TRY that only look like calls.
#include "base/names.h"
#include "sql/expr_binder.h"
#include "sql/grouping.h"
#include "sql/literals.h"

namespace swathe::binding {
namespace {

void reject_aggregate_syntax(const ast::Call& call, const ast::Name& name) {
  const char* written = call.star                ? "*"
                        : call.distinct          ? "DISTINCT"
                        : call.filter            ? "FILTER"
                        : !call.order_by.empty() ? "ORDER BY"
                                                 : nullptr;
  if (!written) return;
  throw SqlError(ErrorCode::kWrongObjectType, name.span,
                 "{} specified, but {} is not an aggregate function", written, name.text);
}

ColumnSet columns_read(const AggregateCall& call, Steps steps) {
  ColumnSet columns;
  const auto add = [&](const ExprPtr& expr) {
    add_columns_read(*expr, columns);
    return expr;
  };
  std::ranges::for_each(call.args, add);
  if (call.filter) add(call.filter);
  map_steps(steps, add);
  return columns;
}

/// An aggregate belongs to the innermost query whose columns it reads.
const Scope& owner_of(const AggregateCall& call, const Steps& steps, const Scope& written_in) {
  if (!written_in.outer) return written_in;
  const ColumnSet columns = columns_read(call, steps);
  for (const Scope* scope = &written_in; scope; scope = scope->outer) {
    const auto in_scope = [&](ColumnId id) { return scope->names->has_column(id); };
    if (std::ranges::any_of(columns, in_scope)) return *scope;
  }
  return written_in;
}

}  // namespace

ExprPtr ExprBinder::bind_node(const ast::Call& call, const ast::Expr& whole) {
  const ast::Name& written = unqualified(call.path);
  const std::string name = fold_case(written.text);
  if (call.over) unsupported(whole.span, "a window function");
  if (!call.within_group.empty()) unsupported(whole.span, "WITHIN GROUP");
  if (call.ignore_nulls) unsupported(whole.span, "IGNORE NULLS");
  if (is_aggregate_name(name)) return bind_aggregate(name, call, whole.span);

  ExprPtr bound = bind_special_form(name, call.args, whole);
  if (!bound)
    bound = make_call(name == "position" ? "strpos" : name, bind_all(call.args), whole.span);
  reject_aggregate_syntax(call, written);
  return bound;
}

ExprPtr ExprBinder::bind_special_form(std::string_view name, const ast::Exprs& args,
                                      const ast::Expr& whole) {
  const auto is_form = [&](std::string_view form, size_t least, size_t most) {
    if (name != form) return false;
    if (args.size() >= least && args.size() <= most) return true;
    throw SqlError(ErrorCode::kUnknownFunction, whole.span, "{} cannot take {} argument{}", name,
                   args.size(), args.size() == 1 ? "" : "s");
  };
  if (is_form("coalesce", 1, SIZE_MAX) || is_form("ifnull", 2, 2))
    return bind_coalesce(args, whole);
  if (is_form("nullif", 2, 2)) return bind_nullif(args, whole);
  if (is_form("if", 3, 3)) return bind_node(ast::Case{nullptr, {args[0], args[1]}, args[2]}, whole);
  if (is_form("try", 1, 1)) {
    if (whole.has_subquery) unsupported(whole.span, "a subquery within TRY");
    return make_try(bind(*args[0]), whole.span);
  }
  if (name == "similar to") unsupported(whole.span, "SIMILAR TO");
  if (name == "timezone") unsupported(whole.span, "AT TIME ZONE");
  if (name == "grouping" || name == "unnest" || name == "generate_series" || name == "columns") {
    unsupported(whole.span, fmt::format("{}() in an expression", name));
  }
  return args.empty() ? bind_clock(name, whole.span) : nullptr;
}

ExprPtr ExprBinder::bind_clock(std::string_view name, Span span) const {
  const int64_t now = context_.start_time;
  const auto constant = [&](TypeId type, int64_t value) {
    return make_constant(Value::integer(type, value), span);
  };
  if (name == "now" || name == "current_timestamp") return constant(TypeId::kTimestampTz, now);
  if (name == "localtimestamp") return constant(TypeId::kTimestamp, now);
  if (name == "localtime") return constant(TypeId::kTime, now % kMicrosPerDay);
  if (name == "current_date") return constant(TypeId::kDate, now / kMicrosPerDay);
  return nullptr;
}

ExprPtr ExprBinder::bind_node(const ast::Extract& extract, const ast::Expr& whole) {
  return make_call("extract_" + extract.field.text, {bind(*extract.operand)}, whole.span);
}

ExprPtr ExprBinder::bind_aggregate(const std::string& name, const ast::Call& call, Span span) {
  if (!call.order_by.empty()) unsupported(span, "ORDER BY within an aggregate");
  // Rows reach an aggregate before any branch around it is decided, so its guards start afresh.
  Steps steps;
  ExprBinder per_row(context_, {scope_.outer, scope_.names, "the arguments of an aggregate"},
                     steps);
  per_row.in_alias_ = in_alias_;
  AggregateCall bound{.distinct = call.distinct, .span = span};
  Branches branches(per_row, std::ranges::any_of(call.args, &ast::Expr::has_subquery));
  if (call.filter) {
    bound.filter = branches.repeatable(per_row.bind_boolean(*call.filter, "FILTER"));
    branches.only_if(bound.filter, true);
  }
  bound.args = per_row.bind_all(call.args);

  std::vector<Type> types;
  for (ExprPtr& arg : bound.args) {
    if (name == "count") arg = with_known_type(arg);
    types.push_back(arg->type);
  }
  bound.function = resolve_aggregate(name, types, span);
  for (size_t i = 0; i < types.size(); ++i) {
    bound.args[i] = make_cast(bound.args[i], bound.function->parameters[i], CastContext::kImplicit);
  }

  const Scope& owner = owner_of(bound, steps, scope_);
  if (!owner.grouping) {
    throw SqlError(ErrorCode::kGrouping, span, "aggregate functions are not allowed in {}",
                   owner.clause);
  }
  return owner.grouping->add_call(std::move(bound), std::move(steps));
}

}  // namespace swathe::binding
