#include "functions/aggregate_folds.h"

#include "base/simd.h"
#include "functions/aggregate_moments.h"
#include "kernel/sketch.h"
#include "vector/key.h"
#include "vector/nested.h"

namespace swathe {
namespace {

Vector constant_like(const Vector& argument, int64_t x) {
  Vector constant = Vector::constant(Value::bigint(x), argument.size());
  if (!argument.validity()) return constant;
  if (!argument.is_constant()) constant = flatten(constant);
  constant.set_validity(argument.validity_memory());
  return constant;
}

/// A BIGINT for each slot of type T, with the same NULLs.
template <class T, class Map>
Vector map_to_integers(const Vector& flat, Map map) {
  Vector result = Vector::allocate(Physical::kInt64, flat.size());
  std::transform(flat.data<T>(), flat.data<T>() + flat.size(), result.mutable_data<int64_t>(), map);
  result.set_validity(flat.validity_memory());
  return result;
}

int64_t half_of(Int128 x, bool high) {
  const auto low = static_cast<int64_t>(x);
  return high ? static_cast<int64_t>((x - low) >> 64) : low;
}

Vector half_of(const Vector& argument, bool high) {
  if (Range::of<int64_t>().contains(argument.range())) {
    return high ? constant_like(argument, 0) : argument;
  }
  return map_to_integers<Int128>(flatten(argument), [high](Int128 x) { return half_of(x, high); });
}

/// The argument has at most 64 bits.
Vector half_of_square(const Vector& argument, bool high) {
  const Int128 largest = std::max(-argument.range().min, argument.range().max);
  if (!Range::of<int32_t>().contains(argument.range())) {
    return map_to_integers<int64_t>(with_width(flatten(argument), Physical::kInt64),
                                    [high](int64_t x) { return half_of(Int128{x} * x, high); });
  }
  if (high) return constant_like(argument, 0);
  Vector squares = map_to_integers<int32_t>(with_width(flatten(argument), Physical::kInt32),
                                            [](int64_t x) { return x * x; });
  squares.set_range({0, largest * largest});
  return squares;
}

template <auto kPart>
Vector part_of(const Vector& intervals) {
  return map_to_integers<Interval>(flatten(intervals), [](const Interval& x) { return x.*kPart; });
}

Vector lists_of_one(Vector elements) {
  const Array<ListEntry> entries(elements.size());
  ListEntry* to = entries.data();
  for (uint32_t i = 0, size = elements.size(); i < size; ++i) to[i] = {i, 1};
  return Vector::list(entries, std::move(elements));
}

Vector marks_of(const Vector& argument) {
  const Array<uint64_t> hashes = hash_rows({&argument, 1}, argument.size());
  Vector marks = Vector::allocate(Physical::kInt32, argument.size());
  vectorized([from = hashes.data(), to = marks.mutable_data<int32_t>(), size = hashes.size()] {
    for (size_t i = 0; i < size; ++i) to[i] = Sketch::mark_of_hash(from[i]);
  });
  marks.set_range({0, Sketch::kHighestMark});
  return marks;
}

bool all_finite(const Vector& flat) {
  return vectorized([values = flat.data<double>(), size = size_t{flat.size()}] {
    uint64_t others = 0;
    for (size_t i = 0; i < size; ++i) others |= !__builtin_isfinite(values[i]);
    return others == 0;
  });
}

template <int N>
Vector moments_of(std::span<const Vector> arguments) {
  const uint32_t size = arguments[0].size();
  std::vector<Vector> fields{Vector::constant(Value::floating(TypeId::kDouble, 1), size)};
  for (const Vector& argument : arguments) {
    fields.push_back(flatten(argument));
    fields.back().set_validity(nullptr);
  }
  if (std::all_of(fields.begin() + 1, fields.end(), all_finite)) {
    fields.resize(kMomentFields<N>, Vector::constant(Value::floating(TypeId::kDouble, 0), size));
    return Vector::structure(size, std::move(fields));
  }
  const Array<Moments<N>> moments(size);
  for (uint32_t row = 0; row < size; ++row) {
    double values[N];
    for (int i = 0; i < N; ++i) values[i] = fields[1 + i].data<double>()[row];
    moments[row] = Moments<N>::of_row(values);
  }
  return moments_vector(moments);
}

Vector positions(int64_t first, uint32_t size, int64_t sign) {
  Vector result = Vector::allocate(Physical::kInt64, size);
  int64_t* to = result.mutable_data<int64_t>();
  for (int64_t i = 0; i < size; ++i) to[i] = sign * (first + i);
  const Int128 from = sign * first, until = sign * (first + size);
  result.set_range({std::min(from, until), std::max(from, until)});
  return result;
}

/// The fields of a row's struct, as vectors or as types.
template <class T>
std::vector<T> row_fields(FoldInput input, std::span<const T> arguments, const T& position) {
  std::vector<T> fields(arguments.begin(), arguments.end());
  if (input != FoldInput::kRow) fields.push_back(position);
  if (input == FoldInput::kRanked || input == FoldInput::kRankedBackwards) {
    std::ranges::rotate(fields, fields.begin() + 1);
  }
  return fields;
}

Type struct_of(std::span<const Type> types) {
  std::vector<Field> fields;
  for (const Type& type : types) fields.push_back({fmt::format("f{}", fields.size() + 1), type});
  return Type::structure(std::move(fields));
}

/// Without regard to NULLs.
Vector nested_input(FoldInput input, std::span<const Vector> arguments, int64_t first_position) {
  if (input == FoldInput::kMark) return lists_of_one(marks_of(arguments[0]));
  if (input == FoldInput::kMoments) {
    return arguments.size() == 1 ? moments_of<1>(arguments) : moments_of<2>(arguments);
  }
  const uint32_t size = arguments[0].size();
  const int64_t sign = input == FoldInput::kRankedBackwards ? -1 : 1;
  const Vector position =
      input == FoldInput::kRow ? Vector() : positions(first_position, size, sign);
  Vector rows = Vector::structure(size, row_fields(input, arguments, position));
  return input >= FoldInput::kRow ? lists_of_one(std::move(rows)) : rows;
}

}  // namespace

Vector fold_input(FoldInput input, std::span<const Vector> arguments, size_t strict,
                  int64_t first_position) {
  const Vector& first = arguments[0];
  switch (input) {
    case FoldInput::kValue: return first;
    case FoldInput::kOne: return constant_like(first, 1);
    case FoldInput::kLowHalf: return half_of(first, false);
    case FoldInput::kHighHalf: return half_of(first, true);
    case FoldInput::kLowHalfOfSquare: return half_of_square(first, false);
    case FoldInput::kHighHalfOfSquare: return half_of_square(first, true);
    case FoldInput::kMonths: return part_of<&Interval::months>(first);
    case FoldInput::kDays: return part_of<&Interval::days>(first);
    case FoldInput::kMicroseconds: return part_of<&Interval::micros>(first);
    default: break;
  }
  Vector nested = nested_input(input, arguments, first_position);
  for (const Vector& argument : arguments.first(strict)) {
    if (!argument.validity()) continue;
    nested = with_nulls(nested,
                        (argument.is_constant() ? flatten(argument) : argument).validity_memory());
  }
  return nested;
}

Type fold_type(FoldInput input, std::span<const Type> arguments) {
  if (input == FoldInput::kValue) return arguments[0];
  if (input < FoldInput::kMark) return TypeId::kBigInt;
  if (input == FoldInput::kMark) return Type::list(TypeId::kInteger);
  if (input == FoldInput::kMoments) {
    const size_t count = arguments.size() == 1 ? kMomentFields<1> : kMomentFields<2>;
    return struct_of(std::vector<Type>(count, TypeId::kDouble));
  }
  Type row = struct_of(row_fields<Type>(input, arguments, TypeId::kBigInt));
  return input >= FoldInput::kRow ? Type::list(std::move(row)) : row;
}

}  // namespace swathe
