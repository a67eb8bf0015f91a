// One lane of each stage of a branch, and the loop that moves batches through them.
#pragma once

#include "exec/pipeline.h"
#include "exec/profile.h"

namespace swathe {

class BranchLane {
 public:
  BranchLane(const Branch& branch, const RunContext& context);

  void open(size_t morsel);

  /// Does about one batch's worth of work, and returns false at the morsel's end. `out` is empty if
  /// nothing came out of the last step.
  bool advance(Batch& out);

 private:
  /// The producer is stage 0.
  OperatorProfile* profile_of(size_t stage) const {
    return stage < profiles_.size() ? profiles_[stage] : nullptr;
  }
  bool pull(Batch& out);

  std::span<OperatorProfile* const> profiles_;
  const Cancellation& cancellation_;
  std::unique_ptr<Producer::Lane> producer_;
  std::vector<std::unique_ptr<Step::Lane>> steps_;
  size_t depth_ = 0;  ///< The number of steps that hold a batch.
};

/// Enters a branch in the query's profile, if there is one, and times it until it is destroyed.
class BranchRun {
 public:
  BranchRun(const Branch& branch, size_t morsels, const RunContext& context);
  ~BranchRun();
  BranchRun(const BranchRun&) = delete;
  BranchRun& operator=(const BranchRun&) = delete;

 private:
  QueryProfile* query_ = nullptr;
  size_t index_ = 0;
  std::chrono::steady_clock::time_point start_;
};

/// How often a driver calls advance() before it gives its worker back, if the morsel has not ended.
inline constexpr int kAdvancesPerTurn = 256;

}  // namespace swathe
