// Candidate join orders and what they cost.
//
// A build's keys go sideways to the scans under its probe side, so a selective build makes all that
// is below it cheaper. A tree's cost is therefore not the sum of its inputs' costs: it is worked
// out from the top, carrying the filters down.
#pragma once

#include <array>

#include "optimize/join_graph.h"

namespace swathe {

/// A filter that one join sends sideways.
struct Sideways {
  RelationSet reach;  ///< The relations whose scans it gets to.
  double pass;        ///< The share of their rows that it keeps.
};

struct JoinTree {
  RelationSet set = 0;
  double rows = 0;
  double width = 0;
  double cost = 0;

  /// Both null for a single relation.
  const JoinTree* probe = nullptr;
  const JoinTree* build = nullptr;
  JoinKind kind = JoinKind::kInner;
  JoinMethod method = JoinMethod::kNestedLoop;
  double build_cost = 0;  ///< For each row.
  /// The filters of the keys that keep fewest rows.
  std::array<Sideways, 2> sideways{{{0, 1}, {0, 1}}};
};

JoinTree make_leaf(const JoinGraph& graph, size_t relation);

/// The relation, if `set` is a dependent one that is not attached yet; otherwise null.
const Relation* unattached(const JoinGraph& graph, RelationSet set);
/// False if one of the sets is a dependent relation that cannot be attached to the other.
bool can_join(const JoinGraph& graph, RelationSet a, RelationSet b);

/// The cheaper way round to join two trees into `rows` rows. The result points at both.
JoinTree join_trees(const JoinGraph& graph, const JoinTree& a, const JoinTree& b, double rows);

}  // namespace swathe
