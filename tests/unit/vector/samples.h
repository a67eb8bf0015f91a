// Values of every type, and vectors of them in every encoding.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "kernel/hash.h"
#include "vector/reshape.h"

namespace swathe {

using Values = std::vector<Value>;

/// Integers from `min` to `max` with both ends, in a type that holds anything.
inline Values integers_between(Int128 min, Int128 max) {
  const Type type = Type::decimal(Type::kMaxPrecision, 0);
  return {Value::integer(type, min), Value::integer(type, max), Value::integer(type, min + 1),
          Value::integer(type, min / 2 + max / 2)};
}

/// Sets of values, each of one type, that reach the edges of every layout.
inline std::vector<Values> edge_values() {
  std::vector<Values> sets;
  const Int128 huge = power_of_ten(38) - 1;
  for (const Range& range : {Range::of<int8_t>(), Range::of<int16_t>(), Range::of<int32_t>(),
                             Range::of<int64_t>(), Range{-huge, huge}}) {
    sets.push_back(integers_between(range.min, range.max));
    sets.push_back(integers_between(0, range.max));
    sets.push_back(integers_between(range.max - 255, range.max));
    sets.push_back(integers_between(range.min, range.min + 255));
    sets.push_back(integers_between(range.min, range.min + 256));
  }
  sets.push_back(integers_between(Int128{kMax<int64_t>} - 100, Int128{kMax<int64_t>} + 50));
  sets.push_back({Value::boolean(false), Value::boolean(true)});
  for (const TypeId type : {TypeId::kReal, TypeId::kDouble}) {
    Values& set = sets.emplace_back();
    const double infinity = std::numeric_limits<double>::infinity();
    for (const double x : {0.0, -0.0, 1.5, -infinity, infinity, std::nan("")}) {
      set.push_back(Value::floating(type, x));
    }
  }
  Values& texts = sets.emplace_back();
  for (const size_t size : {0, 1, 3, 4, 5, 11, 12, 13, 300}) {
    texts.push_back(Value::text(std::string(size, static_cast<char>('a' + size))));
  }
  texts.push_back(Value::text(std::string("\0\xff", 2)));
  sets.push_back({Value::interval({1, 0, 0}), Value::interval({0, 30, 0}),
                  Value::interval({kMin<int32_t>, kMax<int32_t>, kMin<int64_t>})});
  const Type list = Type::list(TypeId::kBigInt);
  sets.push_back({Value::nested(list, {}),
                  Value::nested(list, {Value::bigint(1 << 20), Value::null(TypeId::kBigInt)})});
  const Type pair = Type::structure({{"a", TypeId::kBigInt}, {"b", TypeId::kText}});
  sets.push_back({Value::nested(pair, {Value::bigint(1), Value::text("longer than inline")}),
                  Value::nested(pair, {Value::bigint(-300), Value::null(TypeId::kText)})});
  return sets;
}

struct Sample {
  Type type;
  Values values;
  Vector vector;
};

/// `size` rows drawn from `set`: flat, with a dictionary and constant, with and without NULLs.
inline std::vector<Sample> samples_of(const Values& set, uint32_t size) {
  const Type& type = set[0].type();
  const auto dictionary = std::make_shared<const Vector>(Vector::from_values(type, set));
  std::vector<Sample> samples;
  for (const bool with_nulls : {false, true}) {
    Values values, codes;
    for (uint32_t row = 0; row < size; ++row) {
      const size_t code = hash_word(row) % (set.size() + with_nulls);
      values.push_back(code < set.size() ? set[code] : Value::null(type));
      codes.push_back(code < set.size() ? Value::bigint(code) : Value::null(TypeId::kBigInt));
    }
    samples.push_back({type, values, Vector::from_values(type, values)});
    samples.push_back(
        {type, values, Vector::encoded(Vector::from_values(TypeId::kBigInt, codes), dictionary)});
    const Value constant = with_nulls ? Value::null(type) : set[1];
    samples.push_back({type, Values(size, constant), Vector::constant(constant, size)});
  }
  return samples;
}

/// Also checks that every slot, NULL or not, is within the vector's range.
inline testing::AssertionResult holds(const Vector& vector, const Values& expected) {
  if (vector.size() != expected.size()) {
    return testing::AssertionFailure() << vector.size() << " rows, not " << expected.size();
  }
  for (uint32_t row = 0; row < vector.size(); ++row) {
    if (vector.value(expected[row].type(), row) != expected[row]) {
      return testing::AssertionFailure() << expected[row].type().to_string() << " row " << row;
    }
  }
  if (is_integer(vector.physical()) && !expected.empty() &&
      !vector.range().contains(measure_range(flatten(vector)))) {
    return testing::AssertionFailure() << "a slot is out of range";
  }
  return testing::AssertionSuccess();
}

inline Values pick(const Values& values, Rows rows) {
  Values picked;
  for (const uint32_t row : rows) picked.push_back(values[row]);
  return picked;
}

}  // namespace swathe
