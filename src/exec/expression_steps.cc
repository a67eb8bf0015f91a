#include "exec/expression_steps.h"

#include "vector/reshape.h"

namespace swathe {
namespace {

class ExpressionStep final : public Step {
 public:
  using Apply = std::function<Batch(Evaluator&, const Batch&)>;

  ExpressionStep(ProgramPtr program, Apply apply)
      : program_(std::move(program)), apply_(std::move(apply)) {}

  std::unique_ptr<Lane> make_lane() const override {
    return std::make_unique<ExpressionLane>(*this);
  }

 private:
  struct ExpressionLane final : Lane {
    explicit ExpressionLane(const ExpressionStep& step) : step(step), evaluator(step.program_) {}

    void push(Batch batch) override { pending.push_back(std::move(batch)); }

    /// Halves a batch that fails until the first failing row stands alone.
    bool next(Batch& out) override {
      while (!pending.empty()) {
        const Batch input = std::move(pending.back());
        pending.pop_back();
        try {
          out = step.apply_(evaluator, input);
          return true;
        } catch (const SqlError& error) {
          if (input.size == 1 || !error.is_data_error()) throw;
        }
        const uint32_t half = input.size / 2;
        pending.push_back(slice(input, half, input.size - half));
        pending.push_back(slice(input, 0, half));
      }
      return false;
    }

    const ExpressionStep& step;
    Evaluator evaluator;
    std::vector<Batch> pending;  ///< The earliest rows are last.
  };

  ProgramPtr program_;
  Apply apply_;
};

void add_picking_step(Pipeline& pipeline, std::vector<size_t> positions,
                      std::vector<Column> output) {
  bool unchanged = positions.size() == pipeline.columns.size();
  for (size_t i = 0; unchanged && i < positions.size(); ++i) unchanged = positions[i] == i;
  if (unchanged) {
    pipeline.columns = std::move(output);
    return;
  }
  const auto pick = [positions = std::move(positions)](const Batch& batch) {
    return pick_columns(batch, positions);
  };
  pipeline.add_step(make_map_step(pick), std::move(output));
}

}  // namespace

ProgramPtr compile(std::vector<ExprPtr> exprs, std::span<const Column> columns,
                   const RunContext& context) {
  std::vector<ColumnId> layout;
  for (const Column& column : columns) layout.push_back(column.id);
  const bool shown = context.shows_expressions();
  auto program =
      std::make_shared<const ExprProgram>(std::move(exprs), layout, context.settings.guard_strategy,
                                          shown ? Profiling::kOn : Profiling::kIfObserved);
  if (shown) context.profile->expressions.emplace_back([program] { return program->profile(); });
  return program;
}

void add_filter(Pipeline& pipeline, std::vector<ExprPtr> conjuncts, std::vector<Column> output,
                const RunContext& context) {
  const auto apply = [kept = positions_of(pipeline, output)](Evaluator& evaluator,
                                                             const Batch& input) {
    const Selection rows = evaluator.select(input);
    if (rows.empty()) return Batch{};
    Batch picked = pick_columns(input, kept);
    return rows.size() == input.size ? std::move(picked) : gather(picked, rows);
  };
  ProgramPtr program = compile(std::move(conjuncts), pipeline.columns, context);
  pipeline.add_step(std::make_shared<ExpressionStep>(std::move(program), apply), std::move(output));
}

void add_projection(Pipeline& pipeline, const std::vector<NamedExpr>& named,
                    const RunContext& context) {
  std::vector<Column> output;
  std::vector<ExprPtr> exprs;
  std::vector<size_t> positions;
  for (const auto& [column, expr] : named) {
    output.push_back(column);
    exprs.push_back(expr);
    if (expr->kind == ExprKind::kColumn) positions.push_back(pipeline.position_of(expr->id));
  }
  if (positions.size() == exprs.size()) {
    return add_picking_step(pipeline, std::move(positions), std::move(output));
  }
  const auto apply = [](Evaluator& evaluator, const Batch& input) {
    return Batch{input.size, evaluator.evaluate(input)};
  };
  ProgramPtr program = compile(std::move(exprs), pipeline.columns, context);
  pipeline.add_step(std::make_shared<ExpressionStep>(std::move(program), apply), std::move(output));
}

void select_columns(Pipeline& pipeline, std::vector<Column> columns) {
  std::vector<size_t> positions = positions_of(pipeline, columns);
  add_picking_step(pipeline, std::move(positions), std::move(columns));
}

std::vector<size_t> positions_of(const Pipeline& pipeline, std::span<const Column> columns) {
  std::vector<size_t> positions;
  for (const Column& column : columns) positions.push_back(pipeline.position_of(column.id));
  return positions;
}

Batch pick_columns(const Batch& batch, std::span<const size_t> positions) {
  Batch picked{batch.size};
  picked.columns.reserve(positions.size());
  for (const size_t position : positions) picked.columns.push_back(batch.columns[position]);
  return picked;
}

}  // namespace swathe
