// Arithmetic on dates, times, timestamps and intervals.
#include "functions/datetime.h"

#include "functions/arithmetic.h"
#include "kernel/zoned.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr FunctionInfo kDateAddInfo{.name = "date_add",
                                    .summary = "The same as `+`, for a date or time.",
                                    .example = "date_add(DATE '2024-01-31', INTERVAL '1 day')",
                                    .result = "2024-02-01 00:00:00"};

constexpr FunctionInfo kDateSubtractInfo{
    .name = "date_subtract",
    .summary = "The same as `-`.",
    .example = "date_subtract(DATE '2024-03-01', INTERVAL '1 day')",
    .result = "2024-02-29 00:00:00"};

/// A month moves a timestamp by 28 to 31 days. In a zone, both the months and the days go through
/// local time, and may each come back at another offset.
OutcomeRule shift_rule(const Type& type, int sign, const Range& offsets = {0, 0}) {
  return [=](std::span<const Bounds> in) {
    if (!in[1].constant) return anything_of(type);
    const Interval by = in[1].constant->as_interval();
    const Int128 rate = ticks_per_second(type), per_micro = rate / kMicrosPerSecond;
    const auto ticks = [&](int64_t month) {
      return sign * (Int128{by.months * month + by.days} * kMicrosPerDay + by.micros) * per_micro;
    };
    const auto [least, most] = std::minmax({ticks(28), ticks(31)});
    const Int128 slack = 2 * (offsets.max - offsets.min) * rate;
    const Range range{in[0].range.min + least - slack, in[0].range.max + most + slack};
    const int64_t days = 31 * std::abs(int64_t{by.months}) + std::abs(int64_t{by.days});
    const Int128 detour = offsets == Range{0, 0} ? 0 : (days + 35) * rate * kSecondsPerDay;
    const Range visited = range.unite({in[0].range.min - detour, in[0].range.max + detour});
    return valid_range(type).contains(visited) ? Outcome{range} : anything_of(type);
  };
}

/// Dates move as integers do, unless they may be infinite or leave their range.
template <int kSign>
Kernel date_shift_kernel() {
  Kernel kernel = kSign > 0 ? plus_kernel() : minus_kernel();
  kernel.loops.back() = kLoop<ShiftDate<kSign>, int32_t(int32_t, int64_t)>;
  kernel.rule = [integers = kernel.rule](std::span<const Bounds> in) {
    const Outcome outcome = integers(in);
    const bool is_plain = valid_range(TypeId::kDate).contains(outcome.range.unite(in[0].range));
    return is_plain ? outcome : anything_of(TypeId::kDate);
  };
  return kernel;
}

Kernel date_difference_kernel() {
  Kernel kernel = minus_kernel();
  kernel.loops.back() = kLoop<DateDifference, int64_t(int32_t, int32_t)>;
  kernel.rule = [](std::span<const Bounds> in) {
    const bool is_plain = valid_range(TypeId::kDate).contains(in[0].range.unite(in[1].range));
    return Outcome{minus_outcome(in).range, !is_plain};
  };
  return kernel;
}

/// Moves microsecond timestamps without a zone. Where the interval is a constant and the timestamps
/// are of our own era, which is nearly always, it does so with SIMD loops.
class QuickShift final : public ForwardingFunction {
 public:
  QuickShift(const FunctionPtr& general, int sign)
      : ForwardingFunction(general->signature(), general), sign_(sign) {
    const Type& type = signature().result;
    const auto by_31_days = [](std::span<const Bounds> in) {
      const Int128 reach = 31 * kMicrosPerDay * std::max(in[1].range.max, -in[1].range.min);
      return Outcome{{in[0].range.min - reach, in[0].range.max + reach}};
    };
    add_months_ =
        make_part({type, TypeId::kInteger}, type,
                  {{kSimdLoop<ShiftNearByMonths, int64_t(int64_t, int32_t)>}, by_31_days});
    add_ticks_ = make_part({type, TypeId::kBigInt}, type, plus_kernel());
  }

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    Vector x = arguments[0];
    if (x.is_flat() && !kNear.contains(x.range())) x.set_range(measure_range(x));
    if (!kNear.contains(x.range()) || !is_modest_constant(arguments[1]))
      return ForwardingFunction::apply(arguments, size, faults);
    const auto [months, days, micros] = *arguments[1].data<Interval>();
    const auto add = [&](const FunctionPtr& step, int64_t amount) {
      if (amount == 0) return;
      x = step->apply(std::array{x, Vector::constant(Value::bigint(sign_ * amount), size)}, size,
                      faults);
    };
    add(add_months_, months);
    add(add_ticks_, days * kMicrosPerDay + micros);
    return x;
  }

 private:
  static constexpr Range kNear{kMin<int16_t> * kMicrosPerDay, kMax<int16_t>* kMicrosPerDay};

  static bool is_modest_constant(const Vector& interval) {
    if (!interval.is_constant() || interval.is_null(0)) return false;
    const Interval by = *interval.data<Interval>();
    return std::abs(int64_t{by.months}) <= ShiftNearByMonths::kMostMonths &&
           kNear.contains(by.micros) && Range::of<int16_t>().contains(by.days);
  }

  int sign_;
  FunctionPtr add_months_, add_ticks_;
};

