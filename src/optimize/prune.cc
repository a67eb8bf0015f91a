// Removes the columns that nothing reads, and the operators that only made such columns.
//
// Column ids are unique and every reader is visited before what it reads. So one growing set of
// needed ids serves the whole query, outer references and shared plans included.
#include "optimize/dependencies.h"
#include "optimize/passes.h"
#include "optimize/predicates.h"

namespace swathe {
namespace {

template <class T>
void keep_positions(std::vector<T>& items, const std::vector<size_t>& positions) {
  std::vector<T> kept;
  kept.reserve(positions.size());
  for (const size_t position : positions) kept.push_back(std::move(items[position]));
  items = std::move(kept);
}

class Pruner {
 public:
  /// For a plan whose columns count by position.
  PlanPtr prune_to(const PlanPtr& plan, const std::vector<Column>& columns) {
    for (const Column& column : columns) needed_.insert(column.id);
    const PlanPtr pruned = prune(plan);
    const auto same = [](const Column& a, const Column& b) {
      return a.id == b.id && a.name == b.name;
    };
    if (std::ranges::equal(pruned->columns(), columns, same)) return pruned;
    const auto* project = pruned->as<Project>();
    if (!project) return project_to(pruned, columns);
    return project_to(project->input, columns, definitions_of(project->exprs));
  }

  /// The result has the needed columns, and perhaps others.
  PlanPtr prune(const PlanPtr& plan) {
    return std::visit([&](const auto& node) { return prune(plan, node); }, plan->node());
  }

 private:
  bool is_needed(const Column& column) const { return needed_.contains(column.id); }

  std::vector<size_t> needed_positions(const std::vector<Column>& columns) const {
    std::vector<size_t> positions;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (is_needed(columns[i])) positions.push_back(i);
    }
    return positions;
  }

  template <class Output>
  void drop_unneeded(std::vector<Output>& outputs) const {
    std::erase_if(outputs, [&](const Output& output) { return !is_needed(output.column); });
  }

  void need_reads(const Plan& plan) { needed_.merge(columns_read_by(plan)); }

  PlanPtr prune_inputs(const PlanPtr& plan) {
    need_reads(*plan);
    return map_inputs(plan, [&](const PlanPtr& input) { return prune(input); });
  }

  /// For the nodes that have nothing of their own to lose.
  template <class Node>
  PlanPtr prune(const PlanPtr& plan, const Node& /*node*/) {
    return prune_inputs(plan);
  }

  PlanPtr prune(const PlanPtr& plan, const Recursion& /*recursion*/) {
    return map_inputs(plan,
                      [&](const PlanPtr& input) { return prune_to(input, input->columns()); });
  }

  PlanPtr prune(const PlanPtr& plan, const Scan& original) {
    const std::vector<size_t> positions = needed_positions(original.columns);
    if (positions.size() == original.columns.size()) return plan;
    Scan scan = original;
    keep_positions(scan.columns, positions);
    keep_positions(scan.source_columns, positions);
    return make_plan<Scan>(std::move(scan));
  }

  PlanPtr prune(const PlanPtr& /*plan*/, SharedScan scan) {
    const std::vector<size_t> positions = needed_positions(scan.columns);
    keep_positions(scan.columns, positions);
    keep_positions(scan.from, positions);
    needed_.insert(scan.from.begin(), scan.from.end());
    return make_plan<SharedScan>(std::move(scan));
  }

  PlanPtr prune(const PlanPtr& plan, const Values& original) {
    const std::vector<size_t> positions = needed_positions(original.columns);
    if (positions.size() == original.columns.size()) return prune_inputs(plan);
    Values values = original;
    keep_positions(values.columns, positions);
    for (std::vector<ExprPtr>& row : values.rows) keep_positions(row, positions);
    return prune_inputs(make_plan<Values>(std::move(values)));
  }

  PlanPtr prune(const PlanPtr& /*plan*/, UnionAll all) {
    const std::vector<size_t> positions = needed_positions(all.columns);
    keep_positions(all.columns, positions);
    for (PlanPtr& input : all.inputs) {
      std::vector<Column> columns = input->columns();
      keep_positions(columns, positions);
      input = prune_to(input, columns);
    }
    return make_plan<UnionAll>(std::move(all));
  }

  PlanPtr prune(const PlanPtr& /*plan*/, Project project) {
    drop_unneeded(project.exprs);
    for (const NamedExpr& named : project.exprs) add_columns_read(*named.expr, needed_);
    project.input = prune(project.input);
    const bool computes_nothing = std::ranges::all_of(project.exprs, [&](const NamedExpr& named) {
      return passes_through(named) && find_column(*project.input, named.column.id);
    });
    return computes_nothing ? project.input : make_plan<Project>(std::move(project));
  }

  PlanPtr prune(const PlanPtr& /*plan*/, Aggregate aggregate) {
    drop_unneeded(aggregate.calls);
    if (aggregate.keys.empty() && aggregate.calls.empty()) return make_one_row();
    return prune_inputs(make_plan<Aggregate>(std::move(aggregate)));
  }

  PlanPtr prune(const PlanPtr& /*plan*/, GroupingSets sets) {
    drop_unneeded(sets.calls);
    return prune_inputs(make_plan<GroupingSets>(std::move(sets)));
  }

  PlanPtr prune(const PlanPtr& /*plan*/, Window window) {
    drop_unneeded(window.calls);
    if (window.calls.empty()) return prune(window.input);
    return prune_inputs(make_plan<Window>(std::move(window)));
  }

  PlanPtr prune(const PlanPtr& /*plan*/, Unnest unnest) {
    if (unnest.position && !is_needed(*unnest.position)) unnest.position.reset();
    return prune_inputs(make_plan<Unnest>(std::move(unnest)));
  }

  PlanPtr prune(const PlanPtr& plan, const AsOfJoin& join) {
    const bool adds_nothing = join.outer && needed_positions(join.right->columns()).empty();
    return adds_nothing ? prune(join.left) : prune_inputs(plan);
  }

  PlanPtr prune(const PlanPtr& plan, const Join& join) {
    const bool adds_nothing =
        (join.kind == JoinKind::kMark && !is_needed(join.mark)) ||
        (join.kind == JoinKind::kLeft && needed_positions(join.right->columns()).empty() &&
         has_at_most_one_match(join));
    return adds_nothing ? prune(join.left) : prune_inputs(plan);
  }

  PlanPtr prune(const PlanPtr& plan, const Apply& apply) {
    const bool is_lateral =
        apply.kind == ApplyKind::kLateral || apply.kind == ApplyKind::kLeftLateral;
    if (!is_lateral && !is_needed(apply.result)) return prune(apply.input);
    need_reads(*plan);
    const PlanPtr subquery = apply.kind == ApplyKind::kScalar
                                 ? prune_to(apply.subquery, apply.subquery->columns())
                                 : prune(apply.subquery);
    return with_inputs(plan, {prune(apply.input), subquery});
  }

  ColumnSet needed_;
};

}  // namespace

void prune_columns(Context& context) {
  Query& query = context.query;
  Pruner pruner;
  const std::vector<PlanPtr*> order = plans_in_dependency_order(query);
  for (auto slot = order.rbegin(); slot != order.rend(); ++slot) {
    PlanPtr& plan = **slot;
    const bool is_shared = index_in(query.shared, plan).has_value();
    plan = is_shared ? pruner.prune(plan) : pruner.prune_to(plan, plan->columns());
  }
}

}  // namespace swathe
