// Mathematical functions. Rounding keeps decimals exact; everything else works on doubles.
#include "kernel/mathematics.h"

#include <random>

#include "functions/coercion.h"
#include "functions/rounding.h"
#include "functions/text_topics.h"
#include "kernel/numbers.h"
#include "kernel/order.h"
#include "kernel/trigonometry.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Rounds a decimal at a number of digits that differs from row to row, so the scale stays.
template <class Rounding>
struct RoundAtDigits {
  static Fault apply(Int128 x, int64_t digits, int64_t scale, Int128& out) {
    const Int128 dropped = std::max<Int128>(Int128{scale} - digits, 0);
    if (dropped > Type::kMaxPrecision) return Fault::kNone;
    const Int128 unit = power_of_ten(static_cast<int>(dropped));
    return RoundToMultiple<Rounding>::apply(x, unit, unit, out);
  }
};

template <class Rounding>
FunctionPtr round_decimal(Signature signature, const Value* literal_digits) {
  const Type& type = signature.parameters[0];
  const int whole = whole_digits(type) + 1, scale = type.scale();
  if (signature.parameters.size() == 2) {
    const Range practical{scale - Type::kMaxPrecision, Type::kMaxPrecision};
    if (!literal_digits || literal_digits->is_null() || !literal_digits->type().is_integer() ||
        !practical.contains(literal_digits->as_integer())) {
      signature.result = decimal_with(whole, scale);
      return make_function(
          std::move(signature),
          {{kLoop<RoundAtDigits<Rounding>, Int128(Int128, int64_t, int64_t)>}, nullptr, {scale}});
    }
  }
  const int digits = literal_digits ? static_cast<int>(literal_digits->as_integer()) : 0;
  // Zeros are added after the point, as in PostgreSQL, only while they cannot cause an overflow.
  const int kept = std::clamp(digits, 0, std::max(scale, Type::kMaxPrecision - whole));
  const int dropped = std::max(scale - digits, 0);
  signature.result = decimal_with(whole, kept);
  return make_function(
      std::move(signature),
      rounding_kernel<Rounding>(power_of_ten(dropped), power_of_ten(kept - scale + dropped)));
}

/// An integer counts as a decimal only where digits are given, as in PostgreSQL.
template <class Op, class Rounding, bool kTakesDigits>
void add_rounding(Registry& registry) {
  registry.add(Op::kInfo, [](const Call& call) -> FunctionPtr {
    const bool has_digits = kTakesDigits && call.size() == 2 &&
                            cast_context(call.types[1], TypeId::kBigInt) == CastContext::kImplicit;
    if (call.size() != 1 && !has_digits) return nullptr;
    const Type& type = call.types[0];
    if (has_digits ? !is_exact_number(type) : type.id() != TypeId::kDecimal) return nullptr;
    Signature signature{.name = Op::kInfo.name,
                        .parameters = {decimal_with(whole_digits(type), type.scale())},
                        .cost = kDivisionCost};
    if (has_digits) signature.parameters.emplace_back(TypeId::kBigInt);
    return round_decimal<Rounding>(std::move(signature), call.literal(1));
  });
  registry.add_simd<Op, double(double)>();
  if constexpr (kTakesDigits) {
    registry.add_simd<Op, double(double, int64_t)>(
        kLibraryCost, [](std::span<const Bounds> in) { return Outcome{{}, in[1].range.min < 0}; });
  }
}

class Random final : public TotalFunction {
 public:
  static constexpr FunctionInfo kInfo{
      .name = "random",
      .summary = "A new number for each row, from 0 to just under 1.",
      .example = "random() < 1",
      .result = "true"};

  Random()
      : TotalFunction(
            {.name = kInfo.name, .result = TypeId::kDouble, .deterministic = false, .cost = 4}) {}

  Vector apply(std::span<const Vector> /*arguments*/, uint32_t size,
               std::vector<RowFault>& /*faults*/) const override {
    const Array<double> numbers(size);
    draw(numbers);
    return Vector::view(numbers);
  }

  Fault apply_row(std::span<const Value> /*arguments*/, Value& result) const override {
    double number;
    draw({&number, 1});
    result = Value::floating(TypeId::kDouble, number);
    return Fault::kNone;
  }

 private:
  /// Each thread has a sequence of its own.
  static void draw(std::span<double> numbers) {
    thread_local const int64_t seed =
        int64_t{std::random_device()()} << 31 ^ std::random_device()();
    thread_local int64_t drawn = 0;
    for (double& number : numbers) SeededRandom::apply(seed, drawn++, number);
  }
};

FunctionPtr resolve_sign(const Call& call) {
  if (call.size() != 1 || call.types[0].id() != TypeId::kDecimal) return nullptr;
  return make_function(
      {.name = Sign::kInfo.name, .parameters = {call.types[0]}, .result = Type::decimal(1, 0)},
      {{kLoop<ExactSign, int8_t(int64_t)>, kLoop<ExactSign, int8_t(Int128)>},
       always_within({-1, 1})});
}

template <class Op>
FunctionPtr resolve_scale(const Call& call) {
  if (call.size() != 1 || !is_exact_number(call.types[0])) return nullptr;
  const int scale = call.types[0].scale();
  return make_function({.name = Op::kInfo.name,
                        .parameters = {call.types[0]},
                        .result = TypeId::kInteger,
                        .cost = kDivisionCost},
                       {{kLoop<Op, int32_t(Int128, int32_t)>}, always_within({0, scale}), {scale}});
}

