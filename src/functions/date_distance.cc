// age, date_diff and date_sub; date_bin and time_bucket.
#include "kernel/date_distance.h"

#include "functions/arithmetic.h"
#include "functions/datetime.h"
#include "functions/rounding.h"
#include "functions/text_form.h"

namespace swathe {
namespace {

using enum DateField;

const Type kCount = TypeId::kBigInt, kWidth = TypeId::kInterval;

constexpr FunctionInfo kDateDiffInfo{
    .name = "date_diff",
    .summary =
        "How many boundaries of a unit lie between the first date or time and the second. Weeks "
        "are whole runs of seven days.",
    .example = "date_diff('month', DATE '2024-01-31', DATE '2024-03-01')",
    .result = "2"};

/// Gives a function of two timestamps their local times.
FunctionPtr on_local_pair(FunctionPtr function, const Type& type, const ZonePtr& zone) {
  const FunctionPtr local = is_zoned(type) ? to_local(type, zone) : nullptr;
  return compose(std::move(function), {local, local});
}

FunctionPtr resolve_age(const Call& call) {
  const std::optional<Type> type = timestamp_type_of(call.types, TypeId::kTimestampTz);
  if (!type || call.size() < 1 || call.size() > 2) return nullptr;
  const Type local = with_ticks_of(*type, TypeId::kTimestamp);
  FunctionPtr age = on_local_pair(
      make_part(
          {local, local}, TypeId::kInterval,
          {{kLoop<Age, Interval(int64_t, int64_t, int64_t)>}, nullptr, {ticks_per_second(local)}},
          kTextCost),
      *type, session_zone());
  if (call.size() == 1) {
    const FunctionPtr midnight = resolve_cast(TypeId::kDate, *type, CastContext::kExplicit);
    age = compose(age, {compose(midnight, {statement_start(TypeId::kDate)})});
  }
  return named(Age::kInfo.name, age);
}

template <DateField kField>
FunctionPtr unit_number(const Type& type) {
  using Op = UnitNumber<kField>;
  if constexpr (is_clock_field(kField)) {
    return make_part({type}, kCount,
                     {{kLoop<Op, int64_t(int64_t, int64_t)>},
                      rising_outcome<Op, int64_t, int64_t, int64_t>,
                      {ticks_per_second(type)}});
  } else {
    return make_part({type}, kCount,
                     {{kSimdLoop<Op, int32_t(int16_t)>, kLoop<Op, int32_t(int32_t)>},
                      rising_outcome<Op, int32_t, int32_t>},
                     4);
  }
}

template <DateField... kFields>
FunctionPtr unit_number_among(DateField field, const Type& type) {
  FunctionPtr (*make)(const Type&) = nullptr;
  ((make = field == kFields ? unit_number<kFields> : make), ...);
  return make(type);
}

/// From a date, time or timestamp to the number of its unit. Weeks are numbered as days.
FunctionPtr number_units(DateField field, const Type& type, const ZonePtr& zone) {
  if (!is_clock_field(field)) {
    const Type date = TypeId::kDate;
    return compose(field >= kWeek
                       ? make_part({date}, kCount, scale_up_kernel(1))
                       : unit_number_among<kMillennium, kCentury, kDecade, kYear, kQuarter, kMonth>(
                             field, date),
                   {to_local_date(type, zone)});
  }
  const bool is_date = type.id() == TypeId::kDate;
  const Type ticking = is_date ? TypeId::kTimestamp : type;
  const FunctionPtr number =
      unit_number_among<kHour, kMinute, kSecond, kMillisecond, kMicrosecond>(field, ticking);
  if (is_date) return compose(number, {resolve_cast(type, ticking, CastContext::kExplicit)});
  // In some zones, hours start half way through those of UTC.
  const bool is_local = field == kHour && is_zoned(type);
  return compose(number, {is_local ? make_truncation(field, type, zone) : nullptr});
}

FunctionPtr make_date_diff(DateField field, const Type& type, const ZonePtr& zone) {
  Kernel backwards = minus_kernel();
  backwards.swapped = true;
  const FunctionPtr number = number_units(field, type, zone);
  const FunctionPtr difference =
      compose(make_part({kCount, kCount}, kCount, std::move(backwards)), {number, number});
  if (field != kWeek) return difference;
  return compose(make_part({kCount}, kCount, rounding_kernel<DivideTowardsZero>(7)), {difference});
}

FunctionPtr make_date_sub(DateField field, const Type& type, const ZonePtr& zone) {
  const bool is_date = type.id() == TypeId::kDate, is_local = !is_clock_field(field);
  const Type input = is_date || is_local ? with_ticks_of(type, TypeId::kTimestamp) : type;
  const FunctionPtr count =
      make_part({input, input}, kCount,
                {{kLoop<WholeUnits, int64_t(int64_t, int64_t, int8_t, int64_t)>},
                 nullptr,
                 {static_cast<int>(field), ticks_per_second(input)}},
                kTextCost);
  if (!is_date) return is_local ? on_local_pair(count, type, zone) : count;
  const FunctionPtr midnight = resolve_cast(type, input, CastContext::kExplicit);
  return compose(count, {midnight, midnight});
}

/// For `f(unit, from, to)`.
Resolver by_unit(const char* name, FunctionPtr (*make)(DateField, const Type&, const ZonePtr&)) {
  return [name, make](const Call& call) -> FunctionPtr {
    if (call.size() != 3) return nullptr;
    std::optional<Type> type = common_type(call.types[1], call.types[2]);
    if (type && is_unknown(*type)) type = TypeId::kTimestamp;
    if (!type || (!has_date(*type) && type->id() != TypeId::kTime) ||
        !takes(call, {TypeId::kText, *type, *type})) {
      return nullptr;
    }
    const auto choose = [make, type, zone = session_zone()](std::string_view unit) -> Choice {
      const std::optional<DateField> field = parse_date_field(unit);
      if (!field || field > kMicrosecond) return Fault::kInvalidArgument;
      if (!has_date(*type) && !is_clock_field(*field)) return Fault::kUnsupportedUnit;
      return on_finite(make(*field, *type, zone));
    };
    return choose_by_text({.name = name,
                           .parameters = {TypeId::kText, *type, *type},
                           .result = kCount,
                           .cost = kDivisionCost,
                           .makes_nulls = true},
                          0, call.literal(0), choose);
  };
}

/// A bucket starts at most its width before the timestamp, as long as nothing is near a limit.
OutcomeRule bucket_rule(const Type& type, bool allows_months, bool has_origin) {
  return [=](std::span<const Bounds> in) {
    if (!in[0].constant) return anything_of(type);
    const Interval width = in[0].constant->as_interval();
    const bool by_months = allows_months && width.days == 0 && width.micros == 0;
    const Int128 reach = (width.length() + Int128{width.months} * kMicrosPerDay) *
                         (ticks_per_second(type) / kMicrosPerSecond);
    const Range range{in[1].range.min - reach, in[1].range.max};
    const Range safe = valid_range(type).intersect({kMin<int64_t> / 2, kMax<int64_t> / 2 - 1});
    const bool is_sound = reach > 0 && (width.months == 0 || by_months) && safe.contains(range) &&
                          (!has_origin || safe.contains(in[2].range));
    return is_sound ? Outcome{range} : anything_of(type);
  };
}

FunctionPtr resolve_date_bin(const Call& call) {
  if (call.size() != 3) return nullptr;
  const std::optional<Type> type = timestamp_type_of(call.types.last(2), TypeId::kTimestampTz);
  if (!type || !takes(call, {kWidth, *type, *type})) return nullptr;
  return named(DateBin::kInfo.name,
               make_part({kWidth, *type, *type}, *type,
                         {{kLoop<DateBin, int64_t(Interval, int64_t, int64_t, int64_t)>},
                          bucket_rule(*type, false, true),
                          {ticks_per_second(*type)}},
                         kDivisionCost));
}

FunctionPtr make_zoned_bucket(const Call& call, const Type& type) {
  const auto make = [type](const ZonePtr& zone) {
    return make_part({kWidth, type}, type,
                     {{kLoop<TimeBucket, int64_t(Interval, int64_t, int64_t, const ZoneTable*)>},
                      nullptr,
                      {ticks_per_second(type), as_constant(&zone->table())}},
                     kTextCost, zone);
  };
  return choose_by_zone(
      {.parameters = {kWidth, type, TypeId::kText}, .result = type, .cost = kTextCost}, 2, call,
      make);
}

/// `type` is a timestamp.
FunctionPtr make_bucket(const Call& call, const Type& type) {
  const auto make = [&](std::vector<Type> parameters, const Loop& loop, OutcomeRule rule) {
    return make_part(std::move(parameters), type,
                     {{loop}, std::move(rule), {ticks_per_second(type)}}, kDivisionCost);
  };
  if (takes(call, {kWidth, type})) {
    return make({kWidth, type}, kLoop<TimeBucket, int64_t(Interval, int64_t, int64_t)>,
                bucket_rule(type, true, false));
  }
  if (is_zoned(type) && takes(call, {kWidth, type, TypeId::kText}))
    return make_zoned_bucket(call, type);
  if (takes(call, {kWidth, type, type})) {
    return make({kWidth, type, type},
                kLoop<TimeBucket, int64_t(Interval, int64_t, int64_t, int64_t)>,
                bucket_rule(type, true, true));
  }
  if (!takes(call, {kWidth, type, kWidth})) return nullptr;
  return make({kWidth, type, kWidth},
              kLoop<TimeBucket, int64_t(Interval, int64_t, Interval, int64_t)>, nullptr);
}

FunctionPtr resolve_time_bucket(const Call& call) {
  if (call.size() < 2) return nullptr;
  const auto moments = call.types.subspan(1, call.size() == 3 && has_date(call.types[2]) ? 2 : 1);
  const std::optional<Type> type = timestamp_type_of(moments, TypeId::kTimestamp);
  FunctionPtr bucket = type ? make_bucket(call, *type) : nullptr;
  if (bucket && common_type_of(moments) == TypeId::kDate)
    bucket = compose(to_local_date(*type, nullptr), {bucket});
  return named(TimeBucket::kInfo.name, bucket);
}

}  // namespace

void add_date_distance(Registry& registry) {
  registry.add(Age::kInfo, resolve_age);
  registry.add(kDateDiffInfo, by_unit(kDateDiffInfo.name, make_date_diff));
  registry.add_alias("datediff", kDateDiffInfo.name);
  registry.add(WholeUnits::kInfo, by_unit(WholeUnits::kInfo.name, make_date_sub));
  registry.add_alias("datesub", WholeUnits::kInfo.name);
  registry.add(DateBin::kInfo, resolve_date_bin);
  registry.add(TimeBucket::kInfo, resolve_time_bucket);
}

}  // namespace swathe
