#include "sql/result.h"

#include "expr/analysis.h"
#include "sql/expr_binder.h"
#include "sql/literals.h"
#include "sql/select_list.h"

namespace swathe::binding {
namespace {

/// The number after LIMIT or OFFSET. None if that is absent or NULL.
std::optional<uint64_t> bind_row_count(Context& context, const Scope& scope, const ast::Expr* expr,
                                       std::string_view clause, ErrorCode if_negative) {
  if (!expr) return std::nullopt;
  const ExprPtr bound = bind_constant(context, &scope, *expr, clause);
  if (!bound->type.is_numeric() && bound->type.id() != TypeId::kUnknown) {
    throw SqlError(ErrorCode::kTypeMismatch, expr->span, "argument of {} must be BIGINT, not {}",
                   clause, bound->type.to_string());
  }
  const Value count =
      evaluate_constant(*make_cast(bound, TypeId::kBigInt, CastContext::kAssignment));
  if (count.is_null()) return std::nullopt;
  if (count.as_integer() < 0)
    throw SqlError(if_negative, expr->span, "{} must not be negative", clause);
  return count.as_integer();
}

}  // namespace

void ResultBuilder::add_output(std::string name, ExprPtr value) {
  values_.push_back(context_.define(with_known_type(value), std::move(name)));
  outputs_.push_back(values_.back().column);
  written_.push_back(std::move(value));
}

std::optional<size_t> ResultBuilder::output_named(const ast::Name& name) const {
  const std::vector<size_t> places = matching_columns(outputs_, name.text);
  const auto same_as_first = [&](size_t i) {
    return same_expr(*written_[i], *written_[places[0]]);
  };
  if (!places.empty() && std::ranges::all_of(places, same_as_first)) return places[0];
  return find_by_name(outputs_, name);
}

ColumnId ResultBuilder::column_for(const ast::Expr& expr, std::string_view clause) {
  std::optional<size_t> place = position_in_list(expr, outputs_.size(), clause);
  if (const ast::Name* name = bare_name(expr)) place = output_named(*name);
  if (place) return outputs_[*place].id;

  const ExprPtr value = with_known_type(ExprBinder(context_, scope_, steps_).bind(expr));
  for (const NamedExpr& known : values_) {
    if (same_expr(*known.expr, *value)) return known.column.id;
  }
  if (distinct_) {
    throw SqlError(ErrorCode::kInvalidColumnReference, expr.span,
                   "for SELECT DISTINCT, ORDER BY expressions must appear in the select list");
  }
  const std::string name = value->kind == ExprKind::kColumn ? value->name : "key";
  return values_.emplace_back(context_.define(value, name)).column.id;
}

void ResultBuilder::add_sort_key(ColumnId column, const ast::OrderItem& item) {
  if (std::ranges::count(order_, column, &SortKey::column) > 0) return;
  const bool nulls_first = item.nulls == ast::NullOrder::kDefault
                               ? item.descending && !context_.settings.nulls_last
                               : item.nulls == ast::NullOrder::kFirst;
  order_.push_back({column, item.descending, nulls_first});
}

void ResultBuilder::order_by(const ast::OrderBy& items) {
  for (const ast::OrderItem& item : items) {
    if (item.expr) {
      add_sort_key(column_for(*item.expr, "ORDER BY"), item);
    } else {
      for (const Column& output : outputs_) add_sort_key(output.id, item);
    }
  }
}

void ResultBuilder::make_distinct_on(const ast::Exprs& exprs) {
  for (const ast::Expr* expr : exprs) {
    const ColumnId column = column_for(*expr, "DISTINCT ON");
    if (std::ranges::count(distinct_on_, column) == 0) distinct_on_.push_back(column);
  }
}

void ResultBuilder::regroup(const Grouping& grouping) {
  grouping.regroup(steps_);
  for (NamedExpr& value : values_) value.expr = grouping.regroup(value.expr);
}

PlanPtr ResultBuilder::add_limit(PlanPtr input, const ast::Limit& limit) const {
  if (limit.with_ties) unsupported(limit.count->span, "FETCH WITH TIES");
  const auto count =
      bind_row_count(context_, scope_, limit.count, "LIMIT", ErrorCode::kNegativeLimit);
  const auto offset =
      bind_row_count(context_, scope_, limit.offset, "OFFSET", ErrorCode::kNegativeOffset);
  if (!count && offset.value_or(0) == 0) return input;
  return make_plan<Limit>(std::move(input), offset.value_or(0), count);
}

BoundQuery ResultBuilder::finish(PlanPtr input, const ast::Limit* limit) {
  input = add_steps(context_, std::move(input), std::move(steps_));
  PlanPtr plan = distinct_ ? make_plan<Aggregate>(std::move(input), values_)
                           : make_plan<Project>(std::move(input), values_);
  if (!distinct_on_.empty()) plan = make_plan<GroupLimit>(plan, distinct_on_, order_, 0u, 1u);
  if (!order_.empty()) plan = make_plan<Sort>(plan, order_);
  if (limit) plan = add_limit(plan, *limit);
  if (values_.size() > outputs_.size()) plan = project_to(plan, outputs_);

  BoundQuery query{std::move(plan), written_};
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const bool untyped = written_[i]->type.id() == TypeId::kUnknown;
    if (!untyped) query.outputs[i] = make_column(outputs_[i], written_[i]->span);
  }
  return query;
}

}  // namespace swathe::binding
