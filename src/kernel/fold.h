// The updates that aggregates are made of. Each is associative and commutative, so the same update
// takes in a row and merges two partial results.
#pragma once

#include "kernel/order.h"

namespace swathe {

/// The caller picks a State that cannot overflow.
struct SumFold {
  template <class State, class T>
  SWATHE_KERNEL static void update(State& state, T x) {
    state += x;
  }
};

struct MinFold {
  template <class T>
  SWATHE_KERNEL static void update(T& state, const T& x) {
    state = is_less(x, state) ? x : state;
  }
};

struct MaxFold {
  template <class T>
  SWATHE_KERNEL static void update(T& state, const T& x) {
    state = is_less(state, x) ? x : state;
  }
};

struct ProductFold {
  SWATHE_KERNEL static void update(double& state, double x) { state *= x; }
};

struct BitAndFold {
  template <SignedInteger T>
  SWATHE_KERNEL static void update(T& state, T x) {
    state &= x;
  }
};

struct BitOrFold {
  template <SignedInteger T>
  SWATHE_KERNEL static void update(T& state, T x) {
    state |= x;
  }
};

struct BitXorFold {
  template <SignedInteger T>
  SWATHE_KERNEL static void update(T& state, T x) {
    state ^= x;
  }
};

}  // namespace swathe
