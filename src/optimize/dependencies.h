// Functional dependencies that hold for certain: from unique columns, group keys and equalities.
#pragma once

#include "plan/rewrite.h"

namespace swathe {

class Dependencies {
 public:
  explicit Dependencies(const Plan& plan) : identity_(collect(plan)) {}

  /// All columns in which two rows agree if they agree in `columns`.
  ColumnSet closure(ColumnSet columns) const;
  /// True if no two rows agree in all of `columns`.
  bool is_unique(ColumnSet columns) const;

 private:
  using Ids = std::vector<ColumnId>;
  struct Dependency {
    Ids from;
    Ids to;
  };

  /// Notes a tree's dependencies, and returns ids that tell its rows apart.
  Ids collect(const Plan& plan);
  Ids collect_join(const Join& join);
  void add_definitions(const std::vector<NamedExpr>& exprs);
  void add_equalities(const std::vector<ExprPtr>& conjuncts);
  /// An id that stands for a row of `plan`, as if the rows were numbered.
  ColumnId number_rows(const Plan& plan);

  std::vector<Dependency> dependencies_;
  ColumnId next_row_number_ = UINT32_MAX;
  Ids identity_;
};

/// True if no left row can match two right rows.
bool has_at_most_one_match(const Join& join);

}  // namespace swathe
