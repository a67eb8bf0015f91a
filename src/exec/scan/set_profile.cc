#include "exec/scan/set_profile.h"

#include "exec/profile.h"
#include "expr/evaluator.h"

namespace swathe {

std::shared_ptr<SetProfile> SetProfile::of_comparisons(const std::vector<ExprPtr>& comparisons,
                                                       const Column& column,
                                                       const RunContext& context) {
  const bool observed = program_observer() != nullptr;
  if (!observed && !context.shows_expressions()) return nullptr;
  const ExprProgram program(comparisons, {&column.id, 1}, GuardStrategy::kAuto, Profiling::kOff);
  return make(program.profile(), observed, context);
}

std::shared_ptr<SetProfile> SetProfile::of_sideways_filter(const Column& column,
                                                           const RunContext& context) {
  if (!context.shows_expressions()) return nullptr;
  const ExprProfile filter{.name = fmt::format("sideways filter on {}", column.name),
                           .type = TypeId::kBoolean,
                           .number = 1};
  return make({filter}, false, context);
}

std::shared_ptr<SetProfile> SetProfile::make(std::vector<ExprProfile> trees, bool observed,
                                             const RunContext& context) {
  auto profile = std::make_shared<SetProfile>(std::move(trees), observed);
  if (context.shows_expressions()) {
    context.profile->expressions.emplace_back([profile] { return profile->with_figures(); });
  }
  return profile;
}

SetProfile::~SetProfile() {
  if (observed_ && batches_ != 0) report_to_observer([this] { return with_figures(); });
}

void SetProfile::add_batch(uint32_t rows, std::chrono::nanoseconds time) {
  rows_ += rows;
  ++batches_;
  nanoseconds_ += time.count();
}

std::vector<ExprProfile> SetProfile::with_figures() const {
  std::vector<ExprProfile> trees = trees_;
  for (ExprProfile& tree : trees) {
    tree.rows = rows_;
    tree.batches = batches_;
    tree.nanoseconds = nanoseconds_ / trees.size();
  }
  return trees;
}

}  // namespace swathe
