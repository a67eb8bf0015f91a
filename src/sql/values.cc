// VALUES lists, on their own and in INSERT.
#include "sql/clauses.h"
#include "sql/expr_binder.h"
#include "sql/literals.h"

namespace swathe::binding {
namespace {

using Rows = std::vector<std::vector<ExprPtr>>;

std::vector<Column> common_columns(const Rows& rows) {
  std::vector<Column> columns;
  for (size_t i = 0; i < rows[0].size(); ++i) {
    std::vector<ExprPtr> values;
    for (const auto& row : rows) values.push_back(row[i]);
    columns.push_back({0, common_column_type(values, "VALUES"), fmt::format("column{}", i + 1)});
  }
  return columns;
}

bool reads_columns(const std::vector<ExprPtr>& row) {
  return std::ranges::any_of(row, [](const ExprPtr& value) { return !columns_of(*value).empty(); });
}

/// For rows that read subqueries or outer columns, which a Values node cannot.
PlanPtr union_of_rows(Context& context, Values values, std::vector<Steps> steps) {
  std::vector<PlanPtr> inputs;
  for (const std::vector<ExprPtr>& row : values.rows) {
    std::vector<NamedExpr> exprs;
    for (const ExprPtr& value : row)
      exprs.push_back(context.define(value, values.columns[exprs.size()].name));
    PlanPtr input = add_steps(context, single_row(), std::move(steps[inputs.size()]));
    inputs.push_back(make_plan<Project>(std::move(input), std::move(exprs)));
  }
  if (inputs.size() == 1) return inputs[0];
  return make_plan<UnionAll>(std::move(inputs), std::move(values.columns));
}

}  // namespace

ExprPtr assigned_to(const Column& target, const ExprPtr& value) {
  if (value->type != target.type && value->type.id() != TypeId::kUnknown &&
      !resolve_cast(value->type, target.type, CastContext::kAssignment)) {
    throw SqlError(ErrorCode::kTypeMismatch, value->span,
                   "column \"{}\" is of type {} but the value is of type {}", target.name,
                   target.type.to_string(), value->type.to_string());
  }
  return make_cast(value, target.type, CastContext::kAssignment);
}

void check_insert_width(size_t values, size_t targets, Span span) {
  if (values == targets) return;
  throw SqlError(
      ErrorCode::kSyntax, span, "INSERT has more {}",
      values > targets ? "expressions than target columns" : "target columns than expressions");
}

PlanPtr bind_values(Context& context, const Scope* outer, const ast::Values& values,
                    std::span<const Column> targets) {
  const Scope scope = scope_without_tables(outer, "VALUES");
  Values bound{{targets.begin(), targets.end()}};
  std::vector<Steps> steps(values.rows.size());
  for (const ast::Expr* written : values.rows) {
    ExprBinder binder(context, scope, steps[bound.rows.size()]);
    std::vector<ExprPtr>& row = bound.rows.emplace_back();
    for (const ast::Expr* field : written->as<ast::Row>()->fields) {
      const bool is_default = !targets.empty() && field->as<ast::Default>();
      row.push_back(is_default ? make_constant(Value(), field->span) : binder.bind(*field));
    }
    if (row.size() != bound.rows[0].size()) {
      throw SqlError(ErrorCode::kSyntax, written->span, "VALUES lists must all be the same length");
    }
    if (!targets.empty()) check_insert_width(row.size(), targets.size(), written->span);
  }

  if (targets.empty()) bound.columns = common_columns(bound.rows);
  for (size_t i = 0; i < bound.columns.size(); ++i) {
    Column& column = bound.columns[i];
    column = context.new_column(column.type, column.name);
    for (auto& row : bound.rows) row[i] = assigned_to(column, row[i]);
  }
  if (std::ranges::none_of(bound.rows, reads_columns)) return make_plan<Values>(std::move(bound));
  return union_of_rows(context, std::move(bound), std::move(steps));
}

}  // namespace swathe::binding
