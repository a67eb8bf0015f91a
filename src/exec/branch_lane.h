// One lane of each stage of a branch, and the loop that moves batches through them.
#pragma once

#include "exec/pipeline.h"

namespace swathe {

class BranchLane {
 public:
  BranchLane(const Branch& branch, const RunContext& context);

  void open(size_t morsel) { producer_->open(morsel); }

  /// Does about one batch's worth of work, and returns false at the morsel's end. `out` is empty if
  /// nothing came out of the last step.
  bool advance(Batch& out);

 private:
  const Cancellation& cancellation_;
  std::unique_ptr<Producer::Lane> producer_;
  std::vector<std::unique_ptr<Step::Lane>> steps_;
  size_t depth_ = 0;  ///< The number of steps that hold a batch.
};

/// How often a driver calls advance() before it gives its worker back, if the morsel has not ended.
inline constexpr int kAdvancesPerTurn = 256;

}  // namespace swathe
