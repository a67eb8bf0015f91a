#include "exec/branch_lane.h"

#include <utility>

namespace swathe {

BranchLane::BranchLane(const Branch& branch, const RunContext& context)
    : cancellation_(*context.cancellation), producer_(branch.producer->make_lane()) {
  for (const auto& step : branch.steps) steps_.push_back(step->make_lane());
}

bool BranchLane::advance(Batch& out) {
  cancellation_.check();
  while (!(depth_ == 0 ? producer_->next(out) : steps_[depth_ - 1]->next(out))) {
    if (depth_ == 0) return false;
    --depth_;
  }
  while (out.size != 0 && depth_ < steps_.size()) {
    Step::Lane& step = *steps_[depth_++];
    step.push(std::exchange(out, {}));
    if (!step.next(out)) {
      --depth_;
      out = {};
    }
  }
  return true;
}

}  // namespace swathe
