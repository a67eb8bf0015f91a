// Lays two plans that give the same rows over each other. They may differ in their columns and
// calls.
#pragma once

#include "optimize/facts.h"

namespace swathe {

struct Fused {
  /// Has the first plan's columns, and perhaps more.
  PlanPtr plan;
  /// Its column for each of the second plan's.
  Substitution second;
};

/// Whoever needs one of the plans runs both, so what only one of them computes must not fail.
std::optional<Fused> fuse(const PlanPtr& first, const PlanPtr& second, const Facts& facts);

}  // namespace swathe
