// Mathematical functions. Rounding keeps decimals exact; everything else works on doubles.
#include "kernel/mathematics.h"

#include <random>

#include "functions/coercion.h"
#include "functions/registry.h"
#include "functions/rounding.h"
#include "kernel/hash.h"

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
    registry.add<Op, double(double, int64_t)>(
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
  /// Hashes a counter that starts at a random place in each thread.
  static void draw(std::span<double> numbers) {
    thread_local uint64_t counter = uint64_t{std::random_device()()} << 32 | std::random_device()();
    for (double& number : numbers)
      number = static_cast<double>(hash_word(counter += 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
  }
};

template <class... Ops>
void add_library_calls(Registry& registry) {
  (registry.add<Ops, double(double)>(kLibraryCost), ...);
}

}  // namespace

void add_mathematics(Registry& registry) {
  registry.begin_topic("Mathematics");
  add_rounding<Round, DivideToNearest, true>(registry);
  add_rounding<Trunc, DivideTowardsZero, true>(registry);
  add_rounding<Floor, DivideDown, false>(registry);
  add_rounding<Ceil, DivideUp, false>(registry);
  registry.add<Sign, double(double)>(1);
  registry.add_simd<Sqrt, double(double)>();
  registry.add<Power, double(double, double)>(kLibraryCost);
  registry.add<Log, double(double), double(double, double)>(kLibraryCost);
  add_library_calls<Log2, Ln, Exp, Cbrt, Sin, Cos, Tan, Asin, Acos, Atan>(registry);
  registry.add<Atan2, double(double, double)>(kLibraryCost);
  registry.add<Degrees, double(double)>(kDivisionCost);
  registry.add<Radians, double(double)>(1);
  registry.add<Pi, double()>(1);
  registry.add(Random::kInfo, [](const Call& call) {
    return call.size() == 0 ? std::make_shared<Random>() : nullptr;
  });
  registry.add_alias("ceiling", "ceil");
  registry.add_alias("pow", "power");
  registry.add_alias("log10", "log");
}

}  // namespace swathe
