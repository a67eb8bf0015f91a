// What variance, covariance and regression keep of the values of N variables.
//
// Sums of squares are kept about the mean, and updated as Youngs and Cramer do. Plain sums are kept
// about one of the values, so that a small spread survives among large numbers.
#pragma once

#include "kernel/prelude.h"

namespace swathe {

/// All zeros for no rows.
template <int N>
struct Moments {
  static constexpr int kPairs = N * (N + 1) / 2;

  double count;
  double origin[N];  ///< Finite.
  double offset[N];  ///< The sum of the distances from the origin.
  /// For each pair of variables, the sum of the products of their distances from their means. NaN
  /// if either has had a value that is not finite.
  double spread[kPairs];

  /// Where the spread of variables i <= j is.
  SWATHE_KERNEL static constexpr int pair(int i, int j) { return j * (j + 1) / 2 + i; }

  SWATHE_KERNEL static Moments of_finite_row(const double (&values)[N]) {
    Moments row{1};
    for (int i = 0; i < N; ++i) row.origin[i] = values[i];
    return row;
  }

  SWATHE_KERNEL static Moments of_row(const double (&values)[N]) {
    Moments row = of_finite_row(values);
    for (int j = 0; j < N; ++j) {
      if (!__builtin_isfinite(values[j])) row.origin[j] = 0, row.offset[j] = values[j];
      for (int i = 0; i <= j; ++i) {
        const bool finite = __builtin_isfinite(values[i]) && __builtin_isfinite(values[j]);
        row.spread[pair(i, j)] = finite ? 0 : __builtin_nan("");
      }
    }
    return row;
  }

  SWATHE_KERNEL double sum(int i) const { return origin[i] * count + offset[i]; }
};

struct MomentsFold {
  template <int N>
  SWATHE_KERNEL static void update(Moments<N>& state, const Moments<N>& more) {
    if (more.count == 0) return;
    if (state.count == 0) {
      state = more;
      return;
    }
    double gap[N];  // Between the means, times both counts.
    for (int i = 0; i < N; ++i) {
      const double offset = more.offset[i] + (more.origin[i] - state.origin[i]) * more.count;
      gap[i] = offset * state.count - state.offset[i] * more.count;
      state.offset[i] += offset;
    }
    const double divisor = state.count * more.count * (state.count + more.count);
    state.count += more.count;
    for (int j = 0; j < N; ++j) {
      for (int i = 0; i <= j; ++i) {
        const double between = N == 1 ? gap[i] * gap[j] / divisor : gap[i] * gap[j] * (1 / divisor);
        state.spread[Moments<N>::pair(i, j)] += more.spread[Moments<N>::pair(i, j)] + between;
      }
    }
  }
};

}  // namespace swathe
