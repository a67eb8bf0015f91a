// How far the first key of a top-N can go, offered to the scans under it while they run.
//
// The top-N drops the rows beyond it anyway, so a scan may test any rows or none. What it gains is
// that it need not read their other columns.
#pragma once

#include <mutex>

#include "plan/plan.h"

namespace swathe {

/// Safe from any thread, once the scans are open.
class Cutoff {
 public:
  /// Null if the sort would never set it.
  static std::shared_ptr<Cutoff> of(const Sort& sort);

  Cutoff(const SortKey& key, Type type, bool may_reverse)
      : key_(key), type_(std::move(type)), may_reverse_(may_reverse) {}

  /// No row that sorts after this one value is wanted.
  void set(Vector value);
  /// Before the scan is opened again: only these of its morsels have wanted rows, and the value is
  /// final.
  void settle(std::vector<uint64_t> morsels);
  bool is_set() const { return current() != nullptr; }

  /// Clears the mask for the values that are beyond it. It must be set.
  void keep_within(const Vector& values, std::span<uint8_t> mask) const;
  /// True only if all of a split's values are beyond it, or it has settled on other splits.
  bool rules_out(const Source& source, size_t split, size_t column) const;

  /// For a scan that is the sort's whole input. If the source's best rows are at its end, as the
  /// latest are, says that the scan must take its splits from the last to the first.
  bool reverse_if_better(const Source& source, size_t column);
  bool is_reversed() const { return is_reversed_; }

 private:
  std::shared_ptr<const Vector> current() const;

  const SortKey key_;
  const Type type_;
  const bool may_reverse_;
  bool is_reversed_ = false;
  std::optional<std::vector<uint64_t>> morsels_;  ///< Sorted. Set once it has settled.
  mutable std::mutex mutex_;
  std::shared_ptr<const Vector> value_;
};

/// A cutoff, or none, and the column that has the key.
struct ColumnCutoff {
  ColumnId column = 0;
  std::shared_ptr<Cutoff> cutoff;
  bool is_only_input = true;  ///< Not so below a UNION ALL.

  /// The same below a projection, if that only passes the column on.
  ColumnCutoff below(const std::vector<NamedExpr>& exprs) const;
};

}  // namespace swathe
