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
/// The rows of `plan` as constants, for `what` cannot wait until the statement runs.
std::vector<std::vector<ExprPtr>> run_now(Context& context, const PlanPtr& plan,
                                          std::string_view what, Span span);
/// Adds the query's ORDER BY and LIMIT to a body that is no SELECT.
BoundQuery sort_and_limit(Context& context, const Scope* outer, BoundQuery body,
                          const ast::Query& query);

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
/// Combines the first operands of `operation`, which are bound already.
PlanPtr combine_operands(Context& context, const ast::SetOperation& operation,
                         std::span<const BoundQuery> operands, Span span);
/// Throws unless the operand at `place` has `width` columns.
void check_operand_width(const ast::SetOperation& operation, size_t place,
                         const BoundQuery& operand, size_t width);
/// The operand's rows, in the types of `columns`.
PlanPtr convert_operand(Context& context, const BoundQuery& operand,
                        std::span<const Column> columns);

// limits.cc
/// Sorts `input`, and keeps the rows that `limit` asks for. The result may have further columns.
PlanPtr sort_and_limit(Context& context, const Scope& scope, PlanPtr input,
                       std::vector<SortKey> order, const ast::Limit* limit);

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

// lateral.cc
/// A lateral join with a right side that only unnests lists, as operators on top of the left side.
/// Null if the right side is anything else.
PlanPtr unnest_beside(Context& context, JoinKind kind, const PlanPtr& left, const PlanPtr& right,
                      const Conditions& conditions);

// as_of.cc
PlanPtr make_as_of_join(Context& context, JoinKind kind, const PlanPtr& left, const PlanPtr& right,
                        const Conditions& conditions, Span span);

// table_functions.cc
PlanPtr bind_file(Context& context, const std::string& pattern, Span span);
/// The caller applies `alias`, which may be null. It can also decide what the columns are called.
BoundTable bind_table_function(Context& context, const Scope* lateral,
                               const ast::TableFunction& function, const ast::Alias* alias,
                               Span span);

// sampling.cc
PlanPtr bind_sample(Context& context, const Scope* outer, PlanPtr input,
                    const ast::Sampling& sampling);

// pivot.cc and unpivot.cc. Their columns have the names that the query sees.
PlanPtr bind_pivot(Context& context, const Scope* outer, const BoundTable& input,
                   const ast::Pivot& pivot, Span span);
PlanPtr bind_unpivot(Context& context, const Scope* outer, const BoundTable& input,
                     const ast::Unpivot& unpivot, Span span);

// recursion.cc
/// Binds the query of a table of WITH RECURSIVE, which may or may not read that table.
PlanPtr bind_recursive(Context& context, const Scope* outer, const ast::CommonTable& table);
/// The reader of a table whose query is being bound. Throws if it cannot be read here.
PlanPtr read_working_table(Context& context, OpenRecursion& recursion, const ast::Name& name);
/// Whether `plan` holds such a reader, or a copy of one.
bool reads_working_table(const Context& context, const Plan& plan);
/// Throws if `plan` holds such a reader. It is to become part of `place`.
void reject_recursion_in(const Context& context, const Plan& plan, std::string_view place);
/// Throws if such a reader is one of these tables, which are to be aggregated.
void reject_recursive_aggregate(const Context& context, const Namespace& tables);

// common_tables.cc
/// Adds the tables to Context::common_tables.
void bind_with(Context& context, const Scope* outer, const ast::With& with);
/// A new reader of the innermost such table, with columns under their visible names.
std::optional<BoundTable> read_common_table(Context& context, const ast::Name& name);
/// Completes a statement's query. A common table with one reader takes that reader's place.
Query finish_query(Context& context, const PlanPtr& root);

}  // namespace swathe::binding
