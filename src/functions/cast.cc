// Picks the kernel for a cast. Most casts between integer-backed types only change the scale.
#include "functions/arithmetic.h"
#include "functions/cast_nested.h"
#include "functions/cast_text.h"
#include "functions/coercion.h"
#include "functions/nested_types.h"
#include "functions/registry.h"
#include "functions/rounding.h"
#include "functions/zone.h"
#include "kernel/datetime.h"
#include "kernel/uuid.h"

namespace swathe {
namespace {

class SameTypeCast final : public TotalFunction {
 public:
  using TotalFunction::TotalFunction;

  Vector apply(std::span<const Vector> arguments, uint32_t /*size*/,
               std::vector<RowFault>& /*faults*/) const override {
    return arguments[0];
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    result = arguments[0];
    return Fault::kNone;
  }
};

Kernel rescale_kernel(const Type& from, const Type& to) {
  const int gained = to.scale() - from.scale();
  if (gained >= 0) return scale_up_kernel(power_of_ten(gained));
  // A moment stays within its microsecond, and so within its day.
  if (!from.is_numeric()) return rounding_kernel<DivideDown>(power_of_ten(-gained));
  return rounding_kernel<DivideToNearest>(power_of_ten(-gained));
}

Kernel to_floating_kernel(const Type& from, const Type& to) {
  const bool real = to.id() == TypeId::kReal;
  if (from.is_floating())
    return {{real ? kLoop<DoubleToReal, float(double)> : kSimdLoop<ToFloating, double(float)>}};
  if (from.is_integer()) {
    if (real) return {{kLoop<ToFloating, float(int64_t)>}};
    return {{kSimdLoop<ToFloating, double(int32_t)>, kSimdLoop<ToFloating, double(int64_t)>}};
  }
  Kernel kernel = real ? Kernel{{kLoop<RatioAsReal, float(Int128, Int128)>}} : ratio_kernel();
  kernel.constants = {power_of_ten(from.scale())};
  return kernel;
}

Kernel from_floating_kernel(const Type& from, const Type& to) {
  if (to.id() == TypeId::kDecimal) return floating_to_decimal_kernel(from, to);
  return {{from.id() == TypeId::kReal ? kLoop<FloatingToInteger, int64_t(float)>
                                      : kSimdLoop<FloatingToInteger, int64_t(double)>}};
}

Kernel cast_kernel(const Type& from, const Type& to) {
  if (to.id() == TypeId::kText) return to_text_kernel(from);
  if (from.id() == TypeId::kText || is_unknown(from)) return from_text_kernel(to);
  if (to.id() == TypeId::kUuid) return {{kLoop<UuidFromBytes, Int128(String)>}};
  if (from.id() == TypeId::kUuid) return {{kLoop<UuidToBytes, String(Int128)>}};
  if (to.is_floating()) return to_floating_kernel(from, to);
  if (from.is_floating()) return from_floating_kernel(from, to);
  if (to.id() == TypeId::kBoolean) return {{kLoop<IsNonZero, bool(int64_t)>}};

  const Int128 from_rate = ticks_per_second(from), to_rate = ticks_per_second(to);
  if (to.id() == TypeId::kInterval)
    return {{kLoop<TimeToInterval, Interval(int64_t, int64_t)>}, nullptr, {from_rate}};
  if (from.id() == TypeId::kInterval)
    return {
        {kLoop<IntervalToTime, int64_t(Interval, int64_t)>}, always_within(to.range()), {to_rate}};
  return rescale_kernel(from, to);
}

}  // namespace

FunctionPtr resolve_cast(const Type& from, const Type& to, CastContext context) {
  const std::optional<CastContext> needed = cast_context(from, to);
  if (!needed || *needed > context) return nullptr;
  if (FunctionPtr zoned = resolve_zoned_cast(from, to)) return zoned;
  const bool textual =
      physical_for(from) == Physical::kString || physical_for(to) == Physical::kString;
  Signature signature{
      .name = "cast", .parameters = {from}, .result = to, .cost = textual ? kLibraryCost : 1};
  if (from == to) return std::make_shared<const SameTypeCast>(std::move(signature));
  if (from.is_nested() || to.is_nested() || is_json(from) || is_json(to)) {
    return make_nested_cast(from, to);
  }
  return make_function(std::move(signature), cast_kernel(from, to));
}

}  // namespace swathe
