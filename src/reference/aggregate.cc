// Aggregation: each group collects its arguments, and each function is then defined on the list.
#include "reference/aggregate.h"

#include <numeric>

#include "reference/operator.h"

namespace swathe::reference {
namespace {

using Key = std::vector<Cell>;

/// Poison comes after all values. The same fault hides the same value.
bool precedes(const Cell& a, const Cell& b) {
  if (!a.poison || !b.poison) return !a.poison && (b.poison || compare(a.value, b.value) < 0);
  return std::string_view(a.poison->what()) < b.poison->what();
}

struct KeyOrder {
  bool operator()(const Key& a, const Key& b) const {
    return std::ranges::lexicographical_compare(a, b, precedes);
  }
};

bool may_be_equal(const Cell& a, const Cell& b) {
  return a.poison || b.poison || compare(a.value, b.value) == 0;
}

/// The rows of one call in one group: the arguments, and then the keys of the call's order.
struct Arguments {
  std::vector<std::vector<Value>> rows;
  Poison poison;
};

struct Group {
  std::vector<Arguments> calls;
  Poison doubt;
  Poison may_merge;
};

using Groups = std::map<Key, Group, KeyOrder>;

/// A group with poison in its key may really be part of another.
void doubt_if_poisoned(const Key& key, Group& group, Groups& groups) {
  Poison poison;
  for (const Cell& cell : key) poison = either(poison, cell.poison);
  if (!poison) return;
  for (auto& [other_key, other] : groups) {
    if (&other == &group || !std::ranges::equal(key, other_key, may_be_equal)) continue;
    group.doubt = group.may_merge = other.may_merge = poison;
  }
}

/// Rows that tie keep their order.
void put_in_order(std::vector<std::vector<Value>>& rows, const AggregateCall& call) {
  std::list sorted(rows.begin(), rows.end());
  sorted.sort([&](const std::vector<Value>& a, const std::vector<Value>& b) {
    for (size_t i = 0; i < call.order.size(); ++i) {
      const Value &x = a[call.args.size() + i], &y = b[call.args.size() + i];
      if (x.is_null() != y.is_null()) return x.is_null() == call.order[i].nulls_first;
      if (const int order = compare(x, y)) return (order > 0) == call.order[i].descending;
    }
    return false;
  });
  std::ranges::move(sorted, rows.begin());
}

/// An Aggregate is the case of one set with all keys.
GroupingSets as_grouping_sets(const Plan& plan) {
  if (const auto* sets = plan.as<GroupingSets>()) return *sets;
  const Aggregate& aggregate = *plan.as<Aggregate>();
  std::vector<uint32_t> all(aggregate.keys.size());
  std::iota(all.begin(), all.end(), 0);
  return {aggregate.input, aggregate.keys, aggregate.calls, {std::move(all)}};
}

class AggregateOperator final : public Operator {
  using Operator::Operator;

  bool step() override {
    while (const std::optional<Row> row = pull(node_.input)) add_row(*row);
    for (size_t set = 0; set < node_.sets.size(); ++set) emit_groups(set);
    return false;
  }

  Key null_key() const {
    Key key;
    for (const NamedExpr& named : node_.keys) key.push_back({Value::null(named.column.type)});
    return key;
  }

  void add_row(const Row& row) {
    const Scope scope = scope_of(node_.input, row);
    Key all;
    for (const NamedExpr& named : node_.keys) all.push_back(run_.evaluate(*named.expr, scope));
    std::vector<Arguments> calls;
    for (const AggregateCall& call : node_.calls)
      calls.push_back(arguments_of(call, scope, row.doubt));
    for (size_t set = 0; set < node_.sets.size(); ++set) {
      Key key = null_key();
      for (const uint32_t position : node_.sets[set]) key[position] = all[position];
      const Group fresh{std::vector<Arguments>(calls.size()), row.doubt};
      Group& group = groups_[set].try_emplace(std::move(key), fresh).first->second;
      if (!row.doubt || node_.sets[set].empty()) group.doubt = nullptr;
      for (size_t i = 0; i < calls.size(); ++i) {
        group.calls[i].poison = either(group.calls[i].poison, calls[i].poison);
        std::ranges::copy(calls[i].rows, std::back_inserter(group.calls[i].rows));
      }
    }
  }

  /// No row if it is certain that this one does not count.
  Arguments arguments_of(const AggregateCall& call, const Scope& scope, const Poison& doubt) {
    const Cell passed =
        call.filter ? run_.evaluate(*call.filter, scope) : Cell{Value::boolean(true)};
    if (passed.rejects()) return {};
    std::vector<Cell> cells;
    for (const ExprPtr& argument : call.args) cells.push_back(run_.evaluate(*argument, scope));
    for (const OrderedExpr& key : call.order) cells.push_back(run_.evaluate(*key.expr, scope));
    Arguments one{std::vector<std::vector<Value>>(1), either(doubt, passed.poison)};
    for (size_t i = 0; i < cells.size(); ++i) {
      if (i < call.function->strict_arguments && cells[i].is_null()) return {};
      one.poison = either(one.poison, cells[i].poison);
      one.rows[0].push_back(std::move(cells[i].value));
    }
    return one;
  }

  void emit_groups(size_t set) {
    Groups& groups = groups_[set];
    if (node_.sets[set].empty()) groups[null_key()].calls.resize(node_.calls.size());
    for (auto& [key, group] : groups) doubt_if_poisoned(key, group, groups);
    for (auto& [key, group] : groups) {
      Row row{key, group.doubt};
      for (size_t i = 0; i < node_.calls.size(); ++i) {
        const Poison& poison = either(group.calls[i].poison, group.may_merge);
        row.cells.push_back(poison ? Cell{.poison = poison}
                                   : finish(node_.calls[i], std::move(group.calls[i].rows)));
      }
      if (plan_.as<GroupingSets>()) row.cells.push_back({Value::integer(TypeId::kInteger, set)});
      emit(std::move(row));
    }
  }

  Cell finish(const AggregateCall& call, std::vector<std::vector<Value>> rows) const {
    if (call.distinct) keep_distinct(rows);
    put_in_order(rows, call);
    for (std::vector<Value>& row : rows) row.resize(call.args.size());
    return aggregate_of(*call.function, std::move(rows), false, call.span, run_);
  }

  const GroupingSets node_ = as_grouping_sets(plan_);
  std::vector<Groups> groups_ = std::vector<Groups>(node_.sets.size());
};

}  // namespace

OperatorPtr make_aggregate_operator(const Plan& plan, Run& run) {
  return std::make_unique<AggregateOperator>(plan, run);
}

}  // namespace swathe::reference
