// Moments in vectors, where they are structs with a DOUBLE field for each of their numbers.
#pragma once

#include "kernel/moments.h"
#include "vector/reshape.h"

namespace swathe {

template <int N>
inline constexpr size_t kMomentFields = sizeof(Moments<N>) / sizeof(double);

/// NULL reads as the moments of no rows.
template <int N>
Array<Moments<N>> read_moments(const Vector& structs) {
  const size_t size = structs.size();
  const Array<Moments<N>> moments(size);
  auto* numbers = reinterpret_cast<double*>(moments.data());
  for (size_t f = 0; f < kMomentFields<N>; ++f) {
    const Vector field = flatten(structs.children()[f]);
    const double* from = field.data<double>();
    for (size_t i = 0; i < size; ++i) numbers[i * kMomentFields<N> + f] = from[i];
  }
  for (size_t i = 0; structs.validity() && i < size; ++i) {
    if (structs.is_null(i)) moments[i] = {};
  }
  return moments;
}

template <int N>
Vector moments_vector(const Array<Moments<N>>& moments) {
  const size_t size = moments.size();
  std::vector<Vector> fields;
  double* to[kMomentFields<N>];
  for (double*& slots : to) {
    slots = fields.emplace_back(Vector::allocate(Physical::kDouble, size)).mutable_data<double>();
  }
  const auto* from = reinterpret_cast<const double*>(moments.data());
  for (size_t i = 0; i < size; ++i) {
    for (double* slots : to) slots[i] = *from++;
  }
  return Vector::structure(size, std::move(fields));
}

/// Whether each struct is known to stand for one row of finite values, which are its origins.
inline bool are_single_rows(const Vector& structs) {
  const Vector& counts = structs.children()[0];
  return counts.is_constant() && *counts.data<double>() == 1 &&
         structs.children().back().is_constant();
}

}  // namespace swathe
