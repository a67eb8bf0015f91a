// WITH RECURSIVE, one round at a time.
#include <algorithm>
#include <set>
#include <utility>

#include "reference/operator.h"

namespace swathe::reference {
namespace {

struct ByValues {
  bool operator()(const Row& a, const Row& b) const {
    return std::ranges::lexicographical_compare(a.cells, b.cells, [](const Cell& x, const Cell& y) {
      return compare(x.value, y.value) < 0;
    });
  }
};

class RecursionOperator final : public OperatorFor<Recursion> {
  using OperatorFor::OperatorFor;

  bool step() override {
    std::vector<Row> rows = last_round_ ? run_step() : run_.rows_of(*node_.start, outer_);
    last_round_.emplace();
    for (Row& row : rows) {
      if (node_.distinct) {
        for (const Cell& cell : row.cells) row.doubt = either(row.doubt, cell.poison);
        if (!row.doubt && !seen_.insert(row).second) continue;
      }
      // Nothing could ever stop the descendants of a row in doubt.
      if (!row.doubt) last_round_->push_back(row);
      emit(std::move(row));
    }
    return !last_round_->empty();
  }

  std::vector<Row> run_step() {
    std::swap(run_.working_table(node_.id), *last_round_);
    std::vector<Row> rows = run_.rows_of(*node_.step, outer_);
    std::swap(run_.working_table(node_.id), *last_round_);
    return rows;
  }

  std::optional<std::vector<Row>> last_round_;
  std::set<Row, ByValues> seen_;
};

class WorkingTableOperator final : public OperatorFor<WorkingTable> {
  using OperatorFor::OperatorFor;

  bool step() override {
    for (const Row& row : run_.working_table(node_.id)) emit(row);
    return false;
  }
};

}  // namespace

OperatorPtr make_recursion_operator(const Plan& plan, Run& run) {
  if (plan.as<WorkingTable>()) return std::make_unique<WorkingTableOperator>(plan, run);
  return std::make_unique<RecursionOperator>(plan, run);
}

}  // namespace swathe::reference
