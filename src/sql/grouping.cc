#include "sql/grouping.h"

namespace swathe::binding {
namespace {

bool same_value(const ExprPtr& a, const ExprPtr& b) {
  return a && b ? same_expr(*a, *b) && is_deterministic(*a) : a == b;
}

bool same_call(const AggregateCall& a, const AggregateCall& b) {
  return a.function->name == b.function->name && a.distinct == b.distinct &&
         same_value(a.filter, b.filter) && std::ranges::equal(a.args, b.args, same_value);
}

uint64_t hash_call(const AggregateCall& call) {
  return (call.args.empty() ? 0 : hash_expr(*call.args[0])) +
         (call.filter ? hash_expr(*call.filter) : 0);
}

}  // namespace

Grouping::Grouping(Context& context, PlanPtr input)
    : context_(context), input_(std::move(input)), input_columns_(column_set(*input_)) {}

ExprPtr Grouping::add_key(ExprPtr key, Steps steps) {
  const Span span = key->span;
  for (const NamedExpr& known : keys_) {
    if (same_expr(*known.expr, *key)) return make_column(known.column, span);
  }
  steps_.insert(steps_.end(), steps.begin(), steps.end());
  const bool is_column = key->kind == ExprKind::kColumn;
  keys_.push_back(context_.define(key, is_column ? key->name : "key"));
  ExprPtr column = make_column(keys_.back().column, span);
  if (is_column) {
    column_keys_[key->id] = column;
  } else if (key->kind != ExprKind::kConstant) {
    computed_keys_[column->id] = key;
  }
  return column;
}

ExprPtr Grouping::add_call(AggregateCall call, Steps steps) {
  const uint64_t hash = hash_call(call);
  for (auto [known, end] = calls_by_hash_.equal_range(hash); known != end; ++known) {
    const AggregateCall& earlier = calls_[known->second];
    if (same_call(earlier, call)) return make_column(earlier.column, call.span);
  }
  steps_.insert(steps_.end(), steps.begin(), steps.end());
  call.column = context_.new_column(call.function->result, call.function->name);
  calls_by_hash_.emplace(hash, calls_.size());
  calls_.push_back(std::move(call));
  return make_column(calls_.back().column, calls_.back().span);
}

ExprPtr Grouping::as_key(const ExprPtr& expr) const {
  const bool is_leaf = expr->kind == ExprKind::kColumn || expr->kind == ExprKind::kConstant;
  if (is_leaf || computed_keys_.empty()) return expr;
  // Parts of it may be keys already, as a + 1 is in GROUP BY a + 1, (a + 1) * b.
  const ExprPtr written = substitute(expr, computed_keys_);
  for (const NamedExpr& key : keys_) {
    if (same_expr(*key.expr, *written)) return make_column(key.column, expr->span);
  }
  return expr;
}

ExprPtr Grouping::regroup(const ExprPtr& expr) const {
  return transform(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind != ExprKind::kColumn || !input_columns_.contains(part->id)) return nullptr;
    if (const auto key = column_keys_.find(part->id); key != column_keys_.end()) return key->second;
    throw SqlError(ErrorCode::kGrouping, part->span,
                   "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate "
                   "function",
                   part->name);
  });
}

void Grouping::regroup(Steps& steps) const {
  map_steps(steps, [&](const ExprPtr& expr) { return regroup(expr); });
}

PlanPtr Grouping::finish() {
  return make_plan<Aggregate>(add_steps(context_, input_, std::move(steps_)), keys_, calls_);
}

}  // namespace swathe::binding
