#include "vector/reshape.h"

#include <utility>

#include "base/simd.h"
#include "vector/nested.h"
#include "vector/prefetch.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

template <class T, class Index>
void gather_stretch(std::span<const T> from, const Index* __restrict rows, size_t size,
                    T* __restrict to) {
  // Rows that are close together at both ends most likely ascend, which processors foresee.
  const auto reach = static_cast<size_t>(rows[size - 1] - rows[0]);
  for_each_access(
      size, reach / 16 < size ? 0 : from.size_bytes(), [=](size_t i) { return &from[rows[i]]; },
      [=](size_t i) { to[i] = from[rows[i]]; });
}

template <class T, class Index>
void gather_slots(std::span<const T> from, const Index* rows, size_t size, T* to) {
  for_each_stretch(size, [=](size_t begin, size_t end) {
    gather_stretch(from, rows + begin, end - begin, to + begin);
  });
}

/// A flat or dictionary vector's slots at `rows`, without its NULLs.
template <class Index>
Vector gather_slots(const Vector& vector, const Index* rows, uint32_t size) {
  if (vector.slot_physical() == Physical::kStruct) {
    if constexpr (std::is_same_v<Index, uint32_t>) {
      std::vector<Vector> fields;
      for (const Vector& field : vector.children()) fields.push_back(gather(field, {rows, size}));
      return Vector::structure(size, std::move(fields));
    } else {
      const Selection wide(size);
      std::copy_n(rows, size, wide.data());
      return gather_slots(vector, wide.data(), size);
    }
  }
  Vector result = vector.allocate_like(size);
  dispatch_width(vector.slot_physical(), [&]<class T>() {
    gather_slots(std::span(vector.data<T>(), vector.size()), rows, size, result.mutable_data<T>());
  });
  return result;
}

Vector flatten_constant(const Vector& vector) {
  Vector result = vector.allocate_like(vector.size());
  dispatch_width(vector.physical(), [&]<class T>() {
    fill_in_stretches(result.mutable_data<T>(), vector.size(), *vector.data<T>());
  });
  if (vector.is_null(0)) result.set_validity(Array<uint8_t>(vector.size(), 0).memory());
  return result;
}

size_t long_string_bytes(const Vector& strings) {
  size_t bytes = 0;
  for_each_stretch(strings.size(), [&](size_t begin, size_t end) {
    for (const String& string : std::span(strings.data<String>() + begin, end - begin)) {
      bytes += string.is_inline() ? 0 : string.size();
    }
  });
  return bytes;
}

bool borrows_strings(const Vector& vector) {
  return vector.is_flat() && vector.physical() == Physical::kString && vector.heap().owner &&
         !vector.heap().durable;
}

/// Lists or structs with `change` applied to their children.
Vector map_children(const Vector& nested, Vector (*change)(const Vector&)) {
  std::vector<Vector> children;
  for (const Vector& child : nested.children()) children.push_back(change(child));
  if (nested.physical() == Physical::kList) return with_elements(nested, std::move(children[0]));
  return with_nulls(Vector::structure(nested.size(), std::move(children)),
                    nested.validity_memory());
}

}  // namespace

Vector gather(const Vector& vector, Rows rows) {
  if (vector.is_constant()) return vector.slice(0, rows.size());
  Vector result = gather_slots(vector, rows.data(), rows.size());
  if (vector.validity()) {
    const Array<uint8_t> valid(rows.size());
    gather_slots(std::span(vector.validity(), vector.size()), rows.data(), rows.size(),
                 valid.data());
    result.set_validity(valid.memory());
  }
  return result;
}

Batch gather(const Batch& batch, Rows rows) {
  Batch result{static_cast<uint32_t>(rows.size())};
  result.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) result.columns.push_back(gather(column, rows));
  return result;
}

Batch slice(const Batch& batch, uint32_t begin, uint32_t size) {
  Batch result{size};
  result.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) result.columns.push_back(column.slice(begin, size));
  return result;
}

Vector flatten(const Vector& vector) {
  if (vector.is_flat()) return vector;
  if (vector.is_constant()) return flatten_constant(vector);
  Vector result = dispatch_integer(vector.slot_physical(), [&]<class Code>() {
    return gather_slots(*vector.dictionary(), vector.data<Code>(), vector.size());
  });
  result.set_validity(vector.validity_memory());
  return result;
}

