// Rows, and what stands in them for a failed value.
#pragma once

#include "expr/expr.h"

namespace swathe::reference {

/// The fault that something depends on, if any. In written order it is always null.
using Poison = std::shared_ptr<const SqlError>;

inline const Poison& either(const Poison& a, const Poison& b) { return a ? a : b; }

struct Cell {
  Value value;  ///< NULL if it is poisoned.
  Poison poison;

  bool is_null() const { return !poison && value.is_null(); }
  /// Whether it rejects a row for certain, as a condition.
  bool rejects() const { return !poison && !value.is_true(); }
};

struct Row {
  std::vector<Cell> cells;
  /// Set if a fault decides whether the row exists at all.
  Poison doubt;
};

/// The rows whose columns an expression can read, innermost first.
struct Scope {
  std::span<const Column> columns;
  std::span<const Cell> cells;
  const Scope* outer = nullptr;

  const Cell& find(ColumnId id) const {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].id == id) return cells[i];
    }
    SWATHE_CHECK(outer != nullptr);
    return outer->find(id);
  }
};

}  // namespace swathe::reference
