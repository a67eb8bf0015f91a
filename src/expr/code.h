// Compiled expressions.
//
// Terms are the expressions as written, with equal subexpressions merged; profiles show them. Nodes
// are what runs: AND, OR, CASE and COALESCE have become IF and LET, so IF is the only lazy one.
#pragma once

#include <optional>

#include "expr/traits.h"

namespace swathe {

using NodeId = uint32_t;
using TermId = uint32_t;

enum class Op : uint8_t {
  kColumn,
  kVariable,
  kConstant,
  kRaise,
  kCall,
  kAll,  ///< AND that evaluates every operand.
  kAny,  ///< The same for OR.
  /// condition, result, ..., otherwise. All operands but the first are branches.
  kIf,
  kLet,  ///< value, body.
  kTry,
  kDecode,  ///< The entries of a fixed dictionary that its operand names.
};

struct Node {
  Op op;
  Type type;
  std::vector<NodeId> operands;
  const Expr* expr = nullptr;  ///< kConstant, kRaise, and a kCall that can fail.
  FunctionPtr function;        ///< kCall.
  /// kColumn: its position. kVariable: its value's node. kLet: its variable's node. kIf: the number
  /// of its first branch.
  uint32_t index = 0;
  std::shared_ptr<const Vector> dictionary;  ///< kDecode.

  /// The term that its time is charged to, and whether it is the node that gives the term's value.
  TermId term = 0;
  bool is_term = false;
  /// Whether its value is kept for the rest of the batch, because it has several readers.
  bool shared = false;

  Traits traits;
  bool deterministic = true;
  int cost = 0;  ///< As estimate_cost gives it.
  /// The columns, and the variables bound outside it, that it reads. Sorted.
  std::vector<NodeId> inputs;

  bool is_leaf() const { return op <= Op::kConstant; }
};

/// A branch: an operand that only some rows reach.
struct LazyOperand {
  NodeId node;
  int copy_cost;  ///< For one row of its inputs and its result.
  /// Where profiles show it: at which operand of the term that it is part of, if at any.
  TermId term;
  uint32_t operand;
};

struct Term {
  const Expr* expr = nullptr;
  std::vector<TermId> operands;
  NodeId node = 0;
  /// For a LET's variable, the term of its value.
  std::optional<TermId> alias;
};

struct Code {
  /// Term 0 has the expressions as its operands, and stands for the AND that a filter makes of
  /// them.
  static constexpr TermId kFilter = 0;

  /// Terms and nodes point into these: the expressions, and the constants that lowering has made.
  std::vector<ExprPtr> exprs;
  std::vector<ExprPtr> constants;
  std::vector<Term> terms;
  std::vector<Node> nodes;  ///< A node comes after its operands.
  std::vector<LazyOperand> branches;
  /// As a filter: the first segment of conjuncts, and then the others as consecutive branches.
  std::vector<NodeId> segments;
  uint32_t first_segment_branch = 0;
};

Code compile(std::vector<ExprPtr> exprs, std::span<const ColumnId> layout);

/// What is known about a node that has operands, given what is known about those.
Traits node_traits(const Node& node, std::span<const Traits> operands);

}  // namespace swathe
