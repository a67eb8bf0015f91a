// Turns a plan into pipelines, from the root down. Opening an operator runs whatever it must wait
// for, such as a join's build side, so each later choice can rest on what was really seen.
#include "exec/execute.h"

#include <map>
#include <utility>

#include "exec/accelerator.h"
#include "exec/aggregate/aggregate.h"
#include "exec/collect.h"
#include "exec/expression_steps.h"
#include "exec/join/join.h"
#include "exec/recursion.h"
#include "exec/scan/scan.h"
#include "exec/sort/keys_first.h"
#include "exec/sort/sort.h"
#include "exec/sort/top.h"
#include "exec/spill/store.h"
#include "exec/unnest.h"
#include "exec/window/window.h"
#include "expr/analysis.h"
#include "plan/depth.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// What an operator's consumer wants of it.
struct Demand {
  ColumnSet columns;
  SidewaysFilters sideways;
  ColumnCutoff cutoff;
};

Demand everything_of(const Plan& plan) { return {column_set(plan)}; }

/// The columns demanded, and those that the operator reads itself.
Demand with_reads(const Demand& demand, const Plan& plan) {
  ColumnSet columns = columns_read_by(plan);
  columns.insert(demand.columns.begin(), demand.columns.end());
  return {std::move(columns)};
}

std::vector<Column> demanded(const std::vector<Column>& columns, const Demand& demand) {
  std::vector<Column> kept;
  std::ranges::copy_if(columns, std::back_inserter(kept),
                       [&](const Column& column) { return demand.columns.contains(column.id); });
  return kept;
}

ColumnFacts facts_of(const Scan& scan) {
  return [&scan](ColumnId id) {
    const ColumnStatistics statistics = scan.source->statistics(source_column_of(scan, id));
    return statistics.certain ? ValueFacts{statistics.range, statistics.nullable} : ValueFacts{};
  };
}

bool has_limit(const Query& query) {
  const auto limits = [](const PlanPtr& plan) { return any_node(*plan, &Plan::as<Limit>); };
  return limits(query.root) || std::ranges::any_of(query.shared, limits) ||
         std::ranges::any_of(query.init_plans, limits);
}

/// For errors. Empty for an operator that holds nothing.
std::string_view operation_of(const Plan& plan) {
  if (plan.as<Join>() || plan.as<AsOfJoin>()) return "join";
  if (plan.as<Aggregate>() || plan.as<GroupingSets>()) return "aggregation";
  if (plan.as<Sort>() || plan.as<GroupLimit>()) return "sort";
  if (plan.as<Window>()) return "window";
  if (plan.as<Recursion>()) return "recursive query";
  if (plan.as<SharedScan>()) return "shared subquery";
  if (plan.as<Limit>()) return "limit";
  return plan.as<Scan>() ? "scan" : "";
}

/// Puts a variable's value back at the end of a scope.
template <class T>
struct Restore {
  T& variable;
  T value;

  ~Restore() { variable = value; }
};

using WorkingTables = std::map<uint32_t, std::shared_ptr<const Producer>>;

class DiscardingSink final : public Sink {
  struct DiscardingLane final : Lane {
    void consume(Batch /*batch*/) override {}
    void finish() override {}
  };

  std::unique_ptr<Lane> make_lane() override { return std::make_unique<DiscardingLane>(); }
};

/// Lives as long as any recursion that it has opened, which opens its step later.
class Executor : public std::enable_shared_from_this<Executor> {
 public:
  Executor(Query query, RunContext context, QueryProfile* profile = nullptr)
      : query_(std::move(query)),
        context_(std::move(context)),
        profile_(profile),
        shared_(query_.shared.size()),
        init_values_(query_.init_plans.size()) {
    if (context_.make_accelerator)
      accelerator_ = context_.make_accelerator(query_, context_, profile);
  }

  Pipeline open_exactly(const PlanPtr& plan) {
    Pipeline pipeline = open(plan, everything_of(*plan));
    select_columns(pipeline, plan->columns());
    return pipeline;
  }

  /// A LIMIT at the root, also under a choice of columns, needs no buffer of its own.
  std::unique_ptr<BatchStream> stream(const PlanPtr& plan) {
    if (std::optional<Pipeline> taken = offer(plan, everything_of(*plan))) {
      select_columns(*taken, plan->columns());
      return stream_pipeline(std::move(*taken), context_);
    }
    if (const auto* limit = plan->as<Limit>()) {
      return limit_stream(limit->count == 0 ? nullptr : stream(limit->input), limit->offset,
                          limit->count);
    }
    const auto* project = plan->as<Project>();
    const auto is_column = [](const NamedExpr& each) {
      return each.expr->kind == ExprKind::kColumn;
    };
    if (project && project->input->as<Limit>() && std::ranges::all_of(project->exprs, is_column)) {
      const Limit& limit = *project->input->as<Limit>();
      return stream(make_plan<Limit>(make_plan<Project>(limit.input, project->exprs), limit.offset,
                                     limit.count));
    }
    return stream_pipeline(open_exactly(plan), context_);
  }

