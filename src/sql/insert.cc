// INSERT: which columns it fills, their defaults, and ON CONFLICT.
#include <deque>
#include <numeric>

#include "sql/row_writer.h"
#include "sql/statements.h"
#include "sql/table_definition.h"
#include "storage/table.h"

namespace swathe::binding {
namespace {

using Action = ast::OnConflict::Action;

/// The rows that an INSERT gives, and the table's column for each of their values.
struct GivenRows {
  BoundQuery rows;
  std::vector<size_t> columns;
};

/// Binds VALUES in the types of their columns, and with each DEFAULT spelled out.
PlanPtr bind_given_values(Context& context, const CatalogEntry& table, ast::Values values,
                          std::span<const size_t> columns) {
  std::vector<std::optional<StoredExpr>> defaults(columns.size());
  std::deque<ast::Expr> rewritten;
  for (const ast::Expr*& row : values.rows) {
    for (size_t i = 0; i < std::min(columns.size(), row->as<ast::Row>()->fields.size()); ++i) {
      const ast::Expr& field = *row->as<ast::Row>()->fields[i];
      const std::string& sql = table.constraints[columns[i]].default_sql;
      if (!field.as<ast::Default>() || sql.empty()) continue;
      if (!defaults[i]) defaults[i].emplace(sql, field.span);
      if (rewritten.empty() || row != &rewritten.back()) row = &rewritten.emplace_back(*row);
      std::get<ast::Row>(rewritten.back().node).fields[i] = &defaults[i]->expr();
    }
  }
  std::vector<Column> targets;
  for (const size_t column : columns) {
    const Field& field = table.source->schema()[column];
    targets.push_back({0, field.type, field.name});
  }
  return bind_values(context, nullptr, values, targets);
}

GivenRows bind_given_rows(Context& context, const CatalogEntry& table, const ast::Insert& insert) {
  if (!insert.query) return {{single_row()}};
  const ast::Query& query = *insert.query;
  const Schema& schema = table.source->schema();
  GivenRows given;
  if (insert.by_name) {
    given.rows = bind_query(context, nullptr, query);
    ast::Names names;
    for (const Column& column : given.rows.plan->columns()) {
      names.push_back({column.name, query.span});
    }
    given.columns = places_of(schema, names);
    return given;
  }
  // Unless it names its columns, it may leave out the last ones.
  const auto columns_for = [&](size_t values) {
    if (!insert.columns.empty()) return places_of(schema, insert.columns);
    std::vector<size_t> first(std::min(values, schema.size()));
    std::iota(first.begin(), first.end(), 0);
    return first;
  };
  const auto* values = std::get_if<ast::Values>(&query.body);
  if (values && !query.with && query.order_by.empty() && !query.limit) {
    given.columns = columns_for(values->rows[0]->as<ast::Row>()->fields.size());
    given.rows =
        all_columns_of(bind_given_values(context, table, *values, given.columns), query.span);
    return given;
  }
  given.rows = bind_query(context, nullptr, query);
  given.columns = columns_for(given.rows.outputs.size());
  check_insert_width(given.rows.outputs.size(), given.columns.size(), query.span);
  return given;
}

/// The places among the table's indexes of the keys that the clause names, or else of all.
std::vector<size_t> conflict_keys(const CatalogEntry& table, const ast::OnConflict& clause) {
  const std::vector<size_t> columns = places_of(table.source->schema(), clause.columns);
  const Index* named = clause.constraint ? table.find_index(clause.constraint->text) : nullptr;
  if (clause.constraint && !(named && named->is_key())) {
    throw SqlError(ErrorCode::kUnknownObject, clause.constraint->span,
                   "table \"{}\" has no key named \"{}\"", table.name, clause.constraint->text);
  }
  std::vector<size_t> keys;
  for (size_t i = 0; i < table.indexes.size(); ++i) {
    const Index& index = table.indexes[i];
    const bool is_meant =
        named ? &index == named
              : columns.empty() || std::ranges::is_permutation(columns, index.columns);
    if (index.is_key() && is_meant) keys.push_back(i);
  }
  if (keys.empty() && !columns.empty()) {
    throw SqlError(ErrorCode::kInvalidColumnReference, clause.span,
                   "table \"{}\" has no primary key or unique constraint on these columns",
                   table.name);
  }
  if (clause.action != Action::kNothing && keys.size() != 1 && columns.empty()) {
    throw SqlError(
        ErrorCode::kSyntax, clause.span,
        "to update on a conflict, table \"{}\" must have exactly one key, or ON CONFLICT "
        "must name one",
        table.name);
  }
  return keys;
}

/// Reads a stored row under the table's name, and the proposed one as `excluded`.
TargetRows conflicting_pairs(Context& context, const CatalogEntry& table, const ast::Name& name,
                             SourcePtr& stand_in) {
  const Schema& schema = table.source->schema();
  Schema both = schema;
  both.insert(both.end(), schema.begin(), schema.end());
  both.push_back({"row number", TypeId::kBigInt});
  stand_in = make_empty_table(std::move(both));
  const PlanPtr plan = make_scan(context, table.name, stand_in);
  const std::vector<Column>& columns = plan->columns();
  const auto proposed = columns.begin() + schema.size();
  TargetRows rows{plan, Namespace({name, {columns.begin(), proposed}}), columns.back()};
  rows.names.relations.push_back({{"excluded", name.span}, {proposed, columns.end() - 1}});
  return rows;
}

OnConflict bind_on_conflict(Context& context, const CatalogEntry& table, const ast::Insert& insert,
                            std::span<const size_t> given) {
  const ast::OnConflict& clause = *insert.on_conflict;
  OnConflict bound{conflict_keys(table, clause)};
  if (clause.action == Action::kNothing) return bound;
  const TargetRows pairs =
      conflicting_pairs(context, table, visible_name(*insert.table), bound.stand_in);
  RowWriter writer(context, table, pairs, clause.span);
  writer.filter(clause.where);
  writer.assign(clause.assignments);
  for (const size_t column : clause.action == Action::kReplace ? given : given.first(0)) {
    if (std::ranges::count(table.indexes[bound.keys[0]].columns, column) > 0) continue;
    writer.assign(column, make_column(pairs.names.relations[1].columns[column]));
  }
  bound.update = writer.finish(!insert.returning.empty());
  for (const Column& column : writer.new_row()) bound.updated_row.push_back(column.id);
  return bound;
}

}  // namespace

BoundStatement bind_statement(Context& context, const ast::Insert& insert) {
  const ast::Table& target = *insert.table;
  const CatalogEntry& table = find_table(context, std::get<ast::TableName>(target.node).path);
  const GivenRows given = bind_given_rows(context, table, insert);
  const std::vector<Column> columns = columns_by_place(table.source->schema());
  std::vector<ExprPtr> values(columns.size());
  for (size_t i = 0; i < given.columns.size(); ++i) {
    values[given.columns[i]] = assigned_to(columns[given.columns[i]], given.rows.outputs[i]);
  }
  RowWriter writer(context, table, {given.rows.plan, Namespace({visible_name(target)})},
                   target.span);
  for (size_t i = 0; i < values.size(); ++i) {
    writer.assign(i, values[i] ? values[i] : bind_default(context, table, i, target.span));
  }
  BoundInsert bound{table, writer.finish(false)};
  if (insert.on_conflict)
    bound.on_conflict = bind_on_conflict(context, table, insert, given.columns);
  bound.returning = writer.returning(insert.returning);
  return bound;
}

}  // namespace swathe::binding
