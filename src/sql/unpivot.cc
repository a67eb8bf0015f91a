// UNPIVOT: puts a row's values in a list, beside a list of their names, and unnests the two.
#include "sql/clauses.h"
#include "sql/expr_binder.h"
#include "sql/literals.h"
#include "sql/select_list.h"

namespace swathe::binding {
namespace {

/// What becomes one output row of each input row.
struct Entry {
  std::string label;
  std::vector<ExprPtr> values;
  Span span;
};

/// A computed value is named after the one column that it reads.
std::string label_of(const ExprPtr& value, const ast::Expr& written, const Namespace& names) {
  const std::vector<ColumnId> read = columns_of(*value);
  const auto column = read.size() == 1 ? std::ranges::find(names.columns, read[0], &Column::id)
                                       : names.columns.end();
  return column == names.columns.end() ? default_name(&written) : column->name;
}

std::vector<Entry> bind_entries(Context& context, const Scope& scope, const ast::AliasedList& items,
                                Steps& steps) {
  ExprBinder binder(context, scope, steps);
  std::vector<Entry> entries;
  for (const SelectItem& item : expand_select_list(context, scope, items)) {
    const auto& [source, alias] = items[item.source];
    Entry& entry = entries.emplace_back(Entry{.span = source->span});
    if (item.bound) {
      entry.values.push_back(item.bound);
    } else {
      const auto* row = item.written->as<ast::Row>();
      for (const ast::Expr* field : row ? row->fields : ast::Exprs{item.written}) {
        if (!entry.values.empty()) entry.label += '_';
        entry.label +=
            label_of(entry.values.emplace_back(binder.bind(*field)), *field, *scope.names);
      }
    }
    if (alias || source->as<ast::Star>()) entry.label = item.name;
  }
  return entries;
}

/// A list of each entry's value at `place`.
ExprPtr list_of_values(std::span<const Entry> entries, size_t place, Span span) {
  std::vector<ExprPtr> values;
  for (const Entry& entry : entries) values.push_back(entry.values[place]);
  const Type type = common_column_type(values, "UNPIVOT");
  for (ExprPtr& value : values) value = make_cast(value, type, CastContext::kImplicit);
  return make_call("list_value", std::move(values), span);
}

}  // namespace

PlanPtr bind_unpivot(Context& context, const Scope* outer, const BoundTable& input,
                     const ast::Unpivot& unpivot, Span span) {
  Steps steps;
  const std::vector<Entry> entries =
      bind_entries(context, {outer, &input.names, "UNPIVOT"}, unpivot.items, steps);
  ColumnSet used = columns_read_by(steps);
  std::vector<Value> labels;
  for (const Entry& entry : entries) {
    if (entry.values.size() != unpivot.values.size()) {
      throw SqlError(ErrorCode::kSyntax, entry.span, "this has {} values, but UNPIVOT names {}",
                     entry.values.size(), unpivot.values.size());
    }
    for (const ExprPtr& value : entry.values) add_columns_read(*value, used);
    labels.push_back(Value::text(entry.label));
  }

  std::vector<SetCall> calls{
      {make_constant(Value::nested(Type::list(TypeId::kText), std::move(labels)), span),
       context.new_column(TypeId::kText, unpivot.label.text)}};
  std::vector<ExprPtr> present;
  for (const ast::Name& name : unpivot.values) {
    const ExprPtr list = list_of_values(entries, present.size(), span);
    calls.push_back({list, context.new_column(list->type.fields()[0].type, name.text)});
    present.push_back(make_call("is_not_null", {make_column(calls.back().element)}));
  }
  PlanPtr rows = unnest_lists(context, add_steps(context, input.plan, std::move(steps)), calls);
  if (!unpivot.keeps_nulls) rows = make_filter(rows, std::move(present));

  std::vector<NamedExpr> outputs;
  const auto add = [&](const Column& column) {
    outputs.push_back(context.define(make_column(column), column.name));
  };
  for (const Column& column : input.names.columns) {
    if (!used.contains(column.id)) add(column);
  }
  for (const SetCall& call : calls) add(call.element);
  return make_plan<Project>(std::move(rows), std::move(outputs));
}

}  // namespace swathe::binding
