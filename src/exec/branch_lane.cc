#include "exec/branch_lane.h"

#include <utility>

namespace swathe {

BranchLane::BranchLane(const Branch& branch, const RunContext& context)
    : profiles_(branch.profiles),
      cancellation_(*context.cancellation),
      producer_(branch.producer->make_lane()) {
  for (const auto& step : branch.steps) steps_.push_back(step->make_lane());
}

void BranchLane::open(size_t morsel) {
  const OperatorScope scope(profile_of(0));
  producer_->open(morsel);
}

bool BranchLane::pull(Batch& out) {
  const OperatorScope scope(profile_of(depth_));
  return depth_ == 0 ? producer_->next(out) : steps_[depth_ - 1]->next(out);
}

bool BranchLane::advance(Batch& out) {
  cancellation_.check();
  while (!pull(out)) {
    if (depth_ == 0) return false;
    --depth_;
  }
  while (out.size != 0 && depth_ < steps_.size()) {
    Step::Lane& step = *steps_[depth_++];
    const OperatorScope scope(profile_of(depth_));
    step.push(std::exchange(out, {}));
    if (!step.next(out)) {
      --depth_;
      out = {};
    }
  }
  return true;
}

BranchRun::BranchRun(const Branch& branch, size_t morsels, const RunContext& context) {
  if (branch.profiles.empty()) return;
  query_ = &branch.profiles[0]->query;
  std::vector<const OperatorProfile*> operators(branch.profiles.begin(), branch.profiles.end());
  if (context.profile) operators.push_back(context.profile);
  operators.erase(std::ranges::unique(operators).begin(), operators.end());
  // The rounds of a recursion add up in one entry.
  std::vector<PipelineProfile>& all = query_->pipelines;
  index_ = std::ranges::find(all, operators, &PipelineProfile::operators) - all.begin();
  if (index_ == all.size()) all.push_back({std::move(operators)});
  PipelineProfile& pipeline = all[index_];
  pipeline.morsels += morsels;
  pipeline.workers = std::clamp<size_t>(morsels, pipeline.workers, context.pool->thread_count());
  start_ = std::chrono::steady_clock::now();
}

BranchRun::~BranchRun() {
  if (query_) query_->pipelines[index_].elapsed += std::chrono::steady_clock::now() - start_;
}

}  // namespace swathe
