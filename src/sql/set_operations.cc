// UNION, INTERSECT and EXCEPT.
//
// All start from a UnionAll. UNION groups it. The other two also count, in each group, the rows of
// the first operand and those of the rest, and the counts say how often the row comes out.
#include <utility>

#include "base/names.h"
#include "sql/clauses.h"
#include "sql/literals.h"
#include "sql/quotients.h"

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
    if (columns.back().type.id() != TypeId::kDouble) continue;
    // The column takes any one of the values, as COALESCE would.
    note_quotient(context, columns.back(), *make_coalesce(std::move(values)));
  }
  return columns;
}

/// For UNION BY NAME: the operands with all names in one order, and NULL for those that one lacks.
std::vector<BoundQuery> align_by_name(Context& context, const ast::SetOperation& operation,
                                      std::span<const BoundQuery> operands) {
  std::unordered_map<std::string, size_t> places;
  std::vector<std::string> names;
  std::vector<BoundQuery> aligned;
  for (const BoundQuery& operand : operands) {
    std::vector<ExprPtr> outputs;
    for (size_t i = 0; i < operand.outputs.size(); ++i) {
      const std::string& name = operand.plan->columns()[i].name;
      const size_t place = places.try_emplace(fold_case(name), names.size()).first->second;
      if (place == names.size()) names.push_back(name);
      outputs.resize(names.size());
      if (!std::exchange(outputs[place], operand.outputs[i])) continue;
      throw SqlError(ErrorCode::kDuplicateColumn, operation.operands[aligned.size()]->span,
                     "an operand of UNION BY NAME has two columns named \"{}\"", name);
    }
    aligned.push_back({operand.plan, std::move(outputs)});
  }
  for (BoundQuery& operand : aligned) {
    operand.outputs.resize(names.size());
    std::vector<NamedExpr> exprs;
    for (ExprPtr& output : operand.outputs) {
      if (!output) output = make_constant(Value());
      exprs.push_back(context.define(with_known_type(output), names[exprs.size()]));
      if (output->kind == ExprKind::kColumn)
        output = make_column(exprs.back().column, output->span);
    }
    operand.plan = make_plan<Project>(operand.plan, std::move(exprs));
  }
  return aligned;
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
    const ExprPtr one = make_constant(Value::bigint(1));
    const SetCall repeat{make_call("generate_series", {one, copies, one}, span),
                         context.new_column(TypeId::kBigInt, "copy")};
    return project_to(unnest_lists(context, counted, {&repeat, 1}), columns);
  }
  const ExprPtr zero = make_constant(Value::bigint(0));
  const ExprPtr in_first = make_call("gt", {first, zero});
  return project_to(
      make_filter(counted, {in_first, make_call(intersect ? "gt" : "eq", {rest, zero})}), columns);
}

}  // namespace

PlanPtr bind_set_operation(Context& context, const Scope* outer, const ast::SetOperation& operation,
                           Span span) {
  std::vector<BoundQuery> operands;
  for (const ast::Query* operand : operation.operands) {
    operands.push_back(bind_query(context, outer, *operand));
  }
  if (operation.by_name) operands = align_by_name(context, operation, operands);
  return combine_operands(context, operation, operands, span);
}

void check_operand_width(const ast::SetOperation& operation, size_t place,
                         const BoundQuery& operand, size_t width) {
  if (operand.outputs.size() == width) return;
  throw SqlError(ErrorCode::kSyntax, operation.operands[place]->span,
                 "each {} query must have the same number of columns", name_of(operation.kind));
}

PlanPtr convert_operand(Context& context, const BoundQuery& operand,
                        std::span<const Column> columns) {
  if (std::ranges::equal(operand.plan->columns(), columns, {}, &Column::type, &Column::type)) {
    return operand.plan;
  }
  std::vector<NamedExpr> exprs;
  for (size_t i = 0; i < columns.size(); ++i) {
    ExprPtr value = make_cast(operand.outputs[i], columns[i].type, CastContext::kAssignment);
    exprs.push_back(context.define(std::move(value), columns[i].name));
  }
  return make_plan<Project>(operand.plan, std::move(exprs));
}

PlanPtr combine_operands(Context& context, const ast::SetOperation& operation,
                         std::span<const BoundQuery> operands, Span span) {
  for (size_t i = 0; i < operands.size(); ++i) {
    check_operand_width(operation, i, operands[i], operands[0].outputs.size());
    const bool is_subtracted = operation.kind == Kind::kExcept && i > 0;
    if (is_subtracted || (operation.all && operation.kind != Kind::kUnion)) {
      reject_recursion_in(context, *operands[i].plan, name_of(operation.kind));
    }
  }
  UnionAll all{{}, result_columns(context, operands, operation.kind)};
  for (const BoundQuery& operand : operands)
    all.inputs.push_back(convert_operand(context, operand, all.columns));
  if (operation.kind != Kind::kUnion)
    return intersect_or_except(context, operation, std::move(all), span);
  PlanPtr rows = make_plan<UnionAll>(std::move(all));
  return operation.all ? rows : make_plan<Aggregate>(rows, keys_for(context, rows->columns()));
}

}  // namespace swathe::binding
