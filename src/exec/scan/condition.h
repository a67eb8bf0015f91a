// What a scan tests its rows against. No condition can fail, so they may run in any order.
#pragma once

#include "exec/expression_steps.h"
#include "exec/scan/set_profile.h"
#include "exec/sideways_filter.h"
#include "exec/sort/cutoff.h"
#include "storage/text_sizes.h"

namespace swathe {

/// The sizes that a string must have for a predicate on it to hold.
struct SizeCondition {
  SizeRange sizes;
  bool is_enough;  ///< It holds for every string of such a size.
};

/// Either a set that one column's values must be in, a predicate, or a top-N's cutoff.
struct ScanCondition {
  std::vector<size_t> source_columns;
  IntegerSetPtr set;
  ProgramPtr predicate;
  double cost = 0;        ///< Rough time for one row, in nanoseconds.
  bool optional = false;  ///< It may be left out for any rows.

  std::shared_ptr<SetProfile> set_profile;
  std::shared_ptr<const Cutoff> cutoff;
  std::optional<SizeCondition> text_size;

  /// True if rows whose values are within `range` can be dropped untested.
  bool rules_out(const Range& range) const {
    return (optional || set->is_exact()) && !set->may_overlap(range);
  }
};

struct ScanConditions {
  std::vector<ScanCondition> conditions;
  /// What the predicates imply, for skipping splits.
  std::vector<ColumnFilter> bounds;
  /// The same for the sets, for readers that can skip parts of a split.
  std::vector<ColumnFilter> ranges;

  /// True if the source's summary shows that no row of the split can pass.
  bool rule_out(const Source& source, size_t split) const;
  /// For a scan that gives the source's columns `output`.
  ScanHints hints_for(std::span<const size_t> output) const;
};

ScanConditions make_scan_conditions(const Scan& scan, const std::vector<ExprPtr>& conjuncts,
                                    const SidewaysFilters& sideways, const ColumnCutoff& cutoff,
                                    const RunContext& context);

/// Where a column of the scan is in its source.
size_t source_column_of(const Scan& scan, ColumnId id);

}  // namespace swathe
