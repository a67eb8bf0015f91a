// A table's columns, defaults and constraints: adds them to its entry, and binds those that it has.
#pragma once

#include "sql/clauses.h"
#include "sql/syntax/tree_builder.h"

namespace swathe::binding {

/// Throws unless there is a stored table of that name.
const CatalogEntry& find_table(const Context& context, const ast::Names& path);

/// Each column's id is its place in the schema.
std::vector<Column> columns_by_place(const Schema& schema);
/// Throws if there is no such column.
size_t place_of(const Schema& schema, const ast::Name& name);
/// The same for several, none of which may repeat.
std::vector<size_t> places_of(const Schema& schema, const ast::Names& names);
[[noreturn]] void duplicate_column(std::string_view name, Span span);

/// Returns the type, and puts what its modifiers ask of values into `constraints`.
Type bind_column_type(const ast::TypeName& name, ColumnConstraints& constraints);
/// Adds the constraints of a column's definition or, without `column`, some of the whole table.
void add_constraints(Context& context, CatalogEntry& table, const ast::Constraints& constraints,
                     std::optional<size_t> column);
/// `constraint` may have no expression, for no default.
void set_default(Context& context, CatalogEntry& table, size_t column,
                 const ast::Constraint& constraint);
/// Names the index after its table and columns, unless `name` is given.
void add_index(const Context& context, CatalogEntry& table, Index index, const ast::Name* name);
/// Tells the table's source which columns are keys. Call it after a change to the indexes.
void mark_keys(CatalogEntry& table);
/// The same table without rows.
CatalogEntry emptied(CatalogEntry table);

/// An expression that the catalog keeps as text. All of its nodes lie at `span`.
class StoredExpr {
 public:
  StoredExpr(const std::string& sql, Span span);
  const ast::Expr& expr() const { return *expr_; }

 private:
  std::string text_;
  syntax::TreeBuilder tree_;
  const ast::Expr* expr_;
};

/// The column's default, or NULL, in the column's type.
ExprPtr bind_default(Context& context, const CatalogEntry& table, size_t column, Span span);
/// TRUE if `row`, which has each of the table's columns, breaks the constraint.
ExprPtr bind_violation(Context& context, const CheckConstraint& check, std::span<const Column> row,
                       Span span);

}  // namespace swathe::binding
