// Measures on a source's sample what its statistics do not tell.
#pragma once

#include <optional>
#include <unordered_map>

#include "plan/plan.h"

namespace swathe {

struct SampleCount {
  uint32_t passed = 0;
  uint32_t size = 0;
};

/// Remembers its results, since rules ask again each time that they rebuild a plan.
class Sampler {
 public:
  /// The source's statistics, with `distinct` filled in.
  const ColumnStatistics& statistics(const Scan& scan, size_t position);

  /// False if the conjunct cannot be run now, as when it needs an init plan.
  bool can_measure(const Scan& scan, const ExprPtr& conjunct) { return run(scan, conjunct); }
  /// Counts the rows that pass all conjuncts. There must be one, and all must be measurable.
  SampleCount count(const Scan& scan, std::span<const ExprPtr> conjuncts);
  /// The share of an integer-backed column's range that those rows are spread over.
  double spread(const Scan& scan, std::span<const ExprPtr> conjuncts, size_t position);

 private:
  struct Outcome {
    ExprPtr conjunct;
    std::optional<std::vector<uint8_t>> passes;  ///< For each row of the sample.
  };

  const std::vector<uint8_t>* run(const Scan& scan, const ExprPtr& conjunct);
  std::vector<uint8_t> run_all(const Scan& scan, std::span<const ExprPtr> conjuncts);

  std::unordered_map<ColumnId, ColumnStatistics> statistics_;
  /// By the conjunct's hash. Its columns' ids tell which scan it is on.
  std::unordered_multimap<uint64_t, Outcome> outcomes_;
};

}  // namespace swathe
