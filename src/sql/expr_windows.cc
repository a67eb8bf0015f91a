// Calls with OVER. Their keys and arguments are computed for every row that passes HAVING.
#include "base/names.h"
#include "expr/analysis.h"
#include "functions/coercion.h"
#include "sql/expr_binder.h"
#include "sql/literals.h"

namespace swathe::binding {
namespace {

using enum WindowFunction;

struct Shape {
  std::string_view name;
  WindowFunction function;
  size_t least_arguments;
  size_t most_arguments;
  TypeId result;  ///< kUnknown for that of the first argument.
};

constexpr Shape kShapes[] = {
    {"row_number", kRowNumber, 0, 0, TypeId::kBigInt},
    {"rank", kRank, 0, 0, TypeId::kBigInt},
    {"dense_rank", kDenseRank, 0, 0, TypeId::kBigInt},
    {"percent_rank", kPercentRank, 0, 0, TypeId::kDouble},
    {"cume_dist", kCumeDist, 0, 0, TypeId::kDouble},
    {"ntile", kNtile, 1, 1, TypeId::kInteger},
    {"lag", kLag, 1, 3, TypeId::kUnknown},
    {"lead", kLead, 1, 3, TypeId::kUnknown},
    {"first_value", kFirstValue, 1, 1, TypeId::kUnknown},
    {"last_value", kLastValue, 1, 1, TypeId::kUnknown},
    {"nth_value", kNthValue, 2, 2, TypeId::kUnknown},
};

const Shape* find_shape(std::string_view name) {
  const Shape* shape = std::ranges::find(kShapes, name, &Shape::name);
  return shape == std::end(kShapes) ? nullptr : shape;
}

/// With OVER, the aggregates `first` and `last` are the window functions, which can IGNORE NULLS.
std::string window_name(const std::string& name, const ast::Call& call) {
  const bool is_plain = !call.filter && !call.distinct && call.order_by.empty();
  return (name == "first" || name == "last") && is_plain ? name + "_value" : name;
}

/// Adds the arguments that were left out, and casts all as WindowFunction says.
void fit_arguments(const Shape& shape, std::vector<ExprPtr>& args, Span span) {
  std::string types;
  for (const ExprPtr& arg : args) types += (types.empty() ? "" : ", ") + arg->type.to_string();
  const auto require = [&](bool fits) {
    if (fits) return;
    throw SqlError(ErrorCode::kUnknownFunction, span, "there is no window function {}({})",
                   shape.name, types);
  };
  require(args.size() >= shape.least_arguments && args.size() <= shape.most_arguments);
  if (shape.function == kLag || shape.function == kLead) {
    if (args.size() == 1) args.push_back(make_constant(Value::bigint(1)));
    if (args.size() == 2) args.push_back(make_constant(Value()));
    const Type both[] = {args[0]->type, args[2]->type};
    const std::optional<Type> common = common_type_of(both);
    require(common.has_value());
    for (const size_t i : {0, 2}) args[i] = make_cast(args[i], *common, CastContext::kImplicit);
  }
  if (shape.function == kNtile || args.size() > 1) {
    ExprPtr& count = args[shape.function == kNtile ? 0 : 1];
    require(count->type.is_integer() || is_unknown(count->type));
    count = make_cast(count, TypeId::kBigInt, CastContext::kImplicit);
  }
  for (ExprPtr& arg : args) arg = with_known_type(arg);
}

[[noreturn]] void refuse_function(const std::string& name, Span span) {
  std::vector<std::string> names = aggregate_names();
  for (const Shape& shape : kShapes) names.emplace_back(shape.name);
  if (is_scalar_function(name)) {
    throw SqlError(ErrorCode::kWrongObjectType, span,
                   "OVER specified, but {} is neither a window function nor an aggregate", name);
  }
  throw SqlError(ErrorCode::kUnknownFunction, span, "no window function named \"{}\"", name)
      .with_suggestion(closest_name(name, names));
}

}  // namespace

bool ExprBinder::is_window_function(std::string_view name) { return find_shape(name) != nullptr; }

ExprBinder ExprBinder::before_windows(Steps& steps) const {
  return earlier({scope_.outer, scope_.names, "a window call", scope_.grouping, scope_.aliases},
                 steps);
}

WindowKeys ExprBinder::bind_keys(const ast::Window& window) {
  WindowKeys keys{bind_all(window.partition_by), bind_order(window.order_by, window.span)};
  for (ExprPtr& key : keys.partition) key = with_known_type(key);
  return keys;
}

void ExprBinder::declare_window(const ast::Window& written) {
  const ast::Window window = scope_.windows->completed(written);
  WindowKeys keys = before_windows(steps_).bind_keys(window);
  bind_frame(context_, scope_, window, keys.order);
  scope_.windows->declare(std::move(keys));
}

PendingCall ExprBinder::bind_window_aggregate(const std::string& name, const ast::Call& call,
                                              Span span) {
  AggregateCall bound = bind_aggregate_call(name, call, span);
  if (!bound.order.empty()) unsupported(span, "ORDER BY within the arguments of a window call");
  for (ExprPtr& arg : bound.args) {
    if (!bound.filter || !can_fail(*arg)) continue;
    arg = make_case({bound.filter, arg, make_constant(Value::null(arg->type))}, arg->span);
  }
  const AggregatePtr& function = bound.function;
  return {{.column = {0, function->result, function->name},
           .function = kAggregate,
           .aggregate = function,
           .distinct = call.distinct},
          std::move(bound.args),
          bound.filter};
}

PendingCall ExprBinder::bind_window_function(const std::string& name, const ast::Call& call,
                                             Span span) {
  const Shape* shape = find_shape(name);
  if (!shape) refuse_function(name, span);
  if (call.filter) unsupported(span, "FILTER on a window function that is no aggregate");
  const bool picks_value = shape->result == TypeId::kUnknown;
  ast::Call clauses = call;
  clauses.ignore_nulls &= !picks_value;
  clauses.star &= shape->most_arguments > 0;
  reject_aggregate_clauses(clauses);

  Exprs args = bind_all(call.args);
  fit_arguments(*shape, args, span);
  const Type result = picks_value ? args[0]->type : shape->result;
  return {
      {.column = {0, result, name}, .function = shape->function, .ignore_nulls = call.ignore_nulls},
      std::move(args)};
}

ExprPtr ExprBinder::bind_window_call(const std::string& written, const ast::Call& call, Span span) {
  if (!scope_.windows) {
    throw SqlError(scope_.clause == kInAggregate ? ErrorCode::kGrouping : ErrorCode::kWindowing,
                   span, "window functions are not allowed in {}", scope_.clause);
  }
  Windows& windows = *scope_.windows;
  if (ExprPtr known = choice_ ? nullptr : windows.find_call(call)) return known;

  const std::string name = window_name(written, call);
  ExprBinder per_row = before_windows(windows.steps());
  PendingCall pending = is_aggregate_name(name) ? per_row.bind_window_aggregate(name, call, span)
                                                : per_row.bind_window_function(name, call, span);
  const ast::Window window = windows.completed(*call.over);
  WindowKeys keys = per_row.bind_keys(window);
  pending.call.frame = bind_frame(context_, scope_, window, keys.order);
  pending.call.span = span;
  return windows.add_call(call, std::move(keys), std::move(pending));
}

}  // namespace swathe::binding
