// The figures of a scan condition that tests stored integers against a set, in the form of the
// expressions that it stands for.
#pragma once

#include "exec/pipeline.h"
#include "expr/profile.h"

namespace swathe {

class SetProfile {
 public:
  /// Null if neither EXPLAIN nor a listener wants it. The comparisons run as one test, so they have
  /// the same rows and share its time.
  static std::shared_ptr<SetProfile> of_comparisons(const std::vector<ExprPtr>& comparisons,
                                                    const Column& column,
                                                    const RunContext& context);
  static std::shared_ptr<SetProfile> of_sideways_filter(const Column& column,
                                                        const RunContext& context);

  SetProfile(std::vector<ExprProfile> trees, bool observed)
      : trees_(std::move(trees)), observed_(observed) {}
  ~SetProfile();

  /// Safe from any thread.
  void add_batch(uint32_t rows, std::chrono::nanoseconds time);

 private:
  static std::shared_ptr<SetProfile> make(std::vector<ExprProfile> trees, bool observed,
                                          const RunContext& context);
  std::vector<ExprProfile> with_figures() const;

  std::vector<ExprProfile> trees_;
  bool observed_;
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<uint64_t> batches_ = 0;
  std::atomic<uint64_t> nanoseconds_ = 0;
};

}  // namespace swathe
