// Turns a join's equalities into hash keys.
//
// A key is computed for every row of its input, so only an operand that cannot fail becomes one.
// Where that leaves a join without keys, it hashes TRY(operand), and a second join pairs the rows
// that fault, of which there are usually none, with the other input, so that they raise their error
// if they reach it.
#include <utility>

#include "optimize/passes.h"
#include "optimize/predicates.h"

namespace swathe {
namespace {

ExprPtr faults(const ExprPtr& operand) {
  return make_call("is_null", {make_try(make_call("is_null", {operand}))});
}

/// Joins the rows of `side` on which `operand` faults with `other`, and outputs `columns`. Only an
/// early form lets such a pair pass, and only inner joins hold those, so a mark is never read.
PlanPtr join_faulting_rows(const Facts& facts, const Join& join, const ExprPtr& operand,
                           const std::vector<Column>& columns) {
  const bool on_left = reads_only(*operand, *join.left);
  const PlanPtr& side = on_left ? join.left : join.right;
  Conjuncts tests;
  for (const ExprPtr& condition : join.conditions) {
    if (reads_only(*condition, *side) && facts.is_movable(*condition)) tests.push_back(condition);
  }
  tests.push_back(faults(operand));
  const PlanPtr pairs = make_join(JoinKind::kInner, on_left ? join.right : join.left,
                                  make_filter(side, std::move(tests)), join.conditions);
  Substitution mark;
  if (join.kind == JoinKind::kMark) mark[join.mark.id] = make_boolean(false);
  return project_to(pairs, columns, mark);
}

/// For a left input that is a recursion's working table, past which one table should be built for
/// all rounds. It holds each right row twice: under its key, and for the left rows that fault.
PlanPtr hash_beside_faults(Context& context, Join join, const JoinKey& key,
                           const std::vector<Column>& columns) {
  const Values both{{context.new_column(TypeId::kBoolean, "faults")},
                    {{make_boolean(false)}, {make_boolean(true)}}};
  const ExprPtr for_faults = make_column(both.columns[0]);
  const ExprPtr can_match = make_or({for_faults, make_call("is_not_null", {key.right})});
  join.right = make_join(JoinKind::kInner, join.right, make_plan<Values>(both), {can_match});
  join.keys = {{faults(key.left), for_faults},
               {make_try(key.left), only_if(make_call("not", {for_faults}), key.right), true}};
  return project_to(make_plan<Join>(std::move(join)), columns);
}

bool streams_working_table(const Join& join) {
  return join.kind != JoinKind::kFull && !is_mirrored(join.kind) && reads_working_table(*join.left);
}

PlanPtr hash_fallible_equality(Context& context, Join join, JoinKey key,
                               const std::vector<Column>& columns) {
  join.left = context.copyable(join.left);
  join.right = context.copyable(join.right);
  UnionAll all{{}, columns};
  for (ExprPtr* operand : {&key.left, &key.right}) {
    if (!context.facts.can_fail(**operand)) continue;
    all.inputs.push_back(context.copy(join_faulting_rows(context.facts, join, *operand, columns)));
    *operand = make_try(*operand);
  }
  join.keys.push_back(std::move(key));
  all.inputs.push_back(context.copy(make_plan<Join>(std::move(join))));
  return make_plan<UnionAll>(std::move(all));
}

}  // namespace

PlanPtr find_join_keys(Context& context, const PlanPtr& plan) {
  const auto* original = plan->as<Join>();
  if (!original || original->conditions.empty()) return nullptr;
  Join join = *original;
  // The test of a correlated IN is one more key, unless it can be NULL.
  if (join.test && context.facts.is_movable(*join.test) && mark_conditions(join)) {
    join.conditions.push_back(std::exchange(join.test, nullptr));
  }
  for (const ExprPtr& condition :
       normalize_conjuncts(std::exchange(join.conditions, {}), context.facts)) {
    std::optional<JoinKey> key = as_equality(condition, *join.left, *join.right);
    if (!key || !context.facts.is_movable(*condition)) {
      join.conditions.push_back(condition);
      continue;
    }
    key->nulls_equal = key->nulls_equal && can_be_null(*key->left, *join.left) &&
                       can_be_null(*key->right, *join.right);
    join.keys.push_back(std::move(*key));
  }
  for (size_t i = 0; i < join.conditions.size() && join.keys.empty(); ++i) {
    const ExprPtr& condition = join.conditions[i];
    const ExprPtr early = join.kind == JoinKind::kInner ? early_operand(*condition) : nullptr;
    const auto key = as_equality(early ? early : condition, *join.left, *join.right);
    if (!key || key->nulls_equal || !is_deterministic(*condition)) continue;
    if (streams_working_table(join) && !context.facts.can_fail(*key->right)) {
      return hash_beside_faults(context, std::move(join), *key, plan->columns());
    }
    if (Context::can_share(*join.left) && Context::can_share(*join.right)) {
      return hash_fallible_equality(context, std::move(join), *key, plan->columns());
    }
  }
  return make_plan<Join>(std::move(join));
}

}  // namespace swathe
