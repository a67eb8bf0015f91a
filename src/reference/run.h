// What the operators of one query share, and how they evaluate expressions.
#pragma once

#include <map>

#include "reference/reference.h"
#include "reference/row.h"

namespace swathe::reference {

class Run {
 public:
  Run(const Query& query, Mode mode, const Cancellation& cancellation)
      : query_(query), mode_(mode), cancellation_(cancellation) {}

  Cell evaluate(const Expr& expr, const Scope& scope);
  /// Conjuncts, as WHERE takes them: TRUE, FALSE or poison.
  Cell test(std::span<const ExprPtr> conjuncts, const Scope& scope);
  /// Throws the error, or gives it as poison.
  Cell fail(const SqlError& error) const;

  /// Runs a plan to its end.
  std::vector<Row> rows_of(const Plan& plan, const Scope* outer);
  const Plan& shared_plan(uint32_t index) const { return *query_.shared[index]; }
  /// What a scalar subquery with these rows gives.
  Cell only_value(const std::vector<Row>& rows, const Type& type, Span span) const;
  void check_cancellation() const { cancellation_.check(); }

  const std::vector<Row>& shared_rows(uint32_t index);
  std::vector<Row>& working_table(uint32_t id) { return working_tables_[id]; }

 private:
  Cell call(const Expr& call, const Scope& scope);
  Cell junction(const Expr& junction, const Scope& scope);
  Cell choose_case(const Expr& expr, const Scope& scope);
  Cell attempt(const Expr& expr, const Scope& scope);
  Cell init_value(const Expr& expr);

  const Query& query_;
  const Mode mode_;
  const Cancellation& cancellation_;
  bool under_try_ = false;
  std::map<uint32_t, Cell> init_values_;
  std::map<uint32_t, std::vector<Row>> shared_rows_;
  std::map<uint32_t, std::vector<Row>> working_tables_;
};

/// Three-valued AND, or with `deciding` TRUE, OR. A deciding operand outweighs poison.
Cell combine(bool deciding, const Cell& a, const Cell& b);
Cell negate(Cell cell);

}  // namespace swathe::reference
