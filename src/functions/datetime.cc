// Arithmetic on dates, times, timestamps and intervals. TIMESTAMPTZ counts its days in UTC.
#include "kernel/datetime.h"

#include "functions/arithmetic.h"
#include "functions/coercion.h"
#include "functions/registry.h"

namespace swathe {
namespace {

/// A month moves a timestamp by 28 to 31 days.
template <int kSign>
Outcome shift_outcome(std::span<const Bounds> in) {
  if (!in[1].constant) return {Range::of<int64_t>(), true};
  const Interval by = in[1].constant->as_interval();
  const auto ticks = [&](int64_t month) {
    return kSign * (Int128{by.months * month + by.days} * kMicrosPerDay + by.micros) *
           (in[2].range.min / kMicrosPerSecond);
  };
  const auto [least, most] = std::minmax({ticks(28), ticks(31)});
  const Range range{in[0].range.min + least, in[0].range.max + most};
  return {range, !Range::of<int64_t>().contains(range)};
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
  add_commutative(registry, TimestampPlusInterval::kInfo, type, interval, type,
                  {{kShiftLoop<TimestampPlusInterval>}, shift_outcome<1>, rate}, kTextCost);
  registry.add(TimestampMinusInterval::kInfo, {type, interval}, type,
               {{kShiftLoop<TimestampMinusInterval>}, shift_outcome<-1>, rate}, kTextCost);
  registry.add(TimestampDifference::kInfo, {type, type}, interval,
               {{kDifferenceLoop<TimestampDifference>}, nullptr, rate}, kDivisionCost);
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

void add_datetime(Registry& registry) {
  registry.begin_topic("Dates and times");
  const Type date = TypeId::kDate, days = TypeId::kBigInt, interval = TypeId::kInterval;
  add_commutative(registry, Plus::kInfo, date, days, date, plus_kernel(), 1);
  registry.add(Minus::kInfo, {date, days}, date, minus_kernel());
  registry.add(Minus::kInfo, {date, date}, TypeId::kInteger, minus_kernel());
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
  registry.add(MakeDate::kInfo, {days, days, days}, date,
               {{kLoop<MakeDate, int32_t(int64_t, int64_t, int64_t)>}}, kTextCost);
}

}  // namespace swathe