 private:
  /// The pipeline has at least the columns demanded.
  Pipeline open(const PlanPtr& plan, const Demand& demand) {
    return with_ample_stack([&] {
      std::optional<Pipeline> taken = offer(plan, demand);
      return taken ? std::move(*taken) : open_on_cpu(plan, demand);
    });
  }

  std::optional<Pipeline> offer(const PlanPtr& plan, const Demand& demand) {
    if (!accelerator_) return std::nullopt;
    const Accelerator::Host host{[this](const PlanPtr& node) { return with_init_values(node); },
                                 [this](const PlanPtr& node, const ColumnSet& columns) {
                                   return open_on_cpu(node, {columns});
                                 }};
    std::optional<Pipeline> taken = accelerator_->offer(plan, demand.columns, host);
    if (taken && profile_) {
      for (Branch& branch : taken->branches) {
        branch.profiles.resize(branch.steps.size() + 1, &profile_->operators.at(plan.get()));
      }
    }
    return taken;
  }

  Pipeline open_on_cpu(const PlanPtr& plan, const Demand& demand) {
    context_.cancellation->check();
    const PlanPtr ready = with_init_values(plan);
    const Restore<std::string_view> restore{context_.operation,
                                            std::exchange(context_.operation, operation_of(*plan))};
    const auto open_node = [&](const auto& node) { return open(node, *ready, demand); };
    return blaming(context_.operation, [&] {
      return profiled(*plan, [&] { return std::visit(open_node, ready->node()); });
    });
  }

  /// Calls `open_operator` on behalf of `plan`, which then owns the stages that were added.
  Pipeline profiled(const Plan& plan, const std::function<Pipeline()>& open_operator) {
    if (!profile_) return open_operator();
    OperatorProfile* own = &profile_->operators.try_emplace(&plan, *profile_).first->second;
    const OperatorScope scope(own);
    const Restore<OperatorProfile*> restore{context_.profile, std::exchange(context_.profile, own)};
    Pipeline pipeline = open_operator();
    // A scan counts the rows that it looks at, before the conditions that are fused into it.
    if (!plan.as<Scan>()) add_counter(pipeline, *own);
    for (Branch& branch : pipeline.branches) branch.profiles.resize(branch.steps.size() + 1, own);
    return pipeline;
  }

  Pipeline open(const Scan& scan, const Plan& /*plan*/, const Demand& demand,
                ScanFilter filter = {}) {
    filter.cutoff = demand.cutoff;
    return open_scan(scan, std::move(filter), demand.sideways, demanded(scan.columns, demand),
                     context_);
  }

  Pipeline open(const Values& values, const Plan& /*plan*/, const Demand& /*demand*/) {
    Batch batch{static_cast<uint32_t>(values.rows.size())};
    for (const Column& column : values.columns) {
      std::vector<Value> cells;
      for (const auto& row : values.rows) {
        cells.push_back(evaluate_constant(*row[batch.columns.size()]));
      }
      batch.columns.push_back(Vector::from_values(column.type, cells));
    }
    return pipeline_over({std::move(batch)}, values.columns);
  }

  Pipeline open(const Filter& filter, const Plan& plan, const Demand& demand) {
    const auto* scan = filter.input->as<Scan>();
    std::vector<ExprPtr> fused, rest;
    Demand below = demand;
    for (const ExprPtr& conjunct : filter.conjuncts) {
      const bool fuses = scan && !can_fail(*conjunct, facts_of(*scan));
      (fuses ? fused : rest).push_back(conjunct);
      if (!fuses) add_columns_read(*conjunct, below.columns);
    }
    if (context_.profile && !fused.empty()) context_.profile->note("fused into the scan");
    const auto open_fused = [&] {
      return open(*scan, *filter.input, below, {std::move(fused), plan.estimated_rows()});
    };
    Pipeline pipeline = scan ? profiled(*filter.input, open_fused) : open(filter.input, below);
    if (!rest.empty()) add_filter(pipeline, rest, demanded(pipeline.columns, demand), context_);
    return pipeline;
  }

