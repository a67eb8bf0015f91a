#include "optimize/join_search.h"

#include <cmath>

namespace swathe {
namespace {

constexpr double kMinSteps = 2'000;
constexpr double kMaxSteps = 200'000;
constexpr double kRowsPerStep = 500;

RelationSet lowest(RelationSet set) { return set & -set; }
RelationSet highest(RelationSet set) { return std::bit_floor(set); }
/// A single relation and all before it.
RelationSet up_to(RelationSet single) { return single | (single - 1); }
/// The subsets of `set` in ascending order, from 0 and back to 0.
RelationSet next_subset(RelationSet subset, RelationSet set) { return (subset - set) & set; }

}  // namespace

JoinSearch::JoinSearch(const JoinGraph& graph) : graph_(graph), adjacent_(graph.relations.size()) {
  double total_rows = 0;
  for (size_t i = 0; i < graph.relations.size(); ++i) {
    best_[set_of(i)] = make_leaf(graph, i);
    total_rows += graph.relations[i].rows;
    if (graph.relations[i].join) add_edge(graph.relations[i].required, set_of(i));
  }
  steps_left_ = static_cast<int64_t>(std::clamp(total_rows / kRowsPerStep, kMinSteps, kMaxSteps));
  for (const KeyClass& key_class : graph.classes) {
    for (const KeyClass::Member& member : key_class.members) {
      adjacent_[member.relation] |= key_class.relations;
    }
  }
  for (const Predicate& predicate : graph.predicates) {
    if (predicate.left != 0) {
      add_edge(predicate.left, predicate.right);
    } else if (std::popcount(predicate.relations) == 2) {
      add_edge(lowest(predicate.relations), highest(predicate.relations));
    }
  }
}

void JoinSearch::add_edge(RelationSet a, RelationSet b) {
  if (std::has_single_bit(a) && std::has_single_bit(b)) {
    adjacent_[std::countr_zero(a)] |= b;
    adjacent_[std::countr_zero(b)] |= a;
  } else {
    hyperedges_.insert(hyperedges_.end(), {{a, b}, {b, a}});
  }
}

RelationSet JoinSearch::neighbours(RelationSet set, RelationSet excluded) const {
  excluded |= set;
  RelationSet found = 0;
  for (RelationSet rest = set; rest; rest &= rest - 1) found |= adjacent_[std::countr_zero(rest)];
  found &= ~excluded;
  for (const auto& [from, to] : hyperedges_) {
    if (is_subset(from, set) && !(to & (excluded | found))) found |= lowest(to);
  }
  return found;
}

bool JoinSearch::are_connected(RelationSet a, RelationSet b) const {
  for (RelationSet rest = a; rest; rest &= rest - 1) {
    if (adjacent_[std::countr_zero(rest)] & b) return true;
  }
  return std::ranges::any_of(hyperedges_, [&](const Hyperedge& edge) {
    return is_subset(edge.from, a) && is_subset(edge.to, b);
  });
}

const JoinTree& JoinSearch::run() {
  for (size_t i = graph_.relations.size(); i-- > 0 && steps_left_ > 0;) {
    find_seconds(set_of(i));
    grow_first(set_of(i), up_to(set_of(i)));
  }
  return join_greedily(largest_solved_parts());
}

void JoinSearch::grow_first(RelationSet set, RelationSet excluded) {
  const RelationSet next = neighbours(set, excluded);
  for (RelationSet more = lowest(next); more && --steps_left_ > 0; more = next_subset(more, next)) {
    if (best_.contains(set | more)) find_seconds(set | more);
  }
  for (RelationSet more = lowest(next); more && steps_left_ > 0; more = next_subset(more, next)) {
    grow_first(set | more, excluded | next);
  }
}

void JoinSearch::find_seconds(RelationSet first) {
  const RelationSet excluded = first | up_to(lowest(first));
  const RelationSet next = neighbours(first, excluded);
  for (RelationSet rest = next; rest; rest &= ~highest(rest)) {
    consider(first, highest(rest));
    grow_second(first, highest(rest), excluded | rest);
  }
}

void JoinSearch::grow_second(RelationSet first, RelationSet second, RelationSet excluded) {
  const RelationSet next = neighbours(second, excluded);
  for (RelationSet more = lowest(next); more && steps_left_ > 0; more = next_subset(more, next)) {
    consider(first, second | more);
  }
  for (RelationSet more = lowest(next); more && steps_left_ > 0; more = next_subset(more, next)) {
    grow_second(first, second | more, excluded | next);
  }
}

void JoinSearch::consider(RelationSet first, RelationSet second) {
  --steps_left_;
  const auto found = best_.find(second);
  if (found == best_.end() || !are_connected(first, second) || !can_join(graph_, first, second)) {
    return;
  }
  const JoinTree& other = found->second;
  const auto [entry, is_new] = best_.try_emplace(first | second);
  JoinTree& best = entry->second;
  const double rows = is_new ? graph_.rows(first | second) : best.rows;
  const JoinTree tree = join_trees(graph_, best_.at(first), other, rows);
  if (is_new || tree.cost < best.cost) best = tree;
}

/// Disjoint trees that cover the graph. A search that was cut short has favoured the last
/// relations, so it counts for nothing.
std::vector<const JoinTree*> JoinSearch::largest_solved_parts() const {
  std::vector<const JoinTree*> parts;
  for (RelationSet left = up_to(set_of(graph_.relations.size() - 1)); left;) {
    const JoinTree* largest = &best_.at(lowest(left));
    for (const auto& [set, tree] : best_) {
      if (steps_left_ <= 0) break;
      const bool is_larger = std::popcount(set) > std::popcount(largest->set);
      if (is_larger && is_subset(set, left)) largest = &tree;
    }
    parts.push_back(largest);
    left &= ~largest->set;
  }
  return parts;
}

const JoinTree& JoinSearch::join_greedily(std::vector<const JoinTree*> parts) {
  while (parts.size() > 1) {
    struct Choice {
      size_t first = 0;
      size_t second = 0;
      bool connected = false;
      double rows = HUGE_VAL;
    } choice;
    for (size_t j = 1; j < parts.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        if (!can_join(graph_, parts[i]->set, parts[j]->set)) continue;
        const bool connected = are_connected(parts[i]->set, parts[j]->set);
        if (choice.connected && !connected) continue;
        const double rows = graph_.rows(parts[i]->set | parts[j]->set);
        if (connected != choice.connected || rows < choice.rows) choice = {i, j, connected, rows};
      }
    }
    parts[choice.first] = &greedy_trees_.emplace_back(
        join_trees(graph_, *parts[choice.first], *parts[choice.second], choice.rows));
    parts.erase(parts.begin() + static_cast<ptrdiff_t>(choice.second));
  }
  return *parts[0];
}

}  // namespace swathe
