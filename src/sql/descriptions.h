// Tables that describe other things: DESCRIBE, SUMMARIZE, SHOW and information_schema.
#pragma once

#include "sql/clauses.h"

namespace swathe::binding {

// descriptions.cc
/// DESCRIBE: a row for each of the query's columns.
PlanPtr bind_columns(Context& context, const ast::Query& query);
/// SUMMARIZE: a row of statistics for each of them.
PlanPtr bind_summary(Context& context, const ast::Query& query);
/// Null unless `function` is what the parser makes of DESCRIBE or SUMMARIZE in FROM.
PlanPtr bind_description(Context& context, const ast::TableFunction& function);
PlanPtr bind_show(Context& context, const ast::Name& name);

/// A plan of these rows. A NULL may have any type.
PlanPtr literal_rows(Context& context, const Schema& schema,
                     const std::vector<std::vector<Value>>& rows);
/// NULL for an empty one.
Value text_or_null(std::string text);

// information_schema.cc
/// Null unless the path is in information_schema.
PlanPtr read_system_table(Context& context, const ast::Names& path);
/// None for a view that can no longer be read.
std::optional<std::vector<Column>> columns_of_entry(const Context& asking, const Catalog& catalog,
                                                    const std::string& name);

}  // namespace swathe::binding