  Pipeline open(const Project& project, const Plan& /*plan*/, const Demand& demand) {
    std::vector<NamedExpr> exprs;
    Demand below{
        {}, pass_through(project.exprs, demand.sideways), demand.cutoff.below(project.exprs)};
    for (const NamedExpr& named : project.exprs) {
      if (!demand.columns.contains(named.column.id)) continue;
      exprs.push_back(named);
      add_columns_read(*named.expr, below.columns);
    }
    Pipeline pipeline = open(project.input, below);
    add_projection(pipeline, exprs, context_);
    return pipeline;
  }

  Pipeline open(const Join& join, const Plan& plan, const Demand& demand) {
    const bool repeats =
        !working_tables_.empty() && !any_node(*join.right, &Plan::as<WorkingTable>);
    return open_join(join, demanded(plan.columns(), demand), demand.sideways, opener(), context_,
                     repeats ? &kept_builds_[{join.left, join.right}] : nullptr);
  }

  Pipeline open(const AsOfJoin& join, const Plan& plan, const Demand& demand) {
    return open_as_of_join(join, demanded(plan.columns(), demand), opener(), context_);
  }

  InputOpener opener() {
    return [this](const PlanPtr& input, const ColumnSet& needed, const SidewaysFilters& sideways) {
      return open(input, {needed, sideways});
    };
  }

  Pipeline open(const Apply& /*apply*/, const Plan& /*plan*/, const Demand& /*demand*/) {
    SWATHE_UNREACHABLE();
  }

  Pipeline open(const Aggregate& aggregate, const Plan& plan, const Demand& demand) {
    Demand below{columns_read_by(plan), pass_through(aggregate.keys, demand.sideways)};
    for (SidewaysFilter& filter : below.sideways) filter.all_or_none = true;
    return run_aggregate(open(aggregate.input, below), aggregate, context_);
  }

  Pipeline open(const GroupingSets& sets, const Plan& plan, const Demand& /*demand*/) {
    return run_grouping_sets(open(sets.input, {columns_read_by(plan)}), sets, context_);
  }

  Pipeline open(const Window& window, const Plan& plan, const Demand& demand) {
    return run_window(open_only(window.input, with_reads(demand, plan)), window,
                      demanded(plan.columns(), demand), context_);
  }

  Pipeline open(const Unnest& unnest, const Plan& plan, const Demand& demand) {
    Pipeline pipeline = open(unnest.input, with_reads(demand, plan));
    add_unnest(pipeline, unnest, demanded(plan.columns(), demand), context_);
    return pipeline;
  }

  Pipeline open(const Recursion& recursion, const Plan& /*plan*/, const Demand& /*demand*/) {
    const auto open_step = [self = shared_from_this(), outer = working_tables_,
                            recursion](std::shared_ptr<const Producer> working_table) {
      WorkingTables& tables = self->working_tables_;
      const Restore<WorkingTables> restore{tables, std::exchange(tables, outer)};
      tables[recursion.id] = std::move(working_table);
      return self->open_exactly(recursion.step);
    };
    auto rounds = stream_recursion(recursion, open_exactly(recursion.start), open_step, context_);
    // A LIMIT may be all that ends the recursion. Otherwise all workers can take its rows.
    if (has_limit(query_)) {
      return {{{produce_lazily(std::move(rounds))}}, recursion.columns};
    }
    return pipeline_over(store(*rounds, context_), recursion.columns);
  }

  Pipeline open(const WorkingTable& table, const Plan& /*plan*/, const Demand& /*demand*/) {
    return {{{working_tables_.at(table.id)}}, table.columns};
  }

  Pipeline open(const Sort& sort, const Plan& plan, const Demand& demand) {
    Demand below = with_reads(demand, plan);
    if (!sort.top) below.sideways = demand.sideways;
    const std::shared_ptr<Cutoff> cutoff = Cutoff::of(sort);
    if (cutoff) below.cutoff = {sort.keys[0].column, cutoff};
    if (cutoff && !accelerator_ && should_find_keys_first(sort, below.columns)) {
      if (context_.profile) context_.profile->note("keys first");
      const Pipeline keys = open_only(sort.input, {columns_read_by(plan), {}, below.cutoff});
      settle_cutoff(
          keys,
          {.order = order_columns({}, sort.keys, keys), .wanted = *sort.top, .cutoff = cutoff},
          context_);
    }
    return run_sort(open_only(sort.input, below), sort, context_, cutoff);
  }

  Pipeline open(const Limit& limit, const Plan& plan, const Demand& demand) {
    if (limit.count == 0) return {{}, plan.columns()};
    Pipeline input = open_only(limit.input, {demand.columns});
    std::vector<Column> columns = input.columns;
    const auto rows =
        limit_stream(stream_pipeline(std::move(input), context_), limit.offset, limit.count);
    return pipeline_over(store(*rows, context_), std::move(columns));
  }

