// Aggregation: each group collects its arguments, and each function is then defined on the list.
#include <cmath>

#include "reference/operator.h"

namespace swathe::reference {
namespace {

bool is_less(const Value& a, const Value& b) { return compare(a, b) < 0; }

using Key = std::vector<Cell>;

/// Poison comes after all values. The same fault hides the same value.
bool precedes(const Cell& a, const Cell& b) {
  if (!a.poison || !b.poison) return !a.poison && (b.poison || is_less(a.value, b.value));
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

/// An exact sum: `low` plus `wraps` times 2^128.
struct WideSum {
  Int128 low = 0;
  int64_t wraps = 0;
};

WideSum exact_sum(const std::vector<Value>& values) {
  WideSum sum;
  for (const Value& value : values) {
    const Int128 x = value.as_integer();
    if (__builtin_add_overflow(sum.low, x, &sum.low)) sum.wraps += x < 0 ? -1 : 1;
  }
  return sum;
}

double rounded_sum(const std::vector<Value>& values) {
  double sum = 0;
  for (const Value& value : values) sum += value.as_double();
  return sum;
}

/// None if it is out of range.
std::optional<Value> sum_of(const std::vector<Value>& values, const Type& type) {
  if (!type.is_floating()) {
    const WideSum sum = exact_sum(values);
    if (sum.wraps != 0 || !type.range().contains(sum.low)) return std::nullopt;
    return Value::integer(type, sum.low);
  }
  const double sum = rounded_sum(values);
  const double rounded = type.id() == TypeId::kReal ? static_cast<float>(sum) : sum;
  if (std::isinf(rounded) && !std::isinf(sum)) return std::nullopt;
  return Value::floating(type, rounded);
}

double mean_of(const std::vector<Value>& values) {
  const Type& type = values[0].type();
  const long double count = values.size();
  if (type.is_floating()) return static_cast<double>(rounded_sum(values) / count);
  const WideSum sum = exact_sum(values);
  return static_cast<double>((sum.wraps * 0x1p128L + sum.low) /
                             (count * power_of_ten(type.scale())));
}

/// The arguments of one call in one group, other than NULLs.
struct Arguments {
  std::vector<Value> values;
  Poison poison;
};

struct Group {
  std::vector<Arguments> calls;
  Poison doubt;
  Poison may_merge;
};

class AggregateOperator final : public OperatorFor<Aggregate> {
  using OperatorFor::OperatorFor;

  bool step() override {
    if (node_.keys.empty()) groups_[{}].calls.resize(node_.calls.size());
    while (const std::optional<Row> row = pull(node_.input)) add_row(*row);
    for (auto& [key, group] : groups_) doubt_if_poisoned(key, group);
    for (auto& [key, group] : groups_) {
      Row row{key, group.doubt};
      for (size_t i = 0; i < node_.calls.size(); ++i) {
        const Poison& poison = either(group.calls[i].poison, group.may_merge);
        row.cells.push_back(poison ? Cell{.poison = poison}
                                   : finish(node_.calls[i], std::move(group.calls[i].values)));
      }
      emit(std::move(row));
    }
    return false;
  }

  /// A group with poison in its key may really be part of another.
  void doubt_if_poisoned(const Key& key, Group& group) {
    Poison poison;
    for (const Cell& cell : key) poison = either(poison, cell.poison);
    if (!poison) return;
    for (auto& [other_key, other] : groups_) {
      if (&other == &group || !std::ranges::equal(key, other_key, may_be_equal)) continue;
      group.doubt = group.may_merge = other.may_merge = poison;
    }
  }

  void add_row(const Row& row) {
    const Scope scope = scope_of(node_.input, row);
    Key key;
    for (const NamedExpr& named : node_.keys) key.push_back(run_.evaluate(*named.expr, scope));
    const Group fresh{std::vector<Arguments>(node_.calls.size()), row.doubt};
    Group& group = groups_.try_emplace(std::move(key), fresh).first->second;
    if (!row.doubt) group.doubt = nullptr;
    for (size_t i = 0; i < node_.calls.size(); ++i) {
      add_argument(node_.calls[i], scope, row.doubt, group.calls[i]);
    }
  }

  void add_argument(const AggregateCall& call, const Scope& scope, const Poison& doubt,
                    Arguments& arguments) {
    const Cell one{Value::boolean(true)};
    const Cell passed = call.filter ? run_.evaluate(*call.filter, scope) : one;
    if (passed.rejects()) return;
    const Cell argument = call.args.empty() ? one : run_.evaluate(*call.args[0], scope);
    if (argument.is_null()) return;
    arguments.poison =
        either(either(arguments.poison, doubt), either(passed.poison, argument.poison));
    arguments.values.push_back(argument.value);
  }

  Cell finish(const AggregateCall& call, std::vector<Value> values) const {
    const std::string& name = call.function->name;
    const Type& type = call.function->result;
    if (call.distinct) {
      std::ranges::sort(values, is_less);
      const auto same = [](const Value& a, const Value& b) { return compare(a, b) == 0; };
      values.erase(std::unique(values.begin(), values.end(), same), values.end());
    }
    if (name == "count") return {Value::bigint(std::ssize(values))};
    if (values.empty()) return {Value::null(type)};
    if (name == "avg") return {Value::floating(type, mean_of(values))};
    if (name == "max" || name == "bool_or") return {std::ranges::max(values, is_less)};
    if (name != "sum") {
      SWATHE_CHECK(name == "min" || name == "bool_and" || name == "any_value");
      return {std::ranges::min(values, is_less)};
    }
    if (std::optional<Value> sum = sum_of(values, type)) return {std::move(*sum)};
    return run_.fail(SqlError(ErrorCode::kOverflow, call.span,
                              "overflow in sum: the result is out of range for {}",
                              type.to_string()));
  }

  std::map<Key, Group, KeyOrder> groups_;
};

}  // namespace

OperatorPtr make_aggregate_operator(const Plan& plan, Run& run) {
  return std::make_unique<AggregateOperator>(plan, run);
}

}  // namespace swathe::reference
