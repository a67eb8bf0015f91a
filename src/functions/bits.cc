// The bitwise operators, and the other functions on an integer's bits.
#include "kernel/bits.h"

#include "functions/coercion.h"
#include "functions/text_topics.h"

namespace swathe {
namespace {

/// The integer type that the first `count` arguments share.
std::optional<Type> integer_type(const Call& call, size_t count) {
  const std::span<const Type> types = call.types.first(count);
  if (std::ranges::all_of(types, is_unknown)) return TypeId::kInteger;
  const std::optional<Type> common = common_type_of(types);
  return common && common->is_integer() ? common : std::nullopt;
}

Int128 bits_in(const Type& type) { return 8 * width_of(physical_for(type)); }

/// No result has more significant bits than the operands.
Outcome same_bits_outcome(std::span<const Bounds> in) {
  const Range both = in[0].range.unite(in[1].range);
  Int128 mask = 0;
  while (mask < both.max || ~mask > both.min) mask = 2 * mask + 1;
  return {{both.min < 0 ? ~mask : 0, mask}};
}

Outcome and_outcome(std::span<const Bounds> in) {
  Outcome outcome = same_bits_outcome(in);
  for (const Bounds& operand : in) {
    if (operand.range.min >= 0) outcome.range = outcome.range.intersect({0, operand.range.max});
  }
  return outcome;
}

template <class Op>
void add_binary_operator(Registry& registry, Outcome (*rule)(std::span<const Bounds>)) {
  registry.add(Op::kInfo, [rule](const Call& call) -> FunctionPtr {
    const std::optional<Type> type = call.size() == 2 ? integer_type(call, 2) : std::nullopt;
    if (!type) return nullptr;
    return make_function(
        {.name = Op::kInfo.name, .parameters = {*type, *type}, .result = *type},
        {{kSimdLoop<Op, int32_t(int32_t, int32_t)>, kSimdLoop<Op, int64_t(int64_t, int64_t)>},
         rule});
  });
}

FunctionPtr resolve_not(const Call& call) {
  const std::optional<Type> type = call.size() == 1 ? integer_type(call, 1) : std::nullopt;
  if (!type) return nullptr;
  const auto rule = [](std::span<const Bounds> in) {
    return Outcome{{~in[0].range.max, ~in[0].range.min}};
  };
  return make_function({.name = BitNot::kInfo.name, .parameters = {*type}, .result = *type},
                       {{kSimdLoop<BitNot, int64_t(int64_t)>}, rule});
}

template <class Op>
FunctionPtr resolve_shift(const Call& call) {
  const std::optional<Type> type = call.size() == 2 ? integer_type(call, 1) : std::nullopt;
  if (!type || cast_context(call.types[1], TypeId::kBigInt) != CastContext::kImplicit)
    return nullptr;
  return make_function(
      {.name = Op::kInfo.name, .parameters = {*type, TypeId::kBigInt}, .result = *type},
      {{kSimdLoop<Op, int64_t(int64_t, int64_t, int64_t)>},
       always_within(type->range()),
       {bits_in(*type)}});
}

template <class Op>
void add_base(Registry& registry) {
  for (const Type type : {TypeId::kInteger, TypeId::kBigInt}) {
    registry.add(Op::kInfo, {type}, TypeId::kText,
                 {{kLoop<Op, String(int64_t, int64_t)>}, nullptr, {bits_in(type)}}, kTextCost);
  }
}

}  // namespace

void add_bits(Registry& registry) {
  registry.begin_topic("Bits");
  add_binary_operator<BitAnd>(registry, and_outcome);
  add_binary_operator<BitOr>(registry, same_bits_outcome);
  add_binary_operator<BitXor>(registry, same_bits_outcome);
  registry.add_alias("xor", BitXor::kInfo.name);
  registry.add(BitNot::kInfo, resolve_not);
  registry.add(ShiftLeft::kInfo, resolve_shift<ShiftLeft>);
  registry.add(ShiftRight::kInfo, resolve_shift<ShiftRight>);
  registry.add(BitCount::kInfo, {TypeId::kBytea}, TypeId::kBigInt,
               {{kLoop<BitCount, int64_t(String)>}}, kTextCost);
  for (const Type type : {TypeId::kTinyInt, TypeId::kSmallInt, TypeId::kInteger, TypeId::kBigInt}) {
    registry.add(
        BitCount::kInfo, {type}, TypeId::kBigInt,
        {{kLoop<BitCount, int64_t(int64_t, int64_t)>}, always_within({0, 64}), {bits_in(type)}});
  }
  add_base<ToHex>(registry);
  add_base<ToOctal>(registry);
  add_base<ToBinary>(registry);
}

}  // namespace swathe