/// Only where the session's zone makes a difference.
template <int kSign>
FunctionPtr resolve_shift_in_zone(const Call& call) {
  if (call.size() != 2) return nullptr;
  const bool swapped = kSign > 0 && is_zoned(call.types[1]);
  const Type &type = call.types[swapped], &by = call.types[!swapped];
  // As in PostgreSQL, a literal that is taken from a timestamp is another timestamp.
  const bool by_interval = cast_context(by, TypeId::kInterval) == CastContext::kImplicit &&
                           (kSign > 0 || !is_unknown(by));
  const ZonePtr& zone = session_zone();
  if (!is_zoned(type) || !by_interval || zone->is_utc()) return nullptr;
  std::vector<Type> parameters = {type, TypeId::kInterval};
  if (swapped) std::swap(parameters[0], parameters[1]);
  return named(
      kSign > 0 ? Plus::kInfo.name : Minus::kInfo.name,
      make_part(std::move(parameters), type,
                {{kLoop<ShiftInZone<kSign>, int64_t(int64_t, Interval, int64_t, const ZoneTable*)>},
                 shift_rule(type, kSign, zone->offsets()),
                 {ticks_per_second(type), as_constant(&zone->table())},
                 swapped},
                2 * kTextCost, zone));
}

template <class Operator>
FunctionPtr resolve_on_dates(const Call& call) {
  if (call.size() != 2 || (!has_date(call.types[0]) && call.types[0].id() != TypeId::kTime))
    return nullptr;
  return Registry::instance().find(Operator::kInfo.name, call);
}

/// Adds the kernel with its arguments in either order.
void add_commutative(Registry& registry, const FunctionInfo& info, const Type& a, const Type& b,
                     const Type& result, Kernel kernel, int cost) {
  registry.add(info, {a, b}, result, kernel, cost);
  kernel.swapped = true;
  registry.add(info, {b, a}, result, std::move(kernel), cost);
}

template <class Op>
constexpr Loop kShiftLoop = kLoop<Op, int64_t(int64_t, Interval, int64_t)>;
template <class Op>
constexpr Loop kDifferenceLoop = kLoop<Op, Interval(int64_t, int64_t, int64_t)>;

void add_timestamp_arithmetic(Registry& registry, const Type& type) {
  const Type interval = TypeId::kInterval;
  const std::vector<Int128> rate = {ticks_per_second(type)};
  const auto add_shift = [&](const FunctionInfo& info, const Loop& loop, int sign) {
    const FunctionPtr general =
        named(info.name,
              make_part({type, interval}, type, {{loop}, shift_rule(type, sign), rate}, kTextCost));
    registry.add(info,
                 type.scale() == 6 ? std::make_shared<const QuickShift>(general, sign) : general);
  };
  add_shift(TimestampPlusInterval::kInfo, kShiftLoop<TimestampPlusInterval>, 1);
  add_shift(TimestampMinusInterval::kInfo, kShiftLoop<TimestampMinusInterval>, -1);
  registry.add(TimestampPlusInterval::kInfo, {interval, type}, type,
               {{kShiftLoop<TimestampPlusInterval>}, shift_rule(type, 1), rate, true}, kTextCost);
  const auto of_finite = [valid = valid_range(type)](std::span<const Bounds> in) {
    return Outcome{{}, !valid.contains(in[0].range.unite(in[1].range))};
  };
  registry.add(TimestampDifference::kInfo, {type, type}, interval,
               {{kDifferenceLoop<TimestampDifference>}, of_finite, rate}, kDivisionCost);
}

