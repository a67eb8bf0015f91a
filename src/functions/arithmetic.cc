// The arithmetic operators on numbers, and the types of their results.
#include "functions/arithmetic.h"

#include "functions/batch_loop.h"
#include "functions/coercion.h"
#include "functions/registry.h"
#include "kernel/arithmetic.h"
#include "kernel/conversion.h"
#include "kernel/numbers.h"

namespace swathe {
namespace {

/// Each width, and each step up to the next, so that one operation never needs a pass to widen both
/// of its operands.
template <class Op>
Kernel binary_kernel(OutcomeRule rule) {
  using U = Unchecked<Op>;
  return {{kSimdLoop<U, int8_t(int8_t, int8_t)>, kSimdLoop<U, int16_t(int8_t, int8_t)>,
           kSimdLoop<U, int16_t(int16_t, int16_t)>, kSimdLoop<U, int32_t(int16_t, int16_t)>,
           kSimdLoop<U, int32_t(int32_t, int32_t)>, kSimdLoop<U, int64_t(int32_t, int32_t)>,
           kSimdLoop<U, int64_t(int64_t, int64_t)>, kLoop<U, Int128(int64_t, int64_t)>,
           kLoop<U, Int128(Int128, Int128)>, kLoop<Op, Int128(Int128, Int128)>},
          std::move(rule)};
}

/// Few 64-bit integers need all their bits, and below 2^52 a quotient of doubles is never rounded
/// up to a whole number.
template <class Op>
bool divide_as_doubles(const LoopCall& call) {
  if (call.steps[0] == 0) return false;
  const auto run = [&](auto divisor_at) {
    return vectorized([=, a = static_cast<const int64_t*>(call.inputs[0]),
                       to = static_cast<int64_t*>(call.output), size = call.size] {
      uint64_t bits = 0;
      for (size_t i = 0; i < size; ++i) {
        const int64_t b = divisor_at(i);
        bits |= (a[i] ^ a[i] >> 63) | (b ^ b >> 63) | -int64_t{b == 0};
      }
      if (bits >> 52 != 0) return false;
      for (size_t i = 0; i < size; ++i) {
        const auto quotient = static_cast<int64_t>(double(a[i]) / double(divisor_at(i)));
        to[i] = std::is_same_v<Op, Divide> ? quotient : a[i] - quotient * divisor_at(i);
      }
      return true;
    });
  };
  const auto* divisors = static_cast<const int64_t*>(call.inputs[1]);
  if (call.steps[1] == 0) return run([b = *divisors](size_t) { return b; });
  return run([divisors](size_t i) { return divisors[i]; });
}

template <class Op>
Kernel division_kernel(OutcomeRule rule) {
  return {{kSimdLoop<Op, int32_t(int32_t, int32_t)>,
           kBatchLoop<kLoop<Op, int64_t(int64_t, int64_t)>, divide_as_doubles<Op>>,
           kLoop<Op, Int128(Int128, Int128)>},
          std::move(rule)};
}

template <class Op>
Kernel unary_kernel(OutcomeRule rule) {
  return {{kSimdLoop<Unchecked<Op>, int32_t(int32_t)>, kSimdLoop<Unchecked<Op>, int64_t(int64_t)>,
           kLoop<Op, Int128(Int128)>},
          std::move(rule)};
}

Kernel multiply_kernel() { return binary_kernel<Multiply>(multiply_outcome); }

/// A sum of floating-point numbers overflows only if both are huge.
Outcome floating_sum_outcome(std::span<const Bounds> in) {
  const auto is_modest = [](const Bounds& x) {
    return x.constant && __builtin_fabs(x.constant->as_double()) < 1e30;
  };
  return {{}, std::ranges::none_of(in, is_modest)};
}

template <class Op>
Kernel floating_kernel(const Type& type) {
  const bool is_sum = std::is_same_v<Op, Plus> || std::is_same_v<Op, Minus>;
  return {{type.id() == TypeId::kReal ? kSimdLoop<Op, float(float, float)>
                                      : kSimdLoop<Op, double(double, double)>},
          is_sum ? floating_sum_outcome : nullptr};
}

/// The two operands of an operator on numbers.
struct Operands {
  Type left, right;
  Type common;

  static std::optional<Operands> of(const Call& call) {
    if (call.size() != 2) return std::nullopt;
    std::optional<Type> common = operand_type(call.types[0], call.types[1]);
    if (common && is_unknown(*common)) common = TypeId::kInteger;
    if (!common || !common->is_numeric()) return std::nullopt;
    const auto known = [&](const Type& type) { return is_unknown(type) ? *common : type; };
    return Operands{known(call.types[0]), known(call.types[1]), *common};
  }

  bool are_decimal() const { return common.id() == TypeId::kDecimal; }

