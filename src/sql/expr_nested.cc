// Lists, structs and rows as values, and the subscripts and dots that take them apart.
#include "sql/expr_binder.h"
#include "sql/literals.h"

namespace swathe::binding {
namespace {

ExprPtr integer(int64_t value) { return make_constant(Value::integer(TypeId::kInteger, value)); }

}  // namespace

ExprPtr make_struct(std::span<const Field> fields, std::span<const ExprPtr> values, Span span) {
  std::vector<ExprPtr> args;
  for (size_t i = 0; i < fields.size(); ++i) {
    args.insert(args.end(), {make_constant(Value::text(fields[i].name)), values[i]});
  }
  return make_call("struct_pack", std::move(args), span);
}

ExprPtr make_field(const ExprPtr& row, size_t position, Span span) {
  return make_call("struct_extract", {row, integer(static_cast<int64_t>(position) + 1)}, span);
}

ExprPtr ExprBinder::bind_node(const ast::List& list, const ast::Expr& whole) {
  if (list.query) return bind_list_of(*list.query, whole.span);
  return make_call("list_value", bind_all(list.elements), whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::Struct& written, const ast::Expr& whole) {
  Schema fields;
  Exprs values;
  for (const ast::Aliased& field : written.fields) {
    fields.push_back({field.alias->text});
    values.push_back(bind(*field.expr));
  }
  return make_struct(fields, values, whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::Row& row, const ast::Expr& whole) {
  return make_call("row", bind_all(row.fields), whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::Subscript& subscript, const ast::Expr& whole) {
  const ExprPtr operand = with_known_type(bind(*subscript.operand));
  if (!has_fields(operand->type) && operand->type.id() != TypeId::kList &&
      operand->type.id() != TypeId::kText) {
    throw SqlError(ErrorCode::kTypeMismatch, whole.span, "type {} cannot take a subscript",
                   operand->type.to_string());
  }
  const ExprPtr first = subscript.first ? bind(*subscript.first) : integer(1);
  if (!subscript.is_slice) return make_call("subscript", {operand, first}, whole.span);
  const ExprPtr last = subscript.last ? bind(*subscript.last) : integer(INT32_MAX);
  return make_call("slice", {operand, first, last}, whole.span);
}

ExprPtr ExprBinder::bind_node(const ast::FieldAccess& access, const ast::Expr& whole) {
  return field_of(bind(*access.operand), access.field, whole.span);
}

ExprPtr ExprBinder::field_of(ExprPtr operand, const ast::Name& field, Span span) {
  const Type type = operand->type;
  if (!has_fields(type)) {
    throw SqlError(ErrorCode::kWrongObjectType, field.span, "type {} has no field \"{}\"",
                   type.to_string(), field.text);
  }
  const ExprPtr name = make_constant(Value::text(field.text), field.span);
  const char* function = type.id() == TypeId::kStruct ? "struct_extract" : "subscript";
  return make_call(function, {std::move(operand), name}, span);
}

ExprPtr ExprBinder::whole_row(const Relation& table, Span span) {
  if (table.is_value) return make_column(table.columns[0], span);
  Schema fields;
  Exprs values, present;
  for (const Column& column : table.columns) {
    fields.push_back({column.name});
    values.push_back(make_column(column, span));
    present.push_back(make_call("is_not_null", {values.back()}, span));
  }
  ExprPtr row = make_struct(fields, values, span);
  if (!table.is_padded) return row;
  return make_case({make_or(std::move(present), span), row, make_constant(Value())}, span);
}

}  // namespace swathe::binding