void add_time_arithmetic(Registry& registry, const Type& time, const Type& timestamp) {
  const Type interval = TypeId::kInterval;
  const std::vector<Int128> rate = {ticks_per_second(time)};
  const OutcomeRule on_the_clock = always_within(time.range());
  add_commutative(registry, TimePlusInterval::kInfo, time, interval, time,
                  {{kShiftLoop<TimePlusInterval>}, on_the_clock, rate}, kDivisionCost);
  registry.add(TimeMinusInterval::kInfo, {time, interval}, time,
               {{kShiftLoop<TimeMinusInterval>}, on_the_clock, rate}, kDivisionCost);
  registry.add(TimeDifference::kInfo, {time, time}, interval,
               {{kDifferenceLoop<TimeDifference>}, nullptr, rate});
  add_commutative(registry, DatePlusTime::kInfo, TypeId::kDate, time, timestamp,
                  {{kLoop<DatePlusTime, int64_t(int32_t, int64_t, int64_t)>}, nullptr, rate}, 2);
}

}  // namespace

bool takes(const Call& call, const std::vector<Type>& parameters) {
  return std::ranges::equal(call.types, parameters, [](const Type& from, const Type& to) {
    return cast_context(from, to) == CastContext::kImplicit;
  });
}

std::optional<Type> timestamp_type_of(std::span<const Type> types, TypeId usual) {
  if (std::ranges::all_of(types, is_unknown)) return usual;
  const std::optional<Type> common = common_type_of(types);
  if (!common || !has_date(*common)) return std::nullopt;
  return is_timestamp(*common) ? *common : usual;
}

void add_datetime(Registry& registry) {
  registry.begin_topic("Dates and times");
  const Type date = TypeId::kDate, days = TypeId::kBigInt, interval = TypeId::kInterval;
  add_commutative(registry, Plus::kInfo, date, days, date, date_shift_kernel<1>(), 1);
  registry.add(Minus::kInfo, {date, days}, date, date_shift_kernel<-1>());
  registry.add(Minus::kInfo, {date, date}, TypeId::kInteger, date_difference_kernel());
  registry.add(TimestampPlusInterval::kInfo, resolve_shift_in_zone<1>);
  registry.add(TimestampMinusInterval::kInfo, resolve_shift_in_zone<-1>);
  for (const TypeId id : {TypeId::kTimestamp, TypeId::kTimestampTz})
    add_timestamp_arithmetic(registry, id);
  for (const TypeId id : {TypeId::kTimestamp, TypeId::kTimestampTz})
    add_timestamp_arithmetic(registry, Type::nanoseconds(id));
  add_time_arithmetic(registry, TypeId::kTime, TypeId::kTimestamp);
  add_time_arithmetic(registry, Type::nanoseconds(TypeId::kTime),
                      Type::nanoseconds(TypeId::kTimestamp));

  registry.add<Plus, Interval(Interval, Interval)>(4);
  registry.add<Minus, Interval(Interval, Interval)>(4);
  registry.add<Negate, Interval(Interval)>(4);
  add_commutative(registry, MultiplyInterval::kInfo, interval, TypeId::kDouble, interval,
                  {{kLoop<MultiplyInterval, Interval(Interval, double)>}}, kLibraryCost);
  registry.add<DivideInterval, Interval(Interval, double)>(kLibraryCost);
  registry.add(kDateAddInfo, resolve_on_dates<Plus>);
  registry.add(kDateSubtractInfo, resolve_on_dates<Minus>);
  registry.add<JustifyHours, Interval(Interval)>(kDivisionCost);
  registry.add<JustifyDays, Interval(Interval)>(kDivisionCost);
  registry.add<JustifyInterval, Interval(Interval)>(kDivisionCost);
  for (const auto add : {add_clock, add_date_construction, add_zone, add_infinity, add_date_trunc,
                         add_date_distance, add_date_periods, add_date_formats}) {
    add(registry);
  }
}

}  // namespace swathe
