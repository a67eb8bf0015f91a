#include "expr/column_ops.h"

#include "base/simd.h"
#include "vector/concatenate.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

template <class Operation>
RowMask combine_bytes(const uint8_t* a, const uint8_t* b, size_t size, Operation operation) {
  const Array<uint8_t> result(size);
  vectorized([=, to = result.data()] {
    for (size_t i = 0; i < size; ++i) to[i] = operation(a[i], b[i]);
  });
  return RowMask(result);
}

/// The slots of flat booleans, whatever their validity.
RowMask slots_of(const Vector& flat) {
  if (flat.physical() != Physical::kInt8) return slots_of(with_width(flat, Physical::kInt8));
  return {flat.slot_memory(), flat.size()};
}

RowMask valid_rows(const Vector& vector) {
  if (vector.validity() && !vector.is_constant()) return {vector.validity_memory(), vector.size()};
  return RowMask::filled(vector.size(), !vector.is_null(0));
}

bool is_null_constant(const Vector& vector) { return vector.is_constant() && vector.is_null(0); }

template <class T>
void scatter_slots(const T* __restrict from, Rows rows, T filler, size_t size, T* __restrict to) {
  vectorized([=] { std::fill_n(to, size, filler); });
#pragma clang loop unroll_count(4)
  for (size_t i = 0; i < rows.size(); ++i) to[rows[i]] = from[i];
}

/// The one slot of a constant, in the width of T.
template <class T>
T constant_slot(const Vector& constant) {
  if (!is_integer(constant.physical())) return *constant.data<T>();
  const Int128 wide = dispatch_integer(
      constant.physical(), [&]<class From>() -> Int128 { return *constant.data<From>(); });
  return load_unaligned<T>(&wide);
}

/// Calls `f` with a function from a row to its slot.
template <class T, class F>
void with_slots(const Vector& vector, F f) {
  if (vector.is_constant()) return f([slot = constant_slot<T>(vector)](size_t) { return slot; });
  f([slots = vector.data<T>()](size_t row) { return slots[row]; });
}

/// `a` and `b` are constants, or flat and as wide as `result`.
void blend_slots(const RowMask& mask, const Vector& a, const Vector& b, Vector& result) {
  dispatch_width(result.physical(), [&]<class T>() {
    with_slots<T>(a, [&](auto from_a) {
      with_slots<T>(b, [&](auto from_b) {
        vectorized(
            [=, set = mask.data(), size = size_t{mask.size()}, to = result.mutable_data<T>()] {
              for (size_t i = 0; i < size; ++i) {
                const T x = from_a(i), y = from_b(i);
                to[i] = __builtin_unpredictable(set[i]) ? x : y;
              }
            });
      });
    });
  });
}

StringHeap both_heaps(const StringHeap& a, const StringHeap& b) {
  if (!a.owner || !b.owner || a.owner == b.owner) return a.owner ? a : b;
  return {std::make_shared<const std::pair<Owner, Owner>>(a.owner, b.owner),
          a.durable && b.durable};
}

/// Ignores NULLs. Neither `a` nor `b` is nested or a dictionary vector.
Vector choose_slots(const RowMask& mask, const Vector& a, const Vector& b) {
  if (!is_integer(a.physical())) {
    Vector result = Vector::allocate(a.physical(), mask.size());
    blend_slots(mask, a, b, result);
    result.set_heap(both_heaps(a.heap(), b.heap()));
    return result;
  }
  const Range range = a.range().unite(b.range());
  Vector result = Vector::allocate(narrowest(range), mask.size());
  const auto fit = [&](const Vector& v) {
    return v.is_constant() ? v : with_width(v, result.physical());
  };
  blend_slots(mask, fit(a), fit(b), result);
  result.set_range(range);
  return result;
}

Vector choose_nested(const RowMask& mask, const Vector& a, const Vector& b) {
  const Selection rows(mask.size());
  for (uint32_t i = 0; i < mask.size(); ++i) rows[i] = mask.data()[i] ? i : mask.size() + i;
  const Vector parts[] = {a, b};
  return gather(concatenate(parts), rows);
}

}  // namespace

