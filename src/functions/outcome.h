// What a kernel can give for inputs within some bounds.
//
// The same rules serve the optimizer, on what it knows of a column, and each call, on the ranges of
// its vectors. Here results are mathematical: they ignore the SQL type, and an end that does not
// fit in 128 bits sticks at the limit.
#pragma once

#include <functional>

#include "functions/function.h"

namespace swathe {

struct Outcome {
  Range range;
  /// The kernel may fault, even at its widest.
  bool faults = false;
};

/// Takes the kernel's inputs. No range is empty.
using OutcomeRule = std::function<Outcome(std::span<const Bounds>)>;

Outcome identity_outcome(std::span<const Bounds> in);
Outcome plus_outcome(std::span<const Bounds> in);
Outcome minus_outcome(std::span<const Bounds> in);
Outcome multiply_outcome(std::span<const Bounds> in);
Outcome divide_outcome(std::span<const Bounds> in);
Outcome modulo_outcome(std::span<const Bounds> in);
Outcome negate_outcome(std::span<const Bounds> in);
Outcome abs_outcome(std::span<const Bounds> in);
Outcome ratio_outcome(std::span<const Bounds> in);

/// For a kernel that cannot fault, and whose results lie in `range` whatever it is given.
OutcomeRule always_within(Range range);

/// For a kernel whose result never falls as its first input rises, that has only constants besides,
/// and that faults only beyond some point on either side. `T` is the type of its result.
template <class Op, class T, class First, class... Constants>
Outcome rising_outcome(std::span<const Bounds> in) {
  bool faults = false;
  const auto at = [&]<size_t... kIndex>(Int128 x, Int128 limit, std::index_sequence<kIndex...>) {
    T out{};
    const auto call = [&] {
      return Op::apply(First(x), Constants(in[kIndex + 1].range.min)..., out);
    };
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
    } else if (call() != Fault::kNone) {
      faults = true;
      return limit;
    }
    return Int128{out};
  };
  const auto constants = std::index_sequence_for<Constants...>();
  const Range range{at(in[0].range.min, kMin<T>, constants),
                    at(in[0].range.max, kMax<T>, constants)};
  return {range, faults};
}

}  // namespace swathe
