// Evaluates expressions a batch at a time. A fallible operand runs only on the rows that reach it.
#pragma once

#include "base/settings.h"
#include "expr/expr.h"

namespace swathe {

/// Expressions compiled together, so that what they have in common is computed once. Immutable, and
/// shared by all workers.
class ExprProgram {
 public:
  /// `layout` gives the id of each column of the input batches. Init values must have been
  /// replaced.
  ExprProgram(std::vector<ExprPtr> exprs, std::span<const ColumnId> layout,
              GuardStrategy strategy = GuardStrategy::kAuto);
  ~ExprProgram();

 private:
  friend class Evaluator;
  struct Code;
  std::unique_ptr<const Code> code_;
};

/// One worker's state for running a program, such as its results for dictionary entries.
class Evaluator {
 public:
  explicit Evaluator(std::shared_ptr<const ExprProgram> program);
  Evaluator(Evaluator&&) noexcept;
  ~Evaluator();

  /// One vector for each expression, in any encoding. Throws a SqlError if a row that reaches an
  /// operand fails in it; the evaluator can be used again after that.
  std::vector<Vector> evaluate(const Batch& input);

  /// Takes the expressions as the conjuncts of a WHERE clause, and returns the rows for which all
  /// are TRUE, in ascending order. A row that is FALSE or NULL in one does not reach the next.
  Selection select(const Batch& input);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace swathe
