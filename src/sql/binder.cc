// Statements: the entry points of the layer, and everything that is not itself a query.
#include "sql/binder.h"

#include "base/names.h"
#include "sql/clauses.h"
#include "sql/literals.h"
#include "sql/syntax/tree_builder.h"

namespace swathe {
namespace binding {
namespace {

[[noreturn]] void duplicate_column(std::string_view name, Span span) {
  throw SqlError(ErrorCode::kDuplicateColumn, span, "column \"{}\" specified more than once", name);
}

/// The fields of a new table or view.
Schema schema_of(const std::vector<Column>& columns, Span span) {
  Schema schema;
  std::unordered_set<std::string_view> names;
  for (const Column& column : columns) {
    if (!names.insert(column.name).second) duplicate_column(column.name, span);
    schema.push_back({column.name, column.type});
  }
  return schema;
}

/// Whether the constraints forbid NULL. Throws for any that would not be enforced.
bool forbids_null(const ast::Constraints& constraints) {
  using enum ast::Constraint::Kind;
  for (const ast::Constraint& constraint : constraints) {
    switch (constraint.kind) {
      case kDefault: unsupported(constraint.span, "a column's DEFAULT");
      case kCheck: unsupported(constraint.span, "CHECK");
      case kPrimaryKey: unsupported(constraint.span, "PRIMARY KEY");
      case kUnique: unsupported(constraint.span, "UNIQUE");
      case kNull:
      case kNotNull:
        if (constraint.kind == constraints[0].kind) break;
        throw SqlError(ErrorCode::kSyntax, constraint.span, "conflicting NULL and NOT NULL");
    }
  }
  return !constraints.empty() && constraints[0].kind == kNotNull;
}

const ast::Name& created_name(const ast::Creation& creation) {
  const ast::Name& name = unqualified(creation.path);
  if (creation.or_replace && creation.if_not_exists) {
    throw SqlError(ErrorCode::kSyntax, name.span,
                   "OR REPLACE and IF NOT EXISTS exclude each other");
  }
  return name;
}

bool flag_of(const ast::Option& option) {
  const std::string value = option.value ? fold_case(option.value->text) : "on";
  if (value == "on" || value == "true" || value == "1") return true;
  if (value == "off" || value == "false" || value == "0") return false;
  throw SqlError(ErrorCode::kSyntax, option.value->span, "{} requires a Boolean value",
                 option.name.text);
}

void set_option(BoundExplain& explain, const ast::Option& option) {
  static const std::string kOptions[] = {"analyze", "verbose", "format"};
  const std::string name = fold_case(option.name.text);
  if (name == "analyze" || name == "analyse") {
    explain.analyze = flag_of(option);
  } else if (name == "verbose") {
    explain.verbose = flag_of(option);
  } else if (name == "format") {
    const ast::Name& format = option.value ? *option.value : option.name;
    explain.json = same_name(format.text, "json");
    if (explain.json || same_name(format.text, "text")) return;
    throw SqlError(ErrorCode::kInvalidArgument, format.span,
                   "EXPLAIN's FORMAT must be TEXT or JSON");
  } else {
    throw SqlError(ErrorCode::kSyntax, option.name.span, "unrecognized EXPLAIN option \"{}\"", name)
        .with_suggestion(closest_name(name, kOptions));
  }
}

/// The columns that an INSERT names, or else all. Each one's id is its place in the table.
std::vector<Column> insert_targets(const Schema& schema, const ast::Names& names) {
  std::vector<Column> all, named;
  for (const Field& field : schema)
    all.push_back({static_cast<ColumnId>(all.size()), field.type, field.name});
  for (const ast::Name& name : names) {
    const std::optional<size_t> place = find_by_name(all, name);
    if (!place) throw unknown_column(all, name);
    if (std::ranges::count(named, *place, &Column::id) > 0) duplicate_column(name.text, name.span);
    named.push_back(all[*place]);
  }
  return names.empty() ? all : named;
}

/// The rows of an INSERT. Unless it names its targets, it may leave out the last ones.
BoundQuery bind_inserted(Context& context, const ast::Insert& insert,
                         std::span<const Column> targets) {
  if (!insert.query) return {single_row()};
  const ast::Query& query = *insert.query;
  const auto width_for = [&](size_t values) {
    return insert.columns.empty() ? std::min(values, targets.size()) : targets.size();
  };
  const auto* values = std::get_if<ast::Values>(&query.body);
  if (values && !query.with && query.order_by.empty() && !query.limit) {
    const size_t width = width_for(values->rows[0]->as<ast::Row>()->fields.size());
    return all_columns_of(bind_values(context, nullptr, *values, targets.first(width)), query.span);
  }
  BoundQuery rows = bind_query(context, nullptr, query);
  check_insert_width(rows.outputs.size(), width_for(rows.outputs.size()), query.span);
  return rows;
}

/// Visits an ast::Statement's node.
struct StatementBinder {
  Context& context;
  Span span;

  BoundStatement operator()(const ast::Subquery& select) const {
    return BoundSelect{finish_query(context, bind_query(context, nullptr, *select.query).plan)};
  }

  BoundStatement operator()(const ast::Explain& explain) const {
    BoundExplain bound;
    for (const ast::Option& option : explain.options) set_option(bound, option);
    const auto* select = std::get_if<ast::Subquery>(&explain.statement->node);
    if (!select) unsupported(explain.statement->span, "EXPLAIN of anything but a query");
    bound.query = std::get<BoundSelect>((*this)(*select)).query;
    return bound;
  }

