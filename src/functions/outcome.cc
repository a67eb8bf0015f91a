#include "functions/outcome.h"

#include "kernel/arithmetic.h"

namespace swathe {
namespace {

/// For an operation whose extremes lie where both operands are at theirs.
template <class Op>
Outcome at_corners(const Range& a, const Range& b, bool (*is_positive)(Int128, Int128)) {
  Outcome outcome{Range::none()};
  for (const Int128 x : {a.min, a.max}) {
    for (const Int128 y : {b.min, b.max}) {
      Int128 corner;
      if (Op::apply(x, y, corner) != Fault::kNone) {
        corner = is_positive(x, y) ? kMax<Int128> : kMin<Int128>;
        outcome.faults = true;
      }
      outcome.range = outcome.range.unite({corner, corner});
    }
  }
  return outcome;
}

bool first_is_positive(Int128 a, Int128 /*b*/) { return a >= 0; }
bool signs_agree(Int128 a, Int128 b) { return (a < 0) == (b < 0); }

}  // namespace

Outcome identity_outcome(std::span<const Bounds> in) { return {in[0].range}; }

Outcome plus_outcome(std::span<const Bounds> in) {
  return at_corners<Plus>(in[0].range, in[1].range, first_is_positive);
}

Outcome minus_outcome(std::span<const Bounds> in) {
  return at_corners<Minus>(in[0].range, in[1].range, first_is_positive);
}

Outcome multiply_outcome(std::span<const Bounds> in) {
  return at_corners<Multiply>(in[0].range, in[1].range, signs_agree);
}

Outcome divide_outcome(std::span<const Bounds> in) {
  Outcome outcome{Range::none(), in[1].range.contains(0)};
  for (const Range& side : {Range{.max = -1}, Range{.min = 1}}) {
    const Range divisors = in[1].range.intersect(side);
    if (divisors.empty()) continue;
    const Outcome part = at_corners<Divide>(in[0].range, divisors, signs_agree);
    outcome = {outcome.range.unite(part.range), outcome.faults || part.faults};
  }
  return outcome;
}

Outcome modulo_outcome(std::span<const Bounds> in) {
  const Int128 limit = std::max<Int128>(abs_outcome(in.subspan(1)).range.max, 1) - 1;
  return {in[0].range.unite({0, 0}).intersect({-limit, limit}), in[1].range.contains(0)};
}

Outcome negate_outcome(std::span<const Bounds> in) {
  return at_corners<Minus>({0, 0}, in[0].range, first_is_positive);
}

Outcome abs_outcome(std::span<const Bounds> in) {
  const Outcome negated = negate_outcome(in);
  const Range& range = in[0].range;
  return {
      {std::max({Int128{0}, range.min, negated.range.min}), std::max(range.max, negated.range.max)},
      negated.faults};
}

Outcome ratio_outcome(std::span<const Bounds> in) { return {{}, in[1].range.contains(0)}; }

OutcomeRule always_within(Range range) {
  return [range](std::span<const Bounds> /*in*/) { return Outcome{range}; };
}

}  // namespace swathe
