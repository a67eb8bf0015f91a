// UPDATE and DELETE. Each is a query for the numbers of the rows that it changes.
#include "sql/row_writer.h"
#include "sql/statements.h"
#include "sql/table_definition.h"

namespace swathe::binding {
namespace {

const CatalogEntry& table_at(const Context& context, const ast::Table& target) {
  return find_table(context, std::get<ast::TableName>(target.node).path);
}

/// The rows of the statement's table, paired with those of its other tables, that pass WHERE.
RowWriter matching_rows(Context& context, const CatalogEntry& table, const auto& statement) {
  TargetRows rows = scan_target(context, table, visible_name(*statement.table));
  if (!statement.from.empty()) {
    BoundTable others = bind_from(context, nullptr, statement.from);
    rows.plan = make_join(JoinKind::kInner, rows.plan, others.plan);
    rows.names.append(std::move(others.names));
  }
  RowWriter writer(context, table, std::move(rows), statement.table->span);
  writer.filter(statement.where);
  return writer;
}

}  // namespace

BoundStatement bind_statement(Context& context, const ast::Update& update) {
  const CatalogEntry& table = table_at(context, *update.table);
  RowWriter writer = matching_rows(context, table, update);
  writer.assign(update.assignments);
  return BoundUpdate{table, writer.finish(!update.returning.empty()),
                     writer.returning(update.returning)};
}

BoundStatement bind_statement(Context& context, const ast::Delete& removal) {
  const CatalogEntry& table = table_at(context, *removal.table);
  RowWriter writer = matching_rows(context, table, removal);
  return BoundDelete{table, writer.finish(!removal.returning.empty()),
                     writer.returning(removal.returning)};
}

}  // namespace swathe::binding