  /// Decimals of one scale, each with no more digits than it needs.
  std::vector<Type> aligned() const {
    if (!are_decimal()) return {common, common};
    return {decimal_with(whole_digits(left), common.scale()),
            decimal_with(whole_digits(right), common.scale())};
  }
};

template <class Op>
FunctionPtr make(std::vector<Type> parameters, Type result, Kernel kernel, int cost = 1) {
  return make_function({.name = Op::kInfo.name,
                        .parameters = std::move(parameters),
                        .result = std::move(result),
                        .cost = cost},
                       std::move(kernel));
}

template <class Op>
FunctionPtr make_floating(const Type& type) {
  return make<Op>({type, type}, type, floating_kernel<Op>(type));
}

template <class Op, Kernel (*kIntegers)()>
FunctionPtr resolve_sum(const Call& call) {
  const auto operands = Operands::of(call);
  if (!operands) return nullptr;
  const Type& common = operands->common;
  if (common.is_floating()) return make_floating<Op>(common);
  const Type result =
      operands->are_decimal() ? decimal_with(whole_digits(common) + 1, common.scale()) : common;
  return make<Op>(operands->aligned(), result, kIntegers());
}

FunctionPtr resolve_multiply(const Call& call) {
  const auto operands = Operands::of(call);
  if (!operands) return nullptr;
  const auto& [left, right, common] = *operands;
  if (common.is_floating()) return make_floating<Multiply>(common);
  if (common.is_integer()) return make<Multiply>({common, common}, common, multiply_kernel());
  const int scale = left.scale() + right.scale();
  if (scale > Type::kMaxPrecision) return make_floating<Multiply>(TypeId::kDouble);
  return make<Multiply>({decimal_with(whole_digits(left), left.scale()),
                         decimal_with(whole_digits(right), right.scale())},
                        decimal_with(whole_digits(left) + whole_digits(right), scale),
                        multiply_kernel());
}

FunctionPtr resolve_divide(const Call& call) {
  const auto operands = Operands::of(call);
  if (!operands) return nullptr;
  const auto& [left, right, common] = *operands;
  if (common.is_floating()) return make_floating<Divide>(common);
  if (common.is_integer()) {
    return make<Divide>({common, common}, common, division_kernel<Divide>(divide_outcome),
                        kDivisionCost);
  }
  // Dividing the exact integers rounds only once, but aligning their scales must not overflow.
  if (std::max(whole_digits(left), whole_digits(right)) > whole_digits(common)) {
    return make_floating<Divide>(TypeId::kDouble);
  }
  return make<Divide>(operands->aligned(), TypeId::kDouble, ratio_kernel(), kDivisionCost);
}

FunctionPtr resolve_modulo(const Call& call) {
  const auto operands = Operands::of(call);
  if (!operands || operands->common.is_floating()) return nullptr;
  return make<Modulo>(operands->aligned(), operands->common,
                      division_kernel<Modulo>(modulo_outcome), kDivisionCost);
}

constexpr FunctionInfo kDiv{"div", "The quotient of exact numbers, truncated, as a DECIMAL.",
                            "div(9.5, 2)", "4"};

FunctionPtr resolve_div(const Call& call) {
  auto operands = Operands::of(call);
  if (!operands || operands->common.is_floating()) return nullptr;
  operands->common = decimal_with(whole_digits(operands->common), operands->common.scale());
  return make_function(
      {.name = kDiv.name,
       .parameters = operands->aligned(),
       .result = decimal_with(whole_digits(operands->left) + operands->right.scale(), 0),
       .cost = kDivisionCost},
      division_kernel<Divide>(divide_outcome));
}

/// For gcd and lcm.
template <class Op>
FunctionPtr resolve_multiples(const Call& call) {
  const auto operands = Operands::of(call);
  if (!operands || operands->common.is_floating()) return nullptr;
  const Type result = operands->are_decimal()
                          ? Type::decimal(Type::kMaxPrecision, operands->common.scale())
                          : *common_type(operands->common, TypeId::kInteger);
  const Loop& loop = operands->are_decimal() ? kLoop<Op, Int128(Int128, Int128)>
                                             : kLoop<Op, int64_t(int64_t, int64_t)>;
  return make<Op>(operands->aligned(), result, {{loop}}, kLibraryCost);
}

template <class Op>
void add_unary(Registry& registry, Outcome (*rule)(std::span<const Bounds>)) {
  registry.add(Op::kInfo, [rule](const Call& call) -> FunctionPtr {
    if (call.size() != 1 || !is_exact_number(call.types[0])) return nullptr;
    return make<Op>({call.types[0]}, call.types[0], unary_kernel<Op>(rule));
  });
  registry.add_simd<Op, double(double), float(float)>();
}

}  // namespace

Kernel plus_kernel() { return binary_kernel<Plus>(plus_outcome); }
Kernel minus_kernel() { return binary_kernel<Minus>(minus_outcome); }

Kernel scale_up_kernel(Int128 factor) {
  if (factor == 1) {
    return {.loops = {kLoop<Identity, int64_t(int64_t)>, kLoop<Identity, Int128(Int128)>},
            .rule = identity_outcome,
            .identity = true};
  }
  Kernel kernel = multiply_kernel();
  kernel.constants = {factor};
  return kernel;
}

Kernel ratio_kernel() {
  return {{kSimdLoop<Ratio, double(int32_t, int32_t)>, kLoop<Ratio, double(int64_t, int64_t)>,
           kLoop<Ratio, double(Int128, Int128)>},
          ratio_outcome};
}

void add_arithmetic(Registry& registry) {
  registry.begin_topic("Arithmetic");
  registry.add(Plus::kInfo, resolve_sum<Plus, plus_kernel>);
  registry.add(Minus::kInfo, resolve_sum<Minus, minus_kernel>);
  registry.add(Multiply::kInfo, resolve_multiply);
  registry.add(Divide::kInfo, resolve_divide);
  registry.add(Modulo::kInfo, resolve_modulo);
  registry.add<Modulo, double(double, double)>(kLibraryCost);
  add_unary<Negate>(registry, negate_outcome);
  add_unary<Abs>(registry, abs_outcome);
  registry.add(kDiv, resolve_div);
  registry.add(Gcd::kInfo, resolve_multiples<Gcd>);
  registry.add(Lcm::kInfo, resolve_multiples<Lcm>);
}

}  // namespace swathe
