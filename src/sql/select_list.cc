#include "sql/select_list.h"

#include <utility>

#include "base/names.h"
#include "sql/literals.h"

namespace swathe::binding {
namespace {

const ast::Aliased* first_item(const ast::Query* query) {
  for (;;) {
    if (const auto* select = std::get_if<ast::Select>(&query->body)) return &select->items[0];
    if (const auto* operation = std::get_if<ast::SetOperation>(&query->body)) {
      query = operation->operands[0];
    } else if (const auto* inner = std::get_if<ast::Subquery>(&query->body)) {
      query = inner->query;
    } else {
      return nullptr;
    }
  }
}

/// PostgreSQL's rule: a column or function names the result, even from within casts, an ELSE or a
/// subquery. Failing that, the outermost cast or CASE does.
std::string default_name(const ast::Expr* expr) {
  std::string fallback;
  const auto or_else = [&](std::string name) { return fallback.empty() ? name : fallback; };
  while (expr) {
    if (const auto* column = expr->as<ast::ColumnRef>()) return column->path.back().text;
    if (const auto* call = expr->as<ast::Call>()) {
      const std::string name = fold_case(call->path.back().text);
      return name == "like" || name == "ilike" ? or_else("?column?") : name;
    }
    if (expr->as<ast::Extract>()) return "extract";
    if (expr->as<ast::Exists>()) return "exists";
    if (expr->as<ast::IntervalOf>()) return or_else("interval");
    if (const auto* cast = expr->as<ast::Cast>()) {
      fallback = or_else(column_name_for(*cast->type));
      expr = cast->operand;
    } else if (const auto* choice = expr->as<ast::Case>()) {
      fallback = or_else("case");
      expr = choice->otherwise;
    } else if (const auto* subquery = expr->as<ast::Subquery>()) {
      const ast::Aliased* item = first_item(subquery->query);
      if (item && item->alias) return item->alias->text;
      fallback.clear();
      expr = item ? item->expr : nullptr;
    } else {
      break;
    }
  }
  return or_else("?column?");
}

std::string name_of(const Scope& scope, const ast::Aliased& item) {
  if (item.alias) return item.alias->text;
  const auto* reference = item.expr->as<ast::ColumnRef>();
  const Column* column = reference ? scope.find_column(reference->path) : nullptr;
  return column ? column->name : default_name(item.expr);
}

std::vector<SelectItem> expand_star(const Scope& scope, const ast::Star& star, Span span) {
  if (scope.names->relations.empty() && star.table.empty()) {
    throw SqlError(ErrorCode::kSyntax, span, "SELECT * needs a FROM clause");
  }
  const auto& columns =
      star.table.empty() ? scope.names->columns : scope.relation(star.table).columns;
  std::vector<SelectItem> items;
  for (const Column& column : columns)
    items.push_back({column.name, nullptr, make_column(column, span)});

  const auto clear = [&](const ast::Name& name) {
    const std::vector<size_t> places = matching_columns(columns, name.text);
    if (places.empty()) throw unknown_column(columns, name);
    for (const size_t place : places) {
      if (std::exchange(items[place].bound, nullptr)) continue;
      throw SqlError(ErrorCode::kDuplicateColumn, name.span,
                     "column \"{}\" is excluded or replaced more than once", name.text);
    }
    return places;
  };
  std::ranges::for_each(star.exclude, clear);
  for (const ast::Aliased& replacement : star.replace) {
    for (const size_t place : clear(*replacement.alias)) items[place].written = replacement.expr;
  }
  std::erase_if(items, [](const SelectItem& item) { return !item.bound && !item.written; });
  return items;
}

}  // namespace

std::vector<SelectItem> expand_select_list(const Scope& scope, const ast::AliasedList& items) {
  std::vector<SelectItem> expanded;
  for (size_t i = 0; i < items.size(); ++i) {
    const ast::Expr& expr = *items[i].expr;
    if (const auto* star = expr.as<ast::Star>()) {
      for (SelectItem& item : expand_star(scope, *star, expr.span)) {
        expanded.emplace_back(std::move(item)).source = i;
      }
    } else {
      expanded.push_back({name_of(scope, items[i]), &expr, nullptr, i});
    }
  }
  if (expanded.empty()) {
    throw SqlError(ErrorCode::kSyntax, items[0].expr->span, "the select list has no columns");
  }
  return expanded;
}

std::optional<size_t> position_in_list(const ast::Expr& expr, size_t size,
                                       std::string_view clause) {
  const auto* literal = expr.as<ast::Literal>();
  if (!literal) return std::nullopt;
  const Value value = bind_literal(*literal, expr.span)->value;
  if (!value.type().is_integer()) {
    throw SqlError(ErrorCode::kSyntax, expr.span, "non-integer constant in {}", clause);
  }
  if (value.as_integer() < 1 || value.as_integer() > Int128{size}) {
    throw SqlError(ErrorCode::kInvalidColumnReference, expr.span,
                   "{} position {} is not in the select list", clause, literal->text);
  }
  return value.as_integer() - 1;
}

const ast::Name* bare_name(const ast::Expr& expr) {
  const auto* reference = expr.as<ast::ColumnRef>();
  return reference && reference->path.size() == 1 ? &reference->path[0] : nullptr;
}

}  // namespace swathe::binding
