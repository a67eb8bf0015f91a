// Finds the cheapest join tree of a graph.
//
// The search is DPhyp (Moerkotte and Neumann, "Dynamic Programming Strikes Back", 2008), which
// visits each pair of connected sets of relations once. It gets a number of steps in proportion to
// the data that the joins will read. If those run out, or only a cross product can finish the tree,
// a greedy search joins what gives the fewest rows next.
#pragma once

#include <deque>

#include "optimize/join_tree.h"

namespace swathe {

class JoinSearch {
 public:
  explicit JoinSearch(const JoinGraph& graph);

  /// The tree lives as long as the search.
  const JoinTree& run();

 private:
  struct Hyperedge {
    RelationSet from;
    RelationSet to;
  };

  void add_edge(RelationSet a, RelationSet b);
  RelationSet neighbours(RelationSet set, RelationSet excluded) const;
  bool are_connected(RelationSet a, RelationSet b) const;

  void grow_first(RelationSet set, RelationSet excluded);
  void find_seconds(RelationSet first);
  void grow_second(RelationSet first, RelationSet second, RelationSet excluded);
  void consider(RelationSet first, RelationSet second);

  std::vector<const JoinTree*> largest_solved_parts() const;
  const JoinTree& join_greedily(std::vector<const JoinTree*> parts);

  const JoinGraph& graph_;
  std::vector<RelationSet> adjacent_;
  std::vector<Hyperedge> hyperedges_;
  std::unordered_map<RelationSet, JoinTree> best_;
  std::deque<JoinTree> greedy_trees_;
  int64_t steps_left_ = 0;
};

}  // namespace swathe
