#include "unit/functions/check.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <random>

#include "vector/reshape.h"

namespace swathe {
namespace {

/// More than one SIMD register of bytes, and no multiple of any.
constexpr uint32_t kRows = 71;

std::vector<Value> sample_integers(const Type& type, int bits) {
  const Int128 limit = bits == 128 ? kMax<Int128> : (Int128{1} << (bits - 1)) - 1;
  const Range range = type.range().intersect({-limit - 1, limit});
  std::vector<Value> values;
  for (const Int128 x :
       {range.min, range.min + 1, range.min / 3, range.max / 7, range.max - 1, range.max}) {
    values.push_back(Value::integer(type, x));
  }
  for (const int x : {-15, -1, 0, 1, 2, 3, 5, 12, 59, 11'016}) {
    if (range.contains(x)) values.push_back(Value::integer(type, x));
  }
  return values;
}

/// One of three random shapes, often wider than its values need and with a loose range.
Vector random_vector(const Type& type, std::vector<Value> pool, std::mt19937& random) {
  std::ranges::shuffle(pool, random);
  pool.resize(1 + random() % pool.size());
  const int shape = static_cast<int>(random() % 4);
  const bool nulls = random() % 3 == 0;
  if (shape == 0) return Vector::constant(random() % 16 == 0 ? Value::null(type) : pool[0], kRows);

  Vector values = Vector::from_values(type, pool);
  if (type.is_integer_backed() && random() % 3 == 0) {
    values = with_width(values, physical_for(type));
    if (random() % 2 == 0) values.set_range(type.range());
  }
  const Array<int8_t> rows(kRows);
  const Array<uint8_t> valid(kRows);
  for (uint32_t i = 0; i < kRows; ++i)
    rows[i] = static_cast<int8_t>(random() % pool.size()), valid[i] = random() % 4 != 0;
  // The NULL slots keep their edge values.
  Vector codes = Vector::view(rows);
  if (nulls) codes.set_validity(valid.memory());
  const Vector encoded = Vector::encoded(codes, std::make_shared<const Vector>(values));
  return shape == 1 ? encoded : flatten(encoded);
}

std::string describe(const ScalarFunction& function, std::span<const Value> row) {
  std::string text;
  for (const Value& x : row)
    text +=
        fmt::format("{}{}::{}", text.empty() ? "" : ", ", format_value(x), x.type().to_string());
  return fmt::format("{}({}) -> {}", function.signature().name, text,
                     function.signature().result.to_string());
}

/// NaNs may differ in their bits.
bool same_result(const Value& a, const Value& b) {
  return a == b || (a.type().is_floating() && !a.is_null() && std::isnan(a.as_double()) &&
                    compare(a, b) == 0);
}

bool keeps_invariants(const Vector& result, const Type& type) {
  if (!type.is_integer_backed()) return result.physical() == physical_for(type);
  if (type.id() == TypeId::kBoolean && result.physical() != Physical::kInt8) return false;
  return type.range().contains(result.range()) &&
         result.range().contains(measure_range(flatten(result)));
}

}  // namespace

const std::vector<Type>& sample_types() {
  static const std::vector<Type> types = {
      TypeId::kBoolean,      TypeId::kTinyInt,
      TypeId::kSmallInt,     TypeId::kInteger,
      TypeId::kBigInt,       Type::decimal(4, 2),
      Type::decimal(18, 3),  Type::decimal(38, 0),
      Type::decimal(38, 20), TypeId::kReal,
      TypeId::kDouble,       TypeId::kText,
      TypeId::kBytea,        TypeId::kDate,
      TypeId::kTime,         Type::nanoseconds(TypeId::kTime),
      TypeId::kTimestamp,    Type::nanoseconds(TypeId::kTimestamp),
      TypeId::kTimestampTz,  TypeId::kInterval};
  return types;
}

std::vector<Value> sample_values(const Type& type, int bits) {
  if (type.is_integer_backed()) return sample_integers(type, bits);
  std::vector<Value> values;
  if (type.is_floating()) {
    const bool real = type.id() == TypeId::kReal;
    for (const double x :
         {0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1234.5625, 0x1p63, -0x1p63, real ? FLT_MAX : DBL_MAX,
          real ? FLT_TRUE_MIN : DBL_TRUE_MIN, HUGE_VAL, -HUGE_VAL, std::nan("")}) {
      values.push_back(Value::floating(type, x));
    }
  } else if (type.id() == TypeId::kInterval) {
    for (const Interval& x : {Interval{},
                              {1, 0, 0},
                              {0, 30, 0},
                              {-13, 2, -1'500'000},
                              {0, 0, kMicrosPerDay},
                              {kMax<int32_t>, kMax<int32_t>, kMax<int64_t>},
                              {kMin<int32_t>, kMin<int32_t>, kMin<int64_t>}}) {
      values.push_back(Value::interval(x));
    }
  } else {
    for (const char* x : {"", "a", "ab", " 12 ", "-1.5e3", "t", "été", "%a%", "a_%", "%", "\\",
                          "month", "second", "2024-02-29", "2024-02-29 23:59:59.5+01",
                          "1 day 02:03", "a banana and an ananas", "a banana and an änanas"}) {
      values.push_back(Value::text(x, type));
    }
  }
  return values;
}

bool check_on(const ScalarFunction& function, std::span<const Vector> arguments, uint32_t size) {
  const Signature& signature = function.signature();
  std::vector<Value> row(arguments.size()), firsts(arguments.size());
  std::vector<Bounds> bounds;
  for (size_t a = 0; a < arguments.size(); ++a) {
    firsts[a] = arguments[a].value(signature.parameters[a], 0);
    bounds.push_back({arguments[a].range(), arguments[a].is_constant() ? &firsts[a] : nullptr});
  }
  const bool can_fail = function.can_fail(bounds);
  const Range promised = function.result_range(bounds);
  const auto fail = [&](const std::string& problem, std::span<const Value> at) {
    ADD_FAILURE() << describe(function, at) << ": " << problem;
    return false;
  };

  std::vector<RowFault> faults;
  const Vector result = function.apply(arguments, size, faults);
  if (result.size() != size || !keeps_invariants(result, signature.result))
    return fail("a malformed vector", firsts);
  auto next_fault = faults.begin();
  for (uint32_t i = 0; i < size; ++i) {
    for (size_t a = 0; a < row.size(); ++a) row[a] = arguments[a].value(signature.parameters[a], i);
    Value wanted;
    const Fault fault = function.apply_row(row, wanted);
    const Value got = result.value(signature.result, i);
    if (fault !=
        (next_fault != faults.end() && next_fault->row == i ? next_fault++->fault : Fault::kNone))
      return fail("the faults differ", row);
    if (fault != Fault::kNone) {
      if (!can_fail) return fail("it was not to fail", row);
      wanted = Value::null(signature.result);
    }
    if (!same_result(got, wanted))
      return fail(format_value(got) + " rather than " + format_value(wanted), row);
    if (got.is_null()) continue;
    if (signature.strict && std::ranges::any_of(row, &Value::is_null))
      return fail("not strict", row);
    if (signature.result.is_integer_backed() && !promised.contains(got.as_integer()))
      return fail("outside result_range", row);
  }
  return next_fault == faults.end() || fail("faults for no row", firsts);
}

void check_on_samples(const ScalarFunction& function, std::span<const Value> fixed) {
  static std::mt19937 random(1);
  const Signature& signature = function.signature();
  // Counts in the hundreds of millions would only measure how fast memory fills.
  const bool grows = signature.name == "repeat" || signature.name.ends_with("pad");
  constexpr int kBits[] = {4, 8, 16, 32, 64, 128};
  for (int round = 0; round < 12; ++round) {
    std::vector<Vector> arguments;
    for (const Type& type :
         std::span(signature.parameters).first(signature.parameters.size() - fixed.size())) {
      const int bits = kBits[random() % 3 == 0 ? random() % 6 : round % 6];
      arguments.push_back(
          random_vector(type, sample_values(type, grows && bits <= 32 ? 8 : bits), random));
    }
    for (const Value& value : fixed) arguments.push_back(Vector::constant(value, kRows));
    if (!check_on(function, arguments, kRows)) return;
  }
}

}  // namespace swathe
