#include "exec/window/whole_partitions.h"

#include "exec/aggregate/aggregate.h"
#include "exec/collect.h"
#include "exec/expression_steps.h"
#include "exec/join/join.h"

namespace swathe::window {
namespace {

/// Far from both the binder's ids and those that a join makes up.
constexpr ColumnId kFirstKeyId = ColumnId{1} << 31;

/// Without an order, all rows are peers.
bool reaches(const FrameBound& bound, FrameBound::Kind direction, WindowFrame::Unit unit) {
  if (bound.kind == FrameBound::Kind::kCurrentRow) return unit != WindowFrame::Unit::kRows;
  return bound.kind == direction && bound.offset.is_null();
}

ExprPtr column_of(const Pipeline& rows, ColumnId id) {
  return make_column(rows.columns[rows.position_of(id)]);
}

Aggregate grouping_for(const Window& window, const Pipeline& rows) {
  Aggregate aggregate;
  for (const ColumnId id : window.partition) {
    const ExprPtr key = column_of(rows, id);
    aggregate.keys.push_back({{ColumnId(kFirstKeyId + aggregate.keys.size()), key->type}, key});
  }
  for (const WindowCall& call : window.calls) {
    AggregateCall& total = aggregate.calls.emplace_back(
        AggregateCall{call.column, call.aggregate, {}, call.distinct, nullptr, call.span});
    for (const ColumnId id : call.args) total.args.push_back(column_of(rows, id));
    if (call.filter) total.filter = column_of(rows, *call.filter);
  }
  return aggregate;
}

Pipeline with_one_total(Pipeline rows, const Pipeline& totals, const RunContext& context) {
  std::vector<Column> columns = rows.columns;
  columns.insert(columns.end(), totals.columns.begin(), totals.columns.end());
  const auto append = [total = collect(totals, context).at(0)](Batch batch) {
    for (const Vector& value : total.columns) batch.columns.push_back(value.repeat(0, batch.size));
    return batch;
  };
  rows.add_step(make_map_step(append), std::move(columns));
  return rows;
}

}  // namespace

bool has_only_whole_partitions(const Window& window) {
  return window.order.empty() && std::ranges::all_of(window.calls, [](const WindowCall& call) {
           const WindowFrame& frame = call.frame;
           return call.function == WindowFunction::kAggregate &&
                  frame.exclusion == WindowFrame::Exclusion::kNone &&
                  reaches(frame.start, FrameBound::Kind::kPreceding, frame.unit) &&
                  reaches(frame.end, FrameBound::Kind::kFollowing, frame.unit);
         });
}

Pipeline join_partition_totals(const Pipeline& rows, const Window& window,
                               std::vector<Column> output, const RunContext& context) {
  const Aggregate aggregate = grouping_for(window, rows);
  const Pipeline totals = run_aggregate(rows, aggregate, context);
  if (aggregate.keys.empty()) return with_one_total(rows, totals, context);
  // The join asks its inputs only for their columns.
  const PlanPtr left = make_plan<Values>(rows.columns), right = make_plan<Values>(totals.columns);
  Join join{JoinKind::kLeft, left, right};
  for (const NamedExpr& key : aggregate.keys) {
    join.keys.push_back({key.expr, make_column(key.column), true});
  }
  const auto open_input = [&](const PlanPtr& input, const ColumnSet&, const SidewaysFilters&) {
    return input == left ? rows : totals;
  };
  return open_join(std::move(join), std::move(output), {}, open_input, context);
}

}  // namespace swathe::window
