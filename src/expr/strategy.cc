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

bool scatter_pays(const Node& branch, uint32_t reached, uint32_t size) {
  // In the units of Node::cost. bench/guard_strategies.cc shows how well they fit.
  constexpr uint64_t kSetUp = 2000, kListRow = 2, kCopyValue = 4;
  const uint64_t copies = branch.inputs.size() + 1;
  const uint64_t overhead = kSetUp + kListRow * size + kCopyValue * copies * reached;
  return overhead < uint64_t{size - reached} * branch.cost;
}

}  // namespace swathe