Vector with_width(const Vector& integers, Physical physical) {
  if (integers.is_dictionary()) return with_width(flatten(integers), physical);
  if (integers.physical() == physical) return integers;
  if (integers.is_constant()) {
    return with_width(flatten(integers.slice(0, 1)), physical).repeat(0, integers.size());
  }
  Vector result = Vector::allocate(physical, integers.size());
  for_each_stretch(integers.size(), [&](size_t begin, size_t end) {
    dispatch_integer(integers.physical(), [&]<class From>() {
      dispatch_integer(physical, [&]<class To>() {
        vectorized([from = integers.data<From>() + begin, to = result.mutable_data<To>() + begin,
                    size = end - begin] {
          for (size_t i = 0; i < size; ++i) to[i] = static_cast<To>(from[i]);
        });
      });
    });
  });
  result.set_range(integers.range());
  result.set_validity(integers.validity_memory());
  return result;
}

Range measure_range(const Vector& integers) {
  if (integers.size() == 0) return {0, 0};
  return dispatch_integer(integers.physical(), [&]<class T>() {
    return vectorized([slots = integers.data<T>(), size = size_t{integers.size()}] {
      T min = slots[0], max = slots[0];
      for (size_t i = 0; i < size; ++i) {
        min = slots[i] < min ? slots[i] : min;
        max = slots[i] > max ? slots[i] : max;
      }
      return Range{min, max};
    });
  });
}

Vector own_strings(const Vector& vector) {
  if (vector.physical() == Physical::kList) return map_children(trim_lists(vector), own_strings);
  if (vector.physical() == Physical::kStruct) return map_children(vector, own_strings);
  // A dictionary with more entries than there are rows would be mostly dead weight.
  if (vector.is_dictionary() && borrows_strings(*vector.dictionary()) &&
      vector.dictionary()->size() > std::max(vector.size(), 1024U)) {
    return own_strings(flatten(vector));
  }
  if (!borrows_strings(vector)) return vector;
  Vector result = vector.allocate_like(vector.size());
  const Array<char> bytes(long_string_bytes(vector));
  char* next = bytes.data();
  const auto own = [&](const String& string) {
    if (string.is_inline()) return string;
    char* copy = std::exchange(next, next + string.size());
    __builtin_memcpy(copy, string.data(), string.size());
    return String(copy, string.size());
  };
  for_each_stretch(vector.size(), [&](size_t begin, size_t end) {
    const String* strings = vector.data<String>();
    std::transform(strings + begin, strings + end, result.mutable_data<String>() + begin, own);
  });
  result.set_heap({bytes.memory()});
  result.set_validity(vector.validity_memory());
  return result;
}

Batch own_strings(const Batch& batch) {
  Batch result{batch.size};
  for (const Vector& column : batch.columns) result.columns.push_back(own_strings(column));
  return result;
}

Vector make_durable(Vector vector) {
  if (vector.physical() >= Physical::kList) {
    return map_children(vector, [](const Vector& child) { return make_durable(child); });
  }
  if (!vector.is_dictionary()) vector.set_heap({vector.heap().owner, true});
  return vector;
}

Vector make_transient(Vector vector) {
  if (vector.physical() >= Physical::kList) {
    return map_children(vector, [](const Vector& child) { return make_transient(child); });
  }
  if (!vector.is_dictionary()) vector.set_heap({vector.heap().owner, false});
  return vector;
}

size_t estimate_bytes(const Batch& batch) {
  size_t bytes = 0;
  for (const Vector& column : batch.columns) {
    if (!column.is_constant()) bytes += column.size() * width_of(column.slot_physical());
    if (borrows_strings(column)) bytes += long_string_bytes(column);
    if (column.physical() == Physical::kList) {
      // Any run of as many elements as the rows use will do for an estimate.
      const Vector& elements = elements_of(column);
      const uint32_t used = std::min<uint64_t>(count_elements(column), elements.size());
      bytes += estimate_bytes({used, {elements.slice(0, used)}});
    } else if (column.physical() == Physical::kStruct) {
      bytes += estimate_bytes({0, {column.children().begin(), column.children().end()}});
    }
  }
  return bytes;
}

}  // namespace swathe
