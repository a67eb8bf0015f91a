// DISTINCT takes two rounds. The first groups by the keys and the DISTINCT arguments, and sees each
// row once for each such argument, with the others NULL. The second groups by the keys alone, and
// so meets each distinct value once.
#include "exec/aggregate/aggregate.h"

#include <utility>

#include "exec/aggregate/fold_groups.h"
#include "exec/expression_steps.h"

namespace swathe {
namespace {

/// The index of `item`, which is added if no equal one is there.
template <class T, class Equal = std::equal_to<>>
size_t index_of(std::vector<T>& items, const T& item, Equal equal = {}) {
  const auto found = std::ranges::find_if(items, [&](const T& each) { return equal(each, item); });
  if (found != items.end()) return found - items.begin();
  items.push_back(item);
  return items.size() - 1;
}

/// What the call folds: NULL in the rows that its filter rejects, and for count(*) a constant.
ExprPtr argument_of(const AggregateCall& call) {
  const ExprPtr value = call.args.empty() ? make_constant(Value::boolean(true)) : call.args[0];
  if (!call.filter) return value;
  return make_case({call.filter, value, make_constant(Value::null(value->type))}, call.span);
}

struct FoldedColumn {
  FoldStep step;
  size_t argument;
  bool distinct;

  bool operator==(const FoldedColumn&) const = default;
};

/// How a column of the output of a step is made from a column of its input.
struct Derivation {
  size_t position;
  FoldInput input = FoldInput::kValue;
};

/// Repeats each batch, with different columns replaced by NULL each time.
class Expansion final : public Step {
 public:
  /// `rounds[c]` is the only repeat in which column c keeps its values, or none if it always does.
  Expansion(std::vector<std::optional<size_t>> rounds, std::vector<Column> columns, size_t count)
      : rounds_(std::move(rounds)), columns_(std::move(columns)), count_(count) {}

  std::unique_ptr<Lane> make_lane() const override {
    return std::make_unique<ExpansionLane>(*this);
  }

 private:
  struct ExpansionLane final : Lane {
    explicit ExpansionLane(const Expansion& step) : step(step) {}

    void push(Batch batch) override {
      input = std::move(batch);
      round = 0;
    }

    bool next(Batch& out) override {
      if (round == step.count_) return false;
      out = input;
      for (size_t c = 0; c < out.columns.size(); ++c) {
        if (step.rounds_[c].value_or(round) == round) continue;
        out.columns[c] = Vector::constant(Value::null(step.columns_[c].type), out.size);
      }
      ++round;
      return true;
    }

    const Expansion& step;
    Batch input;
    size_t round = 0;
  };

  std::vector<std::optional<size_t>> rounds_;
  std::vector<Column> columns_;
  size_t count_;
};

void derive_columns(Pipeline& pipeline, const std::vector<Derivation>& derivations) {
  std::vector<Column> columns;
  for (const auto& [position, input] : derivations) {
    columns.push_back(input == FoldInput::kValue ? pipeline.columns[position]
                                                 : Column{.type = TypeId::kBigInt});
  }
  const auto derive = [derivations](const Batch& batch) {
    Batch derived{batch.size};
    derived.columns.reserve(derivations.size());
    for (const auto& [position, input] : derivations) {
      derived.columns.push_back(fold_input(input, {&batch.columns[position], 1}, 1, 0));
    }
    return derived;
  };
  pipeline.add_step(make_map_step(derive), std::move(columns));
}

class AggregateBuilder {
 public:
  AggregateBuilder(const Aggregate& aggregate, const RunContext& context)
      : aggregate_(aggregate), context_(context), key_count_(aggregate.keys.size()) {
    const auto shareable = [](const ExprPtr& a, const ExprPtr& b) {
      return same_expr(*a, *b) && is_deterministic(*a);
    };
    for (const AggregateCall& call : aggregate.calls) {
      const size_t argument = index_of(arguments_, argument_of(call), shareable);
      std::vector<size_t>& folds = folds_of_call_.emplace_back();
      for (const FoldStep& step : call.function->folds) {
        const bool distinct = call.distinct && step.fold != Fold::kMin && step.fold != Fold::kMax;
        if (distinct) index_of(distinct_arguments_, argument);
        folds.push_back(index_of(folded_, {step, argument, distinct}));
      }
    }
  }