  Pipeline open(const GroupLimit& limit, const Plan& plan, const Demand& demand) {
    return run_group_limit(open_only(limit.input, with_reads(demand, plan)), limit, context_);
  }

  Pipeline open(const UnionAll& all, const Plan& /*plan*/, Demand demand) {
    std::erase_if(demand.sideways, [](const SidewaysFilter& each) { return each.all_or_none; });
    demand.cutoff.is_only_input = false;
    Pipeline pipeline{{}, demanded(all.columns, demand)};
    for (const PlanPtr& input : all.inputs) {
      std::vector<NamedExpr> renamed;
      for (const Column& column : all.columns) {
        renamed.push_back({column, make_column(input->columns()[renamed.size()])});
      }
      Pipeline part = open(Project{input, std::move(renamed)}, *input, demand);
      std::ranges::move(part.branches, std::back_inserter(pipeline.branches));
    }
    return pipeline;
  }

  Pipeline open(const SharedScan& scan, const Plan& /*plan*/, const Demand& /*demand*/) {
    const PlanPtr& plan = query_.shared[scan.index];
    if (!shared_[scan.index]) {
      shared_[scan.index] = pipeline_over(store(open_exactly(plan), context_), plan->columns());
    }
    Pipeline pipeline = *shared_[scan.index];
    std::vector<NamedExpr> renamed;
    for (const Column& column : scan.columns) {
      renamed.push_back({column, make_column(*find_column(*plan, scan.from[renamed.size()]))});
    }
    add_projection(pipeline, renamed, context_);
    return pipeline;
  }

  /// For operators that keep every column they are given.
  Pipeline open_only(const PlanPtr& plan, const Demand& demand) {
    Pipeline pipeline = open(plan, demand);
    select_columns(pipeline, demanded(pipeline.columns, demand));
    return pipeline;
  }

  PlanPtr with_init_values(const PlanPtr& plan) {
    if (query_.init_plans.empty()) return plan;
    return map_exprs(plan, [&](const ExprPtr& expr) {
      bool changed = false;
      const ExprPtr replaced = transform(expr, [&](const ExprPtr& node) -> ExprPtr {
        if (node->kind != ExprKind::kInitValue) return nullptr;
        changed = true;
        if (!init_values_[node->id]) init_values_[node->id] = run_init_plan(*node);
        return init_values_[node->id];
      });
      return changed ? fold_constants(replaced) : expr;
    });
  }

  ExprPtr run_init_plan(const Expr& reference) {
    try {
      const std::vector<Batch> rows =
          collect(open_exactly(query_.init_plans[reference.id]), context_);
      return make_constant(
          rows.empty() ? Value::null(reference.type) : rows[0].columns[0].value(reference.type, 0),
          reference.span);
    } catch (const SqlError& error) {
      if (!error.is_data_error()) throw;
      return make_raise(error, reference.type);
    }
  }

  const Query query_;
  RunContext context_;
  QueryProfile* profile_;
  std::unique_ptr<Accelerator> accelerator_;
  std::vector<std::optional<Pipeline>> shared_;
  std::vector<ExprPtr> init_values_;
  WorkingTables working_tables_;  ///< Of the recursions whose steps are being opened.
  /// By a join's inputs: what is the same in every round of a step that has to be opened anew.
  std::map<std::pair<PlanPtr, PlanPtr>, BuildSide> kept_builds_;
};

}  // namespace

std::unique_ptr<BatchStream> stream_query(const Query& query, const RunContext& context) {
  return with_stack_for(
      query, [&] { return std::make_shared<Executor>(query, context)->stream(query.root); });
}

Pipeline open_query(const Query& query, const RunContext& context) {
  return with_stack_for(
      query, [&] { return std::make_shared<Executor>(query, context)->open_exactly(query.root); });
}

void profile_query(const Query& query, const RunContext& context, QueryProfile& profile,
                   std::vector<Batch>* rows) {
  DiscardingSink sink;
  std::shared_ptr<Executor> executor;
  const Pipeline pipeline = with_stack_for(query, [&] {
    executor = std::make_shared<Executor>(query, context, &profile);
    return executor->open_exactly(query.root);
  });
  if (rows) {
    *rows = collect(pipeline, context);
  } else {
    run_pipeline(pipeline, sink, context);
  }
  profile.elapsed = std::chrono::steady_clock::now() - profile.start;
}

}  // namespace swathe