Vector RowMask::as_booleans() const {
  Vector booleans = Vector::view(Physical::kInt8, size_, bytes_);
  booleans.set_range({0, 1});
  return booleans;
}

RowMask operator&(const RowMask& a, const RowMask& b) {
  return combine_bytes(a.data(), b.data(), a.size(), std::bit_and<uint8_t>());
}

RowMask operator|(const RowMask& a, const RowMask& b) {
  return combine_bytes(a.data(), b.data(), a.size(), std::bit_or<uint8_t>());
}

RowMask operator~(const RowMask& a) {
  return combine_bytes(a.data(), a.data(), a.size(), [](uint8_t x, uint8_t) { return x ^ 1; });
}

RowMask operator-(const RowMask& a, const RowMask& b) {
  return combine_bytes(a.data(), b.data(), a.size(), [](uint8_t x, uint8_t y) { return x & ~y; });
}

RowMask true_rows(const Vector& booleans) {
  if (!booleans.is_flat()) return true_rows(flatten(booleans));
  return booleans.validity() ? slots_of(booleans) & valid_rows(booleans) : slots_of(booleans);
}

RowMask false_rows(const Vector& booleans) {
  if (!booleans.is_flat()) return false_rows(flatten(booleans));
  return booleans.validity() ? valid_rows(booleans) - slots_of(booleans) : ~slots_of(booleans);
}

Vector combine_booleans(const Vector& a, const Vector& b, bool any) {
  const RowMask is_true = any ? true_rows(a) | true_rows(b) : true_rows(a) & true_rows(b);
  Vector result = is_true.as_booleans();
  if (a.validity() || b.validity()) {
    const RowMask is_false = any ? false_rows(a) & false_rows(b) : false_rows(a) | false_rows(b);
    result.set_validity((is_true | is_false).memory());
  }
  return result;
}

Vector null_outside(const Vector& vector, const RowMask& kept) {
  if (is_null_constant(vector)) return vector;
  Vector result = vector.is_constant() ? flatten(vector) : vector;
  result.set_validity(both_valid(result.validity_memory(), kept.memory(), kept.size()));
  return result;
}

Vector filter(const Vector& vector, const RowMask& kept, Rows rows) {
  const size_t width = width_of(vector.slot_physical());
  const bool dense = rows.size() * 4 > kept.size() && width > 0 && width <= 8;
  return dense ? compress(vector, kept.bytes(), rows.size()) : gather(vector, rows);
}

Vector scatter(const Vector& values, Rows rows, uint32_t size) {
  if (values.is_constant()) return values.slice(0, size);
  if (values.physical() >= Physical::kList) {
    const Selection from(size, 0);
    for (uint32_t i = 0; i < rows.size(); ++i) from[rows[i]] = i;
    return gather(values, from);
  }
  Vector result = values.allocate_like(size);
  dispatch_width(values.slot_physical(), [&]<class T>() {
    scatter_slots(values.data<T>(), rows, *values.data<T>(), size, result.mutable_data<T>());
  });
  if (values.validity()) result.set_validity(scatter(valid_rows(values), rows, size).memory());
  return result;
}

RowMask scatter(const RowMask& mask, Rows rows, uint32_t size) {
  const Array<uint8_t> result(size);
  scatter_slots(mask.data(), rows, uint8_t{0}, size, result.data());
  return RowMask(result);
}

Vector choose(const RowMask& mask, const Vector& a, const Vector& b) {
  if (is_null_constant(b)) return null_outside(a, mask);
  if (is_null_constant(a)) return null_outside(b, ~mask);
  if (a.physical() >= Physical::kList) return choose_nested(mask, a, b);
  if (a.is_dictionary() && b.is_dictionary() && a.dictionary() == b.dictionary()) {
    return Vector::encoded(choose(mask, a.codes(), b.codes()), a.dictionary());
  }
  if (a.is_dictionary()) return choose(mask, flatten(a), b);
  if (b.is_dictionary()) return choose(mask, a, flatten(b));

  Vector result = choose_slots(mask, a, b);
  if (a.validity() || b.validity()) {
    const Vector valid =
        choose_slots(mask, valid_rows(a).as_booleans(), valid_rows(b).as_booleans());
    result.set_validity(valid.slot_memory());
  }
  return result;
}

}  // namespace swathe
