// Runs compiled expressions over batches, for one worker.
//
// A fault is raised at once, because a node only ever faults on rows that reach it: each branch
// takes a strategy under which the other rows cannot. Under TRY the row is marked instead, and
// nothing that a fault had a part in is kept for later.
#pragma once

#include "expr/frame.h"
#include "expr/memo.h"
#include "expr/strategy.h"
#include "expr/tally.h"

namespace swathe {

class Interpreter {
 public:
  /// `tally` may be null.
  Interpreter(const Code& code, std::optional<Strategy> preferred, Tally* tally);

  /// The batch must have rows.
  std::vector<Vector> evaluate_all(const Batch& input);
  RowMask filter(const Batch& input);

 private:
  /// Some rows of a frame, at least one: those of `mask`, or with `inverted` all the others.
  struct Reached {
    const RowMask& mask;
    uint32_t count;
    bool inverted = false;
  };

  void start(const Batch& input);
  void lap(const Node& node) const {
    if (tally_) tally_->lap(node.term);
  }

  Vector evaluate(NodeId id, Frame& frame);
  Vector evaluate_shared(NodeId id, Frame& frame);
  Vector complete_partial(NodeId id, Frame::Partial partial, Frame& frame);
  Vector compute(NodeId id, Frame& frame);
  std::optional<Vector> compute_by_entry(NodeId id, Frame& frame);
  DictionaryMemo::Results compute_entries(NodeId id, std::span<const Vector> entries);
  Vector compute_by_row(NodeId id, Frame& frame);

  Vector run(const Node& node, Frame& frame);
  Vector call(const Node& node, Frame& frame);
  [[noreturn]] void raise(const Node& call, std::span<const Vector> arguments,
                          RowFault fault) const;
  void mark_failed(const RowMask& rows, Frame& frame);
  Vector run_junction(const Node& node, Frame& frame);
  Vector run_if(const Node& node, Frame& frame);
  Vector run_try(const Node& node, Frame& frame);

  /// The result has a row for each of the frame's, and is right in those that are reached.
  Vector run_branch(uint32_t branch, const Reached& reached, Frame& frame);
  Strategy pick_strategy(const LazyOperand& branch, uint32_t reached, uint32_t size);

  const Code& code_;
  const std::optional<Strategy> preferred_;
  Tally* const tally_;
  BatchTraits batch_traits_;
  /// For each node. Workers have constants of their own, so that they share no reference counts.
  std::vector<std::unique_ptr<Vector>> constants_;
  std::vector<std::unique_ptr<DictionaryMemo>> memos_;

  std::vector<Vector> arguments_;  ///< A stack, for the calls in progress.
  std::vector<RowFault> faults_;
  uint32_t try_depth_ = 0;
  uint64_t failures_marked_ = 0;
  bool peeled_ = false;  ///< Whether the rows are the entries of a dictionary.
};

}  // namespace swathe
