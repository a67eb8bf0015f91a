// sum(x + 1), sum(x + 2) => sum(x) + 1 * count(x), sum(x) + 2 * count(x).
//
// However many such sums there are, each row then goes into one sum and one count. Where x is NULL
// in all of a group's rows, or there are none, sum(x) is NULL and so is the whole.
#include "optimize/passes.h"
#include "optimize/predicates.h"

namespace swathe {
namespace {

/// The argument of an integer sum, as `value + offset` or `value - offset`.
struct Shifted {
  ExprPtr value;
  ExprPtr offset;  ///< A constant, or null if the value stands alone.
  bool subtracts = false;
};

/// Only for an expression that cannot fail, whose casts therefore change no value.
ExprPtr without_integer_casts(ExprPtr expr) {
  while (expr->is_call("cast") && expr->args[0]->type.is_integer()) expr = expr->args[0];
  return expr;
}

std::optional<Shifted> as_shifted(const AggregateCall& call, const Plan& input,
                                  const Facts& facts) {
  if (call.function->name != "sum" || call.distinct || !call.order.empty() ||
      !call.args[0]->type.is_integer() || !facts.is_movable(*call.args[0]) ||
      facts.can_overflow(call, input)) {
    return std::nullopt;
  }
  const ExprPtr whole = without_integer_casts(call.args[0]);
  const bool subtracts = whole->is_call("minus");
  const auto is_integer = [](const ExprPtr& expr) { return expr->type.is_integer(); };
  if ((subtracts || whole->is_call("plus")) && std::ranges::all_of(whole->args, is_integer)) {
    const ExprPtr &left = whole->args[0], &right = whole->args[1];
    if (is_constant(right)) return Shifted{without_integer_casts(left), right, subtracts};
    if (is_constant(left) && !subtracts) return Shifted{without_integer_casts(right), left};
  }
  return Shifted{whole, nullptr};
}

/// The sums of one value under one filter.
struct Family {
  ExprPtr value;
  ExprPtr filter;
  std::vector<std::pair<const AggregateCall*, Shifted>> members;

  bool gains() const {
    const auto has_offset = [](const auto& member) { return member.second.offset != nullptr; };
    return members.size() > 1 && std::ranges::any_of(members, has_offset);
  }
};

std::vector<Family> families_of(const Grouping& grouping, const Facts& facts) {
  std::vector<Family> families;
  std::unordered_multimap<uint64_t, size_t> by_hash;
  for (const AggregateCall& call : grouping.calls) {
    const std::optional<Shifted> shifted = as_shifted(call, *grouping.input, facts);
    if (!shifted) continue;
    const uint64_t hash = hash_expr(*shifted->value) + (call.filter ? hash_expr(*call.filter) : 0);
    const auto [begin, end] = by_hash.equal_range(hash);
    auto found = std::find_if(begin, end, [&](const auto& entry) {
      const Family& family = families[entry.second];
      return are_same(family.value, shifted->value) && are_same(family.filter, call.filter);
    });
    if (found == end) {
      found = by_hash.emplace(hash, families.size());
      families.push_back({shifted->value, call.filter, {}});
    }
    families[found->second].members.emplace_back(&call, *shifted);
  }
  return families;
}

ExprPtr from_totals(const AggregateCall& call, const Shifted& shifted, const ExprPtr& sum,
                    const ExprPtr& count) {
  const auto widened = [&](const ExprPtr& expr) {
    return make_cast(expr, call.column.type, CastContext::kExplicit, call.span);
  };
  if (!shifted.offset) return widened(sum);
  const ExprPtr shift =
      make_call("multiply", {fold_constants(widened(shifted.offset)), widened(count)}, call.span);
  return widened(make_call(shifted.subtracts ? "minus" : "plus", {widened(sum), shift}, call.span));
}

}  // namespace

PlanPtr share_shifted_sums(Context& context, const PlanPtr& plan) {
  const std::optional<Grouping> grouping = as_grouping(*plan);
  if (!grouping || grouping->calls.size() < 2) return nullptr;
  std::vector<AggregateCall> calls;
  Substitution results;
  for (const Family& family : families_of(*grouping, context.facts)) {
    if (!family.gains()) continue;
    const auto total = [&](std::string_view name) {
      calls.push_back(
          make_aggregate_call(context, name, {family.value}, family.members[0].first->span));
      calls.back().filter = family.filter;
      return make_column(calls.back().column);
    };
    const ExprPtr sum = total("sum");
    if (context.facts.can_overflow(calls.back(), *grouping->input)) return nullptr;
    const ExprPtr count = total("count");
    for (const auto& [call, shifted] : family.members) {
      results[call->column.id] = from_totals(*call, shifted, sum, count);
    }
  }
  if (results.empty()) return nullptr;
  for (const AggregateCall& call : grouping->calls) {
    if (!results.contains(call.column.id)) calls.push_back(call);
  }
  const PlanPtr totals = regrouped(*plan, grouping->input, grouping->keys, std::move(calls));
  context.facts.learn(*totals);
  const auto can_fail = [&](const auto& result) { return context.facts.can_fail(*result.second); };
  if (std::ranges::any_of(results, can_fail)) return nullptr;
  return project_to(totals, plan->columns(), results);
}

}  // namespace swathe
