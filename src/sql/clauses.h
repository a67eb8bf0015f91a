// The binders of queries and of their clauses, which call each other.
//
// Each takes the scope of the enclosing query, or null, and returns a plan whose bottom-up order is
// the written order.
#pragma once

#include "sql/scope.h"
#include "sql/steps.h"

namespace swathe::binding {

struct BoundQuery {
  PlanPtr plan;
  /// Reads each column of the plan. For a column that is a NULL or quoted literal, it is that
  /// literal instead, so that UNION and INSERT can still choose its type.
  std::vector<ExprPtr> outputs;
};

/// A table, or a join of several.
struct BoundTable {
  PlanPtr plan;
  Namespace names;
};

// query.cc
BoundQuery bind_query(Context& context, const Scope* outer, const ast::Query& query);
BoundQuery all_columns_of(PlanPtr plan, Span span);

// values.cc
/// With `targets`, the rows are those of an INSERT into these columns.
PlanPtr bind_values(Context& context, const Scope* outer, const ast::Values& values,
                    std::span<const Column> targets = {});
/// `value` as INSERT stores it in `target`.
ExprPtr assigned_to(const Column& target, const ExprPtr& value);
void check_insert_width(size_t values, size_t targets, Span span);

// select.cc
/// Includes the query's ORDER BY and LIMIT, which may read more than the select list.
BoundQuery bind_select(Context& context, const Scope* outer, const ast::Select& select,
                       const ast::Query& query);

// set_operations.cc
PlanPtr bind_set_operation(Context& context, const Scope* outer, const ast::SetOperation& operation,
                           Span span);

// from.cc
BoundTable bind_from(Context& context, const Scope* outer, const ast::Tables& tables);
/// `lateral` adds to `outer` the tables that come before this one.
BoundTable bind_table(Context& context, const Scope* outer, const Scope* lateral,
                      const ast::Table& table);
/// Throws if there is none of that name.
const CatalogEntry& find_entry(const Context& context, const ast::Name& name);
/// Binds the query of the view `name`, which sees nothing of the statement that uses it.
PlanPtr bind_view(Context& context, const ast::Name& name, const ast::Query& query);
PlanPtr make_scan(Context& context, std::string name, SourcePtr source);

// joins.cc
/// Binds the right side, and joins it to the left one, which is bound already.
BoundTable join_to(Context& context, const Scope* outer, const Scope* lateral, BoundTable left,
                   const ast::Join& join, Span span);

// table_functions.cc
PlanPtr bind_file(Context& context, const std::string& pattern, Span span);
PlanPtr bind_table_function(Context& context, const Scope* lateral,
                            const ast::TableFunction& function, Span span);

// common_tables.cc
/// Adds the tables to Context::common_tables.
void bind_with(Context& context, const Scope* outer, const ast::With& with);
/// A new reader of the innermost such table, with columns under their visible names.
std::optional<BoundTable> read_common_table(Context& context, const ast::Name& name);
/// Completes a statement's query. A common table with one reader takes that reader's place.
Query finish_query(Context& context, const PlanPtr& root);

}  // namespace swathe::binding