  BoundStatement operator()(const ast::CreateTable& create) const {
    const ast::Name& name = created_name(create.creation);
    BoundCreateTable bound{.name = name.text,
                           .or_replace = create.creation.or_replace,
                           .if_not_exists = create.creation.if_not_exists,
                           .span = name.span};
    std::vector<Column> columns;
    if (create.query) {
      bound.query = finish_query(context, bind_query(context, nullptr, *create.query).plan);
      ast::Alias alias{name};
      for (const auto& column : create.elements.columns) alias.columns.push_back(column.name);
      columns = renamed(bound.query->root->columns(), alias);
      bound.constraints.resize(columns.size());
    } else {
      for (const ast::ColumnDefinition& column : create.elements.columns) {
        const DeclaredType declared = bind_type(*column.type);
        columns.push_back({0, declared.type, column.name.text});
        bound.constraints.push_back({forbids_null(column.constraints), declared.max_length});
      }
      forbids_null(create.elements.constraints);
    }
    bound.schema = schema_of(columns, name.span);
    return bound;
  }

  BoundStatement operator()(const ast::CreateView& create) const {
    const ast::Name& name = created_name(create.creation);
    const PlanPtr plan = bind_view(context, name, *create.query);
    schema_of(renamed(plan->columns(), {name, create.columns}), name.span);
    CatalogEntry view{.kind = CatalogEntry::Kind::kView, .name = name.text, .view_sql = create.sql};
    for (const ast::Name& column : create.columns) view.view_columns.push_back(column.text);
    return BoundCreateView{std::move(view), create.creation.or_replace,
                           create.creation.if_not_exists, name.span};
  }

  BoundStatement operator()(const ast::Insert& insert) const {
    if (!insert.returning.empty()) unsupported(insert.returning[0].expr->span, "RETURNING");
    if (insert.by_name || insert.on_conflict) unsupported(span, "this INSERT");
    const ast::Name& name = unqualified(std::get<ast::TableName>(insert.table->node).path);
    const CatalogEntry& table = find_entry(context, name);
    if (table.kind != CatalogEntry::Kind::kTable) {
      throw SqlError(ErrorCode::kWrongObjectType, name.span,
                     "cannot insert into \"{}\", which is not a table", table.name);
    }
    const Schema& schema = table.source->schema();
    const std::vector<Column> targets = insert_targets(schema, insert.columns);
    const BoundQuery rows = bind_inserted(context, insert, targets);
    std::vector<NamedExpr> exprs;
    for (const Field& field : schema)
      exprs.push_back(context.define(make_constant(Value::null(field.type)), field.name));
    for (size_t i = 0; i < rows.outputs.size(); ++i) {
      exprs[targets[i].id].expr = assigned_to(targets[i], rows.outputs[i]);
    }
    const PlanPtr plan = context.checked(make_plan<Project>(rows.plan, std::move(exprs)), span);
    return BoundInsert{table.name, finish_query(context, plan), name.span};
  }

  BoundStatement operator()(const auto&) const { unsupported(span, "this statement"); }
  BoundStatement operator()(const ast::Update&) const { unsupported(span, "UPDATE"); }
  BoundStatement operator()(const ast::Delete&) const { unsupported(span, "DELETE"); }

  BoundStatement operator()(const ast::Drop& drop) const {
    if (drop.dependents == ast::Drop::Dependents::kCascade) unsupported(span, "DROP with CASCADE");
    if (drop.object == ast::Drop::Object::kIndex) unsupported(span, "DROP INDEX");
    BoundDrop bound{.view = drop.object == ast::Drop::Object::kView, .if_exists = drop.if_exists};
    for (const ast::Names& path : drop.paths) bound.names.push_back(unqualified(path).text);
    bound.span = {drop.paths[0][0].span.begin, drop.paths.back().back().span.end};
    return bound;
  }

  BoundStatement operator()(const ast::Set& set) const {
    return BoundSet{set.name.text, set.value ? std::optional(set.value->text) : std::nullopt,
                    set.name.span};
  }

  BoundStatement operator()(const ast::Show& show) const {
    const std::string name = fold_case(show.name.text);
    if (name == "tables" || name == "all") unsupported(span, "SHOW " + show.name.text);
    return BoundShow{show.name.text, show.name.span};
  }
};

}  // namespace
}  // namespace binding

std::vector<ParsedStatement> parse(std::string_view sql) {
  const auto builder = std::make_shared<syntax::TreeBuilder>(sql);
  std::vector<ParsedStatement> statements;
  for (const auto [tree, parameter_count] : builder->parse()) {
    statements.push_back({{builder, tree}, tree->span, parameter_count});
  }
  return statements;
}

BoundStatement bind(const ParsedStatement& statement, const Catalog& catalog,
                    const Settings& settings, std::span<const Value> parameters) {
  // A view keeps only its text, so it can have no parameters.
  const bool is_view = std::holds_alternative<ast::CreateView>(statement.tree->node);
  binding::Context context(catalog, settings, is_view ? std::span<const Value>() : parameters);
  return std::visit(binding::StatementBinder{context, statement.span}, statement.tree->node);
}

}  // namespace swathe
