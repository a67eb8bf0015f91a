// The operators that read at most one input at a time, other than aggregation.
#include "reference/operator.h"

#include <list>

namespace swathe::reference {

std::optional<Row> Operator::next() {
  while (ready_.empty() && !finished_) {
    run_.check_cancellation();
    finished_ = !step();
  }
  if (ready_.empty()) return std::nullopt;
  Row row = std::move(ready_.front());
  ready_.pop_front();
  return row;
}

void Operator::close() {
  if (input_) input_->close();
  input_ = nullptr;
}

std::optional<Row> Operator::pull(const PlanPtr& input) {
  if (!input_) {
    input_ = make_operator(*input, run_);
    input_->open(outer_);
  }
  std::optional<Row> row = input_->next();
  if (!row) close();
  return row;
}

namespace {

class ScanOperator final : public OperatorFor<Scan> {
  using OperatorFor::OperatorFor;

  bool step() override {
    const uint32_t size = next_split_ == 0 ? 0 : reader_->advance(1024);
    if (size == 0) {
      if (next_split_ == node_.source->split_count()) return false;
      reader_->open(next_split_++);
      return true;
    }
    std::vector<Row> rows(size);
    for (size_t i = 0; i < node_.columns.size(); ++i) {
      const Vector column = reader_->read(node_.source_columns[i], nullptr);
      for (uint32_t r = 0; r < size; ++r) {
        rows[r].cells.push_back({column.value(node_.columns[i].type, r)});
      }
    }
    for (Row& row : rows) emit(std::move(row));
    return true;
  }

  std::unique_ptr<SplitReader> reader_ = node_.source->make_reader();
  size_t next_split_ = 0;
};

class SharedScanOperator final : public OperatorFor<SharedScan> {
  using OperatorFor::OperatorFor;

  bool step() override {
    for (const Row& shared : run_.shared_rows(node_.index)) {
      const Scope scope{run_.shared_plan(node_.index).columns(), shared.cells};
      Row row{.doubt = shared.doubt};
      for (const ColumnId id : node_.from) row.cells.push_back(scope.find(id));
      emit(std::move(row));
    }
    return false;
  }
};

class ValuesOperator final : public OperatorFor<Values> {
  using OperatorFor::OperatorFor;

  bool step() override {
    if (next_ == node_.rows.size()) return false;
    Row row;
    for (const ExprPtr& expr : node_.rows[next_++]) {
      row.cells.push_back(run_.evaluate(*expr, {.outer = outer_}));
    }
    emit(std::move(row));
    return true;
  }

  size_t next_ = 0;
};

class FilterOperator final : public OperatorFor<Filter> {
  using OperatorFor::OperatorFor;

  bool step() override {
    std::optional<Row> row = pull(node_.input);
    if (!row) return false;
    const Cell passed = run_.test(node_.conjuncts, scope_of(node_.input, *row));
    if (!passed.rejects()) emit({std::move(row->cells), either(row->doubt, passed.poison)});
    return true;
  }
};

class ProjectOperator final : public OperatorFor<Project> {
  using OperatorFor::OperatorFor;

  bool step() override {
    const std::optional<Row> input = pull(node_.input);
    if (!input) return false;
    Row row{.doubt = input->doubt};
    for (const NamedExpr& named : node_.exprs) {
      row.cells.push_back(run_.evaluate(*named.expr, scope_of(node_.input, *input)));
    }
    emit(std::move(row));
    return true;
  }
};

class SortOperator final : public OperatorFor<Sort> {
  using OperatorFor::OperatorFor;

  bool step() override {
    SWATHE_CHECK(!node_.top);
    std::list<Row> sortable;
    for (Row& row : run_.rows_of(*node_.input, outer_)) {
      Poison poison;
      for (const SortKey& key : node_.keys) poison = either(poison, key_of(row, key).poison);
      // A row with a poisoned key could come anywhere, so it casts doubt from the start.
      poison ? emit({std::move(row.cells), poison}) : sortable.push_back(std::move(row));
    }
    sortable.sort([&](const Row& a, const Row& b) { return precedes(a, b); });
    for (Row& row : sortable) emit(std::move(row));
    return false;
  }

  const Cell& key_of(const Row& row, const SortKey& key) const {
    return scope_of(node_.input, row).find(key.column);
  }

  bool precedes(const Row& a, const Row& b) const {
    for (const SortKey& key : node_.keys) {
      const Value &x = key_of(a, key).value, &y = key_of(b, key).value;
      if (x.is_null() != y.is_null()) return x.is_null() == key.nulls_first;
      if (const int order = compare(x, y)) return (order > 0) == key.descending;
    }
    return false;
  }
};

class LimitOperator final : public OperatorFor<Limit> {
  using OperatorFor::OperatorFor;

  bool step() override {
    if (node_.count == emitted_) return false;
    std::optional<Row> row = pull(node_.input);
    if (!row) return false;
    // After a row that may not exist, no row's position is certain.
    doubt_ = either(doubt_, row->doubt);
    if (skipped_ < node_.offset) {
      ++skipped_;
    } else {
      ++emitted_;
      emit({std::move(row->cells), doubt_});
    }
    return true;
  }

  uint64_t skipped_ = 0;
  uint64_t emitted_ = 0;
  Poison doubt_;
};

class UnionAllOperator final : public OperatorFor<UnionAll> {
  using OperatorFor::OperatorFor;

  bool step() override {
    if (std::optional<Row> row = pull(node_.inputs[current_])) {
      emit(std::move(*row));
      return true;
    }
    return ++current_ < node_.inputs.size();
  }

  size_t current_ = 0;
};

}  // namespace

OperatorPtr make_operator(const Plan& plan, Run& run) {
  if (plan.as<Scan>()) return std::make_unique<ScanOperator>(plan, run);
  if (plan.as<SharedScan>()) return std::make_unique<SharedScanOperator>(plan, run);
  if (plan.as<Values>()) return std::make_unique<ValuesOperator>(plan, run);
  if (plan.as<Filter>()) return std::make_unique<FilterOperator>(plan, run);
  if (plan.as<Project>()) return std::make_unique<ProjectOperator>(plan, run);
  if (plan.as<Sort>()) return std::make_unique<SortOperator>(plan, run);
  if (plan.as<Limit>()) return std::make_unique<LimitOperator>(plan, run);
  if (plan.as<UnionAll>()) return std::make_unique<UnionAllOperator>(plan, run);
  if (plan.as<Join>()) return make_join_operator(plan, run);
  if (plan.as<Apply>()) return make_apply_operator(plan, run);
  SWATHE_CHECK(plan.as<Aggregate>());  // Only the optimizer makes the other kinds.
  return make_aggregate_operator(plan, run);
}

}  // namespace swathe::reference