  Pipeline run(Pipeline pipeline) {
    std::vector<NamedExpr> exprs = aggregate_.keys;
    for (const ExprPtr& argument : arguments_)
      exprs.push_back({{.type = argument->type}, argument});
    add_projection(pipeline, exprs, context_);

    std::vector<Derivation> derivations = keys();
    if (distinct_arguments_.empty()) {
      for (const FoldedColumn& column : folded_) derivations.push_back(from_argument(column));
    } else {
      pipeline = fold_distinct_values(std::move(pipeline), derivations);
    }
    derive_columns(pipeline, derivations);
    std::vector<Fold> folds;
    for (const FoldedColumn& column : folded_) folds.push_back(column.step.fold);
    pipeline = fold_groups(pipeline, key_count_, folds, context_);
    add_finishing_step(pipeline);
    return pipeline;
  }

 private:
  std::vector<Derivation> keys() const {
    std::vector<Derivation> derivations;
    for (size_t k = 0; k < key_count_; ++k) derivations.push_back({k});
    return derivations;
  }

  Derivation from_argument(const FoldedColumn& column) const {
    return {key_count_ + column.argument, column.step.input};
  }

  /// The first round. Adds to `next_round` where each fold finds its input afterwards.
  Pipeline fold_distinct_values(Pipeline pipeline, std::vector<Derivation>& next_round) {
    std::vector<Derivation> derivations = keys();
    std::vector<std::optional<size_t>> rounds(key_count_);
    for (const size_t argument : distinct_arguments_) {
      rounds.emplace_back(rounds.size() - key_count_);
      derivations.push_back({key_count_ + argument});
    }
    const size_t key_count = derivations.size();
    std::vector<Fold> folds;
    for (const FoldedColumn& column : folded_) {
      if (column.distinct) {
        const size_t position = key_count_ + index_of(distinct_arguments_, column.argument);
        next_round.push_back({position, column.step.input});
      } else {
        next_round.push_back({derivations.size()});
        derivations.push_back(from_argument(column));
        rounds.emplace_back(0);
        folds.push_back(column.step.fold);
      }
    }
    derive_columns(pipeline, derivations);
    pipeline.add_step(std::make_shared<Expansion>(std::move(rounds), pipeline.columns,
                                                  distinct_arguments_.size()),
                      pipeline.columns);
    return fold_groups(pipeline, key_count, folds, context_);
  }

  void add_finishing_step(Pipeline& pipeline) const {
    const auto finish = [calls = aggregate_.calls, folds_of_call = folds_of_call_,
                         key_count = key_count_](const Batch& groups) {
      Batch results{groups.size, {groups.columns.begin(), groups.columns.begin() + key_count}};
      for (size_t i = 0; i < calls.size(); ++i) {
        std::vector<Vector> folded;
        for (const size_t fold : folds_of_call[i])
          folded.push_back(groups.columns[key_count + fold]);
        try {
          results.columns.push_back(calls[i].function->finish(*calls[i].function, folded));
        } catch (SqlError& error) {
          throw std::move(error).at(calls[i].span);
        }
      }
      return results;
    };
    std::vector<Column> columns;
    for (const NamedExpr& key : aggregate_.keys) columns.push_back(key.column);
    for (const AggregateCall& call : aggregate_.calls) columns.push_back(call.column);
    pipeline.add_step(make_map_step(finish), std::move(columns));
  }

  const Aggregate& aggregate_;
  const RunContext& context_;
  const size_t key_count_;
  std::vector<ExprPtr> arguments_;
  std::vector<size_t> distinct_arguments_;
  std::vector<FoldedColumn> folded_;
  std::vector<std::vector<size_t>> folds_of_call_;
};

}  // namespace

Pipeline run_aggregate(Pipeline input, const Aggregate& aggregate, const RunContext& context) {
  return AggregateBuilder(aggregate, context).run(std::move(input));
}

}  // namespace swathe
