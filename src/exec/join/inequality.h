// The comparisons between a join's two sides that sorting the build side can answer.
#pragma once

#include "plan/plan.h"

namespace swathe {

/// `build < probe` or `build > probe`, where each expression reads its own side alone.
struct Inequality {
  ExprPtr probe;
  ExprPtr build;
  bool build_is_less;
  bool strict;
};

/// Some of the inequalities that every matching pair satisfies.
struct Inequalities {
  /// All on one build expression, so that together they pick a stretch of its sorted values.
  std::vector<Inequality> leading;
  /// One on another build expression, such as the far end of an interval.
  std::optional<Inequality> second;
};

Inequalities find_inequalities(const Join& join);

}  // namespace swathe
