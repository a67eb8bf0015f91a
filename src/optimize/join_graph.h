// A tree of joins taken apart into what may be put together in any order.
//
// Inner joins commute freely. The right input of a left, semi, anti or mark join is a dependent
// relation: it can be attached to any tree that has the columns its conditions read. Fallible
// predicates wait until everything is joined, where they meet only rows that reached them as
// written, and their early forms do the filtering meanwhile.
#pragma once

#include <bit>

#include "optimize/context.h"
#include "optimize/predicates.h"

namespace swathe {

/// Bit i stands for relation i.
using RelationSet = uint64_t;

inline RelationSet set_of(size_t relation) { return RelationSet{1} << relation; }
inline bool is_subset(RelationSet part, RelationSet whole) { return (part & ~whole) == 0; }

/// How a join finds a row's matches, from the slowest way to the fastest.
enum class JoinMethod : uint8_t { kNestedLoop, kRange, kHash };

struct Relation {
  PlanPtr plan;
  double rows = 1;
  double width = 0;
  double thinnable_cost = 0;

  /// For a dependent relation, the join as written, and the relations that must come first.
  std::optional<Join> join;
  RelationSet required = 0;
  /// What attaching it multiplies the rows by.
  double fanout = 1;
  JoinMethod method = JoinMethod::kNestedLoop;
  bool has_only_keys = false;
  bool can_mirror = true;
};

/// Values that joins compare for equality.
struct KeyClass {
  struct Member {
    size_t relation;
    ExprPtr expr;
    ColumnProfile profile;
  };

  /// At most one for each relation.
  std::vector<Member> members;
  RelationSet relations = 0;
  /// False for the two sides of a dependent relation's key, whose own join compares them.
  bool is_inner = true;
};

struct Predicate {
  ExprPtr expr;
  RelationSet relations;
  double selectivity = 1;
  /// The relations of each operand, if it is a comparison that a join can use by `method`.
  RelationSet left = 0;
  RelationSet right = 0;
  JoinMethod method = JoinMethod::kHash;
};

/// Two relations that share several classes match more often than independence would say.
struct CompositeKey {
  size_t relation;
  size_t earlier;
  double factor;
};

struct JoinGraph {
  std::vector<Relation> relations;
  std::vector<KeyClass> classes;
  std::vector<Predicate> predicates;
  std::vector<CompositeKey> composite_keys;
  /// In written order.
  Conjuncts fallible;
  /// The relations that differ in each round of a recursion.
  RelationSet recurring = 0;

  /// The same whatever order the relations are joined in.
  double rows(RelationSet set) const;
};

/// True for a join, or a filter over one, that a graph can be made of.
bool is_reorderable(const Plan& plan, const Facts& facts);

/// False for a mark join. A semi or anti join stops at a row's first match, and its mirror image
/// tests all pairs of equal keys, so there must not be many.
bool can_mirror(const Join& join, Estimator& estimator);

/// `prepare` is applied to each input that is not taken apart.
JoinGraph make_join_graph(Context& context, const PlanPtr& plan, const PlanMap& prepare);

}  // namespace swathe
