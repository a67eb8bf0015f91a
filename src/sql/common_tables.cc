// WITH. A common table is bound once, where it is defined.
//
// One that reads no outer column is read through SharedScans, and when the statement is complete
// those with a single reader are put in its place. Any other is copied for each use.
#include "base/names.h"
#include "sql/clauses.h"

namespace swathe::binding {
namespace {

CommonTable bind_common_table(Context& context, const Scope* outer, const ast::CommonTable& table) {
  const PlanPtr plan = bind_query(context, outer, *table.query).plan;
  CommonTable bound{table.alias.name.text, plan, renamed(plan->columns(), table.alias)};
  const bool must_run_once =
      table.materialization == ast::Materialization::kAlways || is_volatile(*plan);
  const bool wants_copies = table.materialization == ast::Materialization::kNever && !must_run_once;
  if (!wants_copies && (!outer || outer_columns(*plan).empty())) {
    bound.shared = context.shared.size();
    context.shared.push_back({plan, must_run_once});
  }
  return bound;
}

void check_names_differ(const ast::With& with) {
  std::unordered_set<std::string> names;
  for (const ast::CommonTable& table : with.tables) {
    const ast::Name& name = table.alias.name;
    if (names.insert(fold_case(name.text)).second) continue;
    throw SqlError(ErrorCode::kDuplicateAlias, name.span,
                   "WITH query name \"{}\" specified more than once", name.text);
  }
}

PlanPtr scan_shared(Context& context, const CommonTable& table) {
  SharedScan scan{*table.shared};
  for (const Column& column : table.columns) {
    scan.columns.push_back(context.new_column(column.type, column.name));
    scan.from.push_back(column.id);
  }
  return make_plan<SharedScan>(std::move(scan));
}

/// How many SharedScans of each plan the query reaches.
std::vector<size_t> count_readers(const std::vector<SharedPlan>& shared, const Plan& root) {
  std::vector<size_t> readers(shared.size());
  const auto count = [&](const Plan& node) {
    if (const auto* scan = node.as<SharedScan>()) ++readers[scan->index];
    return false;
  };
  any_node(root, count);
  for (size_t i = shared.size(); i-- > 0;) {
    if (readers[i] > 0) any_node(*shared[i].plan, count);
  }
  return readers;
}

PlanPtr in_place_of(const SharedScan& scan, const PlanPtr& plan) {
  std::vector<NamedExpr> exprs = pass_through(plan->columns());
  for (size_t i = 0; i < exprs.size(); ++i) exprs[i].column = scan.columns[i];
  return make_plan<Project>(plan, std::move(exprs));
}

}  // namespace

void bind_with(Context& context, const Scope* outer, const ast::With& with) {
  check_names_differ(with);
  if (with.recursive) {
    for (const ast::CommonTable& table : with.tables) {
      context.common_tables.push_back({table.alias.name.text});
    }
  }
  for (const ast::CommonTable& table : with.tables) {
    CommonTable bound = bind_common_table(context, outer, table);
    context.common_tables.push_back(std::move(bound));
  }
}

std::optional<BoundTable> read_common_table(Context& context, const ast::Name& name) {
  auto& tables = context.common_tables;
  const auto table = std::find_if(
      tables.rbegin(), tables.rend(),
      [&](const CommonTable& candidate) { return same_name(candidate.name, name.text); });
  if (table == tables.rend()) return std::nullopt;
  if (!table->plan) unsupported(name.span, "a recursive common table");
  PlanPtr plan = table->shared ? scan_shared(context, *table)
                 : table->used ? context.copy(table->plan, name.span)
                               : table->plan;
  table->used = true;
  std::vector<Column> columns = plan->columns();
  for (size_t i = 0; i < columns.size(); ++i) columns[i].name = table->columns[i].name;
  return BoundTable{std::move(plan), Namespace({name, std::move(columns)})};
}

Query finish_query(Context& context, const PlanPtr& root) {
  Query query{.root = root, .next_column_id = context.next_column_id()};
  if (context.shared.empty()) return query;

  const std::vector<size_t> readers = count_readers(context.shared, *root);
  std::vector<PlanPtr> inlined(readers.size());
  std::vector<uint32_t> new_index(readers.size());
  const auto resolve = [&](const PlanPtr& node) -> PlanPtr {
    const auto* scan = node->as<SharedScan>();
    if (!scan) return nullptr;
    if (inlined[scan->index]) return in_place_of(*scan, inlined[scan->index]);
    return make_plan<SharedScan>(new_index[scan->index], scan->columns, scan->from);
  };
  for (size_t i = 0; i < readers.size(); ++i) {
    if (readers[i] == 0) continue;
    PlanPtr plan = transform_plan(context.shared[i].plan, resolve);
    if (readers[i] == 1 && !context.shared[i].must_run_once) {
      inlined[i] = std::move(plan);
    } else {
      new_index[i] = query.shared.size();
      query.shared.push_back(std::move(plan));
    }
  }
  query.root = transform_plan(root, resolve);
  return query;
}

}  // namespace swathe::binding
