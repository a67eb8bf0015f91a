// The shapes of expression that rules look for and make.
#pragma once

#include "optimize/facts.h"

namespace swathe {

using Conjuncts = std::vector<ExprPtr>;

/// Work that is quadratic in a list of conjuncts stops here, since generated SQL can have
/// thousands.
inline constexpr size_t kMaxConjunctsSearched = 512;

inline bool is_column(const ExprPtr& expr) { return expr->kind == ExprKind::kColumn; }
inline bool is_constant(const ExprPtr& expr) { return expr->kind == ExprKind::kConstant; }
inline ExprPtr make_boolean(bool value) { return make_constant(Value::boolean(value)); }

/// True if `plan` outputs every column that the expression reads.
bool reads_only(const Expr& expr, const Plan& plan);
bool has_kind(const Expr& expr, ExprKind kind);
bool contains_expr(std::span<const ExprPtr> exprs, const Expr& expr);
/// True if both give the same for the same rows, every time. Null is the same as null.
bool are_same(const ExprPtr& a, const ExprPtr& b);
bool are_same(const std::vector<ExprPtr>& a, const std::vector<ExprPtr>& b);
bool are_same(const NamedExpr& a, const NamedExpr& b);
bool are_same(const AggregateCall& a, const AggregateCall& b);
/// Appends `expr`, unless an equal one is there and it would decide nothing more.
void add_conjunct(Conjuncts& conjuncts, const ExprPtr& expr);

/// True if `reader` may compute `definition` in place of reading its column. A TRY must not come to
/// hide a fault that happened outside it, and repeated inlining must not double a tree for ever.
bool can_inline(const Expr& definition, const Expr& reader, const Facts& facts);

/// True if equal values of the type are alike in every way, as 0.0 and -0.0 are not.
bool equality_is_identity(const Type& type);

/// `value` where `guard` is TRUE, and NULL elsewhere.
ExprPtr only_if(const ExprPtr& guard, const ExprPtr& value);

/// COALESCE(TRY(predicate IS TRUE), TRUE). It cannot fail and keeps the rows on which the predicate
/// does, so it may run anywhere, as long as the predicate still runs at its written place.
ExprPtr early_form(const ExprPtr& predicate);
/// The predicate that `expr` is the early form of, or null.
ExprPtr early_operand(const Expr& expr);

/// The operands of `=` or IS NOT DISTINCT FROM, if they can be hashed.
std::optional<JoinKey> as_equality(const ExprPtr& expr);
/// The same if one operand reads only `left` and the other only `right`, in that order.
std::optional<JoinKey> as_equality(const ExprPtr& expr, const Plan& left, const Plan& right);
ExprPtr make_equality(const JoinKey& key);

/// `low < high` or `low <= high`, whichever way round it was written.
struct Inequality {
  ExprPtr low;
  ExprPtr high;
  bool strict;
};

std::optional<Inequality> as_inequality(const ExprPtr& expr);

/// The conditions under which a pair makes a mark join's mark TRUE, if it is otherwise FALSE and
/// never NULL.
std::optional<Conjuncts> mark_conditions(const Join& join);

/// The conjuncts of a filter, with ANDs split and what all arms of an OR have in common taken out.
Conjuncts normalize_conjuncts(const Conjuncts& conjuncts, const Facts& facts);
/// A movable predicate on `plan` alone that an OR of ANDs implies, or null.
ExprPtr implied_on(const Expr& predicate, const Plan& plan, const Facts& facts);

/// Adds the columns in which a NULL makes the expression NULL.
void add_strict_columns(const Expr& expr, const Facts& facts, ColumnSet& columns);
/// Adds the columns in which a NULL keeps the predicate from being TRUE.
void add_null_rejected_columns(const Expr& predicate, const Facts& facts, ColumnSet& columns);

}  // namespace swathe
