#include "expr/strategy.h"

namespace swathe {

const Traits& BatchTraits::of(NodeId id) {
  const Node& node = code_.nodes[id];
  if (node.inputs.empty()) return node.traits;
  entries_.resize(code_.nodes.size());
  Entry& entry = entries_[id];
  if (entry.batch_number == batch_number_) return entry.traits;

  if (node.op == Op::kColumn) {
    entry.traits = column_traits(node.type, {.range = batch_->columns[node.index].range()});
  } else if (node.op == Op::kVariable) {
    entry.traits = variable_traits(of(node.index));
  } else {
    for (const NodeId operand : node.operands) of(operand);
    operands_.clear();
    for (const NodeId operand : node.operands) operands_.push_back(of(operand));
    entry.traits = node_traits(node, operands_);
  }
  entry.batch_number = batch_number_;
  return entry.traits;
}

Strategy safe_strategy(FailureClass failure, Strategy preferred) {
  switch (failure) {
    case FailureClass::kNever: return preferred;
    case FailureClass::kOnNonNullInput: return std::max(preferred, Strategy::kMask);
    case FailureClass::kOnAnyRow: return Strategy::kScatter;
  }
  SWATHE_UNREACHABLE();
}

// bench/guard_strategies.cc shows how well these constants fit.

int copy_cost(const Code& code, const Node& node) {
  // Text is wide, and once copied it can no longer be searched as one buffer.
  const auto cost_of = [](const Type& type) { return type.id() == TypeId::kText ? 16 : 4; };
  int cost = cost_of(node.type);
  for (const NodeId input : node.inputs) cost += cost_of(code.nodes[input].type);
  return cost;
}

bool scatter_pays(int branch_cost, int copy_cost, uint32_t reached, uint32_t size) {
  constexpr int64_t kSetUp = 2000, kListRow = 2;
  const int64_t overhead = kSetUp + kListRow * size + int64_t{copy_cost} * reached;
  return overhead < int64_t{size - reached} * branch_cost;
}

}  // namespace swathe
