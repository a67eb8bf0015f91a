// Narrows a probe row's candidates by inequalities, for range joins and ASOF joins.
//
// The build rows of each key are sorted by one value, so binary search finds the stretch that
// satisfies the inequalities on it. A tree of maxima then skips the rows in the stretch that fail a
// second one. With n build rows, a probe row thus takes O(log n) for itself and for each candidate.
#pragma once

#include "exec/expression_steps.h"
#include "exec/join/inequality.h"
#include "exec/join/max_tree.h"
#include "exec/join/table.h"

namespace swathe {

class RangeIndex {
 public:
  /// Null if an inequality's build side fails for some row: whether that is an error depends on the
  /// conditions before it, which only testing all pairs can tell.
  static std::unique_ptr<const RangeIndex> make(const JoinTable& table, Inequalities inequalities,
                                                std::span<const Column> build_columns,
                                                std::span<const Column> probe_columns,
                                                const RunContext& context);

 private:
  friend class RangeCursor;

  Batch collect_entries(const JoinTable& table, const ProgramPtr& values, const Tasks& tasks) const;
  void sort_entries(Batch entries, uint32_t table_size, const Tasks& tasks);
  void score_entries(const Vector& values, const Tasks& tasks);

  Inequalities inequalities_;
  ProgramPtr probe_values_;  ///< One for each leading inequality, then one for the second.

  // An entry is a build row that can match. They are sorted by key, then by the leading value.
  Vector rows_;
  Vector leading_values_;
  Array<uint32_t> key_begins_;  ///< By the build row that the table's index gives for the key.
  Array<uint32_t> key_ends_;

  Vector second_values_;  ///< In their own order.
  /// An entry's score is the number of those that the second inequality would reject before it.
  std::optional<MaxTree> scores_;
};

/// One lane's progress through the candidates of a probe batch.
class RangeCursor {
 public:
  /// With `nearest`, a row's candidates come one at a time, from its bound outwards.
  RangeCursor(const RangeIndex& index, bool nearest)
      : index_(index), nearest_(nearest), evaluator_(index.probe_values_) {}

  /// `firsts` are what the table's index found for the batch.
  void start(const Batch& input, const Matches& firsts);
  bool is_done() const { return stretches_.empty(); }

  /// At most `capacity` pairs. If one match settles a probe row, `settled` is a mask of those that
  /// have had one, and each row is given a few candidates at first and more if those fail.
  Matches next(uint32_t capacity, const uint8_t* settled);

  /// The entries that are still to be paired with a probe row.
  struct Stretch {
    uint32_t probe_row;
    uint32_t begin;
    uint32_t end;
    uint32_t least_score;
  };

 private:
  void narrow(const std::vector<Vector>& values);
  uint32_t take(Stretch& stretch, uint32_t most, uint32_t* build_rows) const;

  const RangeIndex& index_;
  const bool nearest_;
  Evaluator evaluator_;
  Array<Stretch> stretches_;
  uint32_t position_ = 0;
  uint32_t unfinished_ = 0;  ///< The stretches for the next pass, which are moved to the front.
  uint32_t quota_ = 0;
};

}  // namespace swathe
