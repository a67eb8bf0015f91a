// UNION, INTERSECT and EXCEPT.
//
// All start from a UnionAll. UNION groups it. The other two also count, in each group, the rows of
// the first operand and those of the rest, and the counts say how often the row comes out.
#include "sql/clauses.h"
#include "sql/literals.h"
#include "sql/repeat.h"

namespace swathe::binding {
namespace {

using Kind = ast::SetOperation::Kind;

std::string_view name_of(Kind kind) {
  return kind == Kind::kUnion ? "UNION" : kind == Kind::kIntersect ? "INTERSECT" : "EXCEPT";
}

std::vector<Column> result_columns(Context& context, std::span<const BoundQuery> operands,
                                   Kind kind) {
  std::vector<Column> columns;
  for (const Column& first : operands[0].plan->columns()) {
    std::vector<ExprPtr> values;
    for (const BoundQuery& operand : operands) values.push_back(operand.outputs[columns.size()]);
    columns.push_back(context.new_column(common_column_type(values, name_of(kind)), first.name));
  }
  return columns;
}

PlanPtr convert(Context& context, const BoundQuery& operand, std::span<const Column> columns) {
  if (std::ranges::equal(operand.plan->columns(), columns, {}, &Column::type, &Column::type)) {
    return operand.plan;
  }
  std::vector<NamedExpr> exprs;
  for (size_t i = 0; i < columns.size(); ++i) {
    ExprPtr value = make_cast(operand.outputs[i], columns[i].type, CastContext::kImplicit);
    exprs.push_back(context.define(std::move(value), columns[i].name));
  }
  return make_plan<Project>(operand.plan, std::move(exprs));
}

std::vector<NamedExpr> keys_for(Context& context, std::span<const Column> columns) {
  std::vector<NamedExpr> keys;
  for (const Column& column : columns)
    keys.push_back(context.define(make_column(column), column.name));
  return keys;
}

/// Outputs each distinct row, then how often the first input has it, then how often the others do.
PlanPtr count_by_side(Context& context, UnionAll all, Span span) {
  std::vector<NamedExpr> keys = keys_for(context, all.columns);
  for (PlanPtr& input : all.inputs) {
    const Value is_first = Value::boolean(&input == &all.inputs[0]);
    input = extend(input, {context.define(make_constant(is_first), "first")});
  }
  all.columns.push_back(context.new_column(TypeId::kBoolean, "first"));
  const ExprPtr is_first = make_column(all.columns.back());
  std::vector<AggregateCall> counts;
  for (const ExprPtr& side : {is_first, make_call("not", {is_first})}) {
    counts.push_back({.column = context.new_column(TypeId::kBigInt, "count"),
                      .function = resolve_aggregate("count", {}, span),
                      .filter = side,
                      .span = span});
  }
  return make_plan<Aggregate>(make_plan<UnionAll>(std::move(all)), std::move(keys),
                              std::move(counts));
}

PlanPtr intersect_or_except(Context& context, const ast::SetOperation& operation, UnionAll all,
                            Span span) {
  const size_t width = all.columns.size();
  const PlanPtr counted = count_by_side(context, std::move(all), span);
  const std::vector<Column> columns(counted->columns().begin(), counted->columns().begin() + width);
  const ExprPtr first = make_column(counted->columns()[width]);
  const ExprPtr rest = make_column(counted->columns()[width + 1]);
  const bool intersect = operation.kind == Kind::kIntersect;
  if (operation.all) {
    const ExprPtr copies = intersect ? make_case({make_call("lt", {first, rest}), first, rest})
                                     : make_call("minus", {first, rest});
    return project_to(repeat_rows(context, counted, copies, span).plan, columns);
  }
  const ExprPtr zero = make_constant(Value::bigint(0));
  const ExprPtr in_first = make_call("gt", {first, zero});
  return project_to(
      make_filter(counted, {in_first, make_call(intersect ? "gt" : "eq", {rest, zero})}), columns);
}

}  // namespace

PlanPtr bind_set_operation(Context& context, const Scope* outer, const ast::SetOperation& operation,
                           Span span) {
  if (operation.by_name) unsupported(span, "UNION BY NAME");
  std::vector<BoundQuery> operands;
  for (const ast::Query* operand : operation.operands) {
    operands.push_back(bind_query(context, outer, *operand));
    if (operands.back().outputs.size() != operands[0].outputs.size()) {
      throw SqlError(ErrorCode::kSyntax, operand->span,
                     "each {} query must have the same number of columns", name_of(operation.kind));
    }
  }
  UnionAll all{{}, result_columns(context, operands, operation.kind)};
  for (const BoundQuery& operand : operands)
    all.inputs.push_back(convert(context, operand, all.columns));
  if (operation.kind != Kind::kUnion)
    return intersect_or_except(context, operation, std::move(all), span);
  PlanPtr rows = make_plan<UnionAll>(std::move(all));
  return operation.all ? rows : make_plan<Aggregate>(rows, keys_for(context, rows->columns()));
}

}  // namespace swathe::binding
