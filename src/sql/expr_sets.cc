// Set-returning functions. Each is a function that gives a list, whose elements become rows.
#include "base/names.h"
#include "sql/expr_binder.h"
#include "sql/grouping.h"
#include "sql/literals.h"
#include "sql/series.h"

namespace swathe::binding {
namespace {

struct SetFunction {
  std::string_view name;
  std::string_view list_function;
};

constexpr SetFunction kSetFunctions[] = {
    {"generate_subscripts", "generate_subscripts"},
    {"regexp_matches", "regexp_matches_list"},
    {"regexp_split_to_table", "regexp_split_to_array"},
    {"string_to_table", "string_to_array"},
    {"json_array_elements", "json_array_elements"},
    {"json_array_elements_text", "json_array_elements_text"},
    {"json_each", "json_each"},
    {"json_each_text", "json_each_text"},
    {"json_object_keys", "json_object_keys"},
    {"jsonb_array_elements", "jsonb_array_elements"},
    {"jsonb_array_elements_text", "jsonb_array_elements_text"},
    {"jsonb_each", "jsonb_each"},
    {"jsonb_each_text", "jsonb_each_text"},
    {"jsonb_object_keys", "jsonb_object_keys"},
};

}  // namespace

ExprPtr ExprBinder::bind_unnested(const ast::Expr& written) {
  // DuckDB's generate_series is a list, which its users unnest.
  const auto* call = written.as<ast::Call>();
  if (call && !call->over && same_name(call->path.back().text, "generate_series")) {
    reject_aggregate_clauses(*call);
    return bind_lists("generate_series", call->args, written.span)[0];
  }
  const ExprPtr list = bind(written);
  const TypeId type = list->type.id();
  if (type == TypeId::kUnknown && list->value.is_null()) {
    return make_constant(Value::null(Type::list(TypeId::kText)), written.span);
  }
  if (type == TypeId::kList || type == TypeId::kMap) return with_known_type(list);
  throw SqlError(
      type == TypeId::kUnknown ? ErrorCode::kAmbiguousFunction : ErrorCode::kUnknownFunction,
      written.span, "unnest takes a list, not {}", list->type.to_string());
}

std::vector<ExprPtr> ExprBinder::bind_lists(const std::string& name, const ast::Exprs& args,
                                            Span span) {
  const Context::Nesting nesting(context_, span);
  if (name == "generate_series") return {list_of(type_series(name, bind_all(args), span))};
  if (name == "unnest") {
    if (args.empty()) throw SqlError(ErrorCode::kUnknownFunction, span, "unnest needs a list");
    Exprs lists;
    for (const ast::Expr* arg : args) lists.push_back(bind_unnested(*arg));
    return lists;
  }
  const auto* known = std::ranges::find(kSetFunctions, name, &SetFunction::name);
  if (known == std::end(kSetFunctions)) return {};
  return {make_call(known->list_function, bind_all(args), span)};
}

ExprPtr ExprBinder::bind_set_call(const std::string& name, const ast::Exprs& args, Span span) {
  const Exprs lists = bind_lists(name, args, span);
  if (lists.empty()) return nullptr;
  if (lists.size() > 1) {
    throw SqlError(ErrorCode::kUnknownFunction, span, "only in FROM can unnest take several lists");
  }
  const ExprPtr& list = lists[0];
  const Column* element = scope_.grouping ? scope_.grouping->element_of(list) : nullptr;
  if (!element) element = find_set_call(steps_, *list);
  if (element) return make_column(*element, span);

  if (!scope_.takes_sets || !branch_.empty()) {
    throw SqlError(ErrorCode::kNotSupported, span, "set-returning functions are not allowed in {}",
                   scope_.takes_sets ? branch_ : scope_.clause)
        .with_hint("call the function in FROM");
  }
  const SetCall call{list, context_.new_column(list->type.fields()[0].type, name)};
  steps_.emplace_back(call);
  return make_column(call.element, span);
}

}  // namespace swathe::binding