/// width_bucket() with a list of the buckets' lower bounds.
class BucketAmongBounds final : public ScalarFunction {
 public:
  explicit BucketAmongBounds(const Type& type)
      : ScalarFunction({.name = WidthBucket::kInfo.name,
                        .parameters = {type, Type::list(type)},
                        .result = TypeId::kInteger,
                        .cost = kLibraryCost}) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    const Type& type = signature().parameters[0];
    const auto at_full_width = [&](const Vector& x) {
      return flatten(type.is_integer_backed() ? with_width(x, physical_for(type)) : x);
    };
    const Vector values = at_full_width(arguments[0]), &lists = arguments[1],
                 bounds = at_full_width(lists.children()[0]);
    const Array<int32_t> buckets(size, 0);
    const Array<uint8_t> valid(size);
    for (uint32_t row = 0; row < size; ++row) {
      valid[row] = !values.is_null(row) && !lists.is_null(row);
      if (!valid[row]) continue;
      const auto [offset, count] = lists.data<ListEntry>()[row];
      if (bounds.validity() && count_set({bounds.validity() + offset, count}) < count) {
        faults.push_back({row, Fault::kNullNotAllowed});
        valid[row] = 0;
        continue;
      }
      dispatch_scalar(values.physical(), [&]<class T>() {
        const T* const first = bounds.data<T>() + offset;
        const auto before = [](const T& a, const T& b) { return is_less(a, b); };
        buckets[row] =
            std::upper_bound(first, first + count, values.data<T>()[row], before) - first;
      });
    }
    Vector result = Vector::view(buckets);
    result.set_validity(valid.memory());
    return result;
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    std::vector<RowFault> faults;
    const Vector row[] = {Vector::constant(arguments[0], 1), Vector::constant(arguments[1], 1)};
    result = apply(row, 1, faults).value(TypeId::kInteger, 0);
    return faults.empty() ? Fault::kNone : faults[0].fault;
  }

  bool can_fail(std::span<const Bounds> /*arguments*/) const override { return true; }
  Range result_range(std::span<const Bounds> /*arguments*/) const override {
    return {0, kMax<int32_t>};
  }
};

FunctionPtr resolve_width_bucket(const Call& call) {
  if (call.size() == 2 && (call.types[1].id() == TypeId::kList || is_unknown(call.types[1]))) {
    const Type bound = is_unknown(call.types[1]) ? Type() : call.types[1].fields()[0].type;
    const std::optional<Type> type = common_type_of(std::array{call.types[0], bound});
    return type && !type->is_nested() ? std::make_shared<BucketAmongBounds>(*type) : nullptr;
  }
  if (call.size() != 4 || (!call.types[3].is_integer() && !is_unknown(call.types[3])))
    return nullptr;
  std::optional<Type> type = common_type_of(call.types.first(3));
  if (!type || !type->is_numeric()) return nullptr;
  const bool exact = type->id() == TypeId::kDecimal;
  if (!exact) type = TypeId::kDouble;
  return make_function({.name = WidthBucket::kInfo.name,
                        .parameters = {*type, *type, *type, TypeId::kInteger},
                        .result = TypeId::kInteger,
                        .cost = kDivisionCost},
                       {{exact ? kLoop<WidthBucket, int64_t(Int128, Int128, Int128, int32_t)>
                               : kLoop<WidthBucket, int64_t(double, double, double, int32_t)>}});
}

template <class... Ops>
void add_library_calls(Registry& registry) {
  (registry.add<Ops, double(double)>(kLibraryCost), ...);
}

void add_trigonometry(Registry& registry) {
  registry.begin_topic("Trigonometry");
  add_library_calls<Sin, Cos, Tan, Cot, Asin, Acos, Atan>(registry);
  registry.add<Atan2, double(double, double)>(kLibraryCost);
  add_library_calls<Sind, Cosd, Tand, Cotd, Asind, Acosd, Atand>(registry);
  registry.add<Atan2d, double(double, double)>(kLibraryCost);
  add_library_calls<Sinh, Cosh, Tanh, Asinh, Acosh, Atanh>(registry);
  registry.add<Degrees, double(double)>(kDivisionCost);
  registry.add<Radians, double(double)>(1);
  registry.add<Pi, double()>(1);
}

}  // namespace

void add_mathematics(Registry& registry) {
  registry.begin_topic("Mathematics");
  add_rounding<Round, DivideToNearest, true>(registry);
  add_rounding<Trunc, DivideTowardsZero, true>(registry);
  add_rounding<Floor, DivideDown, false>(registry);
  add_rounding<Ceil, DivideUp, false>(registry);
  registry.add(Sign::kInfo, resolve_sign);
  registry.add<Sign, double(double)>(1);
  registry.add_simd<Sqrt, double(double)>();
  registry.add<Power, double(double, double)>(kLibraryCost);
  registry.add<Log, double(double), double(double, double)>(kLibraryCost);
  add_library_calls<Log2, Ln, Exp, Cbrt, Erf, Erfc>(registry);
  registry.add(Factorial::kInfo, {TypeId::kBigInt}, Type::decimal(Type::kMaxPrecision, 0),
               {{kLoop<Factorial, Int128(int64_t)>}}, kTextCost);
  registry.add(Scale::kInfo, resolve_scale<Scale>);
  registry.add(MinScale::kInfo, resolve_scale<MinScale>);
  registry.add(WidthBucket::kInfo, resolve_width_bucket);
  registry.add<IsNan, bool(double)>(1);
  registry.add<IsInf, bool(double)>(1);
  registry.add<IsFiniteNumber, bool(double)>(1);
  registry.add(Random::kInfo, [](const Call& call) {
    return call.size() == 0 ? std::make_shared<Random>() : nullptr;
  });
  registry.add<SeededRandom, double(int64_t, int64_t)>(4);
  registry.add_alias("ceiling", "ceil");
  registry.add_alias("pow", "power");
  registry.add_alias("log10", "log");
  add_trigonometry(registry);
  add_bits(registry);
}

}  // namespace swathe
