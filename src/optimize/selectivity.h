// The formulas behind estimates, for where no sample can be asked.
#pragma once

#include "expr/analysis.h"

namespace swathe {

/// What is expected of a column at one place in a plan.
struct ColumnProfile {
  double distinct = 1;
  /// How many values those were drawn from. A filter that is independent of the column leaves it
  /// alone, so that the effects of such filters multiply in a join.
  double domain = 1;
  /// The size of the table or intermediate result that the column comes from.
  double origin_rows = 1;
  double origin_distinct = 1;
  Range range;
  /// True if a sideways filter on the column can reach a scan.
  bool from_scan = false;

  /// For values of which nothing is known but their number.
  static ColumnProfile of(double distinct, double rows) {
    return {distinct, distinct, rows, distinct};
  }
};

using ProfileLookup = std::function<ColumnProfile(ColumnId)>;

/// The profiles of the two operands of an equality.
struct ProfilePair {
  ColumnProfile left;
  ColumnProfile right;
};

ColumnProfile profile_of(const Expr& expr, const ProfileLookup& columns);

/// The values that are left when `rows` are cut down at random to `kept`.
double surviving_distinct(double distinct, double rows, double kept);

/// The domain of `column`, given that it is compared with `other`, which may be the key it refers
/// to.
double domain_beside(const ColumnProfile& column, const ColumnProfile& other);
/// One over the share of all pairs of rows that pass all the equalities.
double joint_domain(std::span<const ProfilePair> equalities);

double guess_selectivity(const ExprPtr& predicate, const ProfileLookup& columns);

/// The inputs of a join that an expression reads, as bits.
using SideLookup = std::function<uint64_t(const Expr&)>;

/// A factor for each condition of a join. Two inequalities that bound one input by another from
/// both sides, as BETWEEN and an overlap do, keep far fewer pairs than independent ones would.
std::vector<double> guess_selectivities(std::span<const ExprPtr> conditions,
                                        const ProfileLookup& columns, const SideLookup& sides);

}  // namespace swathe
