// Dropping the small parts of timestamps and intervals: date_trunc, and what the modifiers of a
// type do, as in TIMESTAMP(3) and INTERVAL DAY TO MINUTE.
#include "base/names.h"
#include "functions/datetime.h"
#include "functions/text_form.h"
#include "kernel/zoned.h"

namespace swathe {
namespace {

using enum DateField;

constexpr FunctionInfo kToIntervalInfo{
    .name = "to_interval",
    .summary = "Text or an interval with only those fields, as in `INTERVAL '2 3:04' DAY TO HOUR`.",
    .example = "to_interval('2 3:04', 'day to hour')",
    .result = "2 days 03:00:00"};

Type truncated_type(const Type& type) {
  return type.id() == TypeId::kDate ? TypeId::kTimestamp : type;
}

/// Of a timestamp for the units of the clock, and of a date for the others.
template <DateField kField>
Kernel truncation_kernel(const Type& type) {
  Kernel kernel;
  if constexpr (is_clock_field(kField)) {
    using Op = TruncateTo<kField>;
    kernel = {{kLoop<Op, int64_t(int64_t, int64_t)>},
              rising_outcome<Op, int64_t, int64_t, int64_t>,
              {ticks_per_second(type)}};
  } else {
    using Op = TruncateDate<kField>;
    kernel = {{kLoop<Op, int32_t(int32_t)>}, rising_outcome<Op, int32_t, int32_t>};
    if constexpr (kField >= kYear)
      kernel.loops.insert(kernel.loops.begin(), kSimdLoop<Op, int32_t(int16_t)>);
  }
  // An infinity does not fault, although its neighbours do.
  kernel.rule = [type, rising = kernel.rule](std::span<const Bounds> in) {
    return valid_range(type).contains(in[0].range) ? rising(in) : anything_of(type);
  };
  return kernel;
}

template <DateField... kFields>
FunctionPtr truncation_among(DateField field, const Type& type) {
  Kernel (*make)(const Type&) = nullptr;
  ((make = field == kFields ? truncation_kernel<kFields> : make), ...);
  return make_part({type}, type, make(type), 4);
}

FunctionPtr truncate_calendar(DateField field, const Type& type, const ZonePtr& zone) {
  FunctionPtr date = to_local_date(type, zone);
  if (field != kDay) {
    date = compose(truncation_among<kMillennium, kCentury, kDecade, kYear, kQuarter, kMonth, kWeek>(
                       field, TypeId::kDate),
                   {date});
  }
  return compose(from_local_date(truncated_type(type), zone), {date});
}

FunctionPtr truncate_clock(DateField field, const Type& type, const ZonePtr& zone) {
  using Shape = int64_t(int64_t, int64_t, const ZoneTable*);
  const Int128 rate = ticks_per_second(type), week = 7 * kSecondsPerDay * rate;
  const auto rule = [type, rate, week](std::span<const Bounds> in) {
    const auto [least, most] = in[0].range;
    if (!valid_range(type).contains({least - 2 * week, most + week})) return anything_of(type);
    return Outcome{{least - 3600 * rate, most}};
  };
  return make_part({type}, type,
                   {{field == kHour ? kLoop<TruncateClockInZone<kHour>, Shape>
                                    : kLoop<TruncateClockInZone<kMinute>, Shape>},
                    rule,
                    {rate, as_constant(&zone->table())}},
                   kDivisionCost, zone);
}

FunctionPtr truncate_interval(DateField field) {
  return make_part(
      {TypeId::kInterval}, TypeId::kInterval,
      {{kLoop<TruncateInterval, Interval(Interval, int8_t)>}, nullptr, {static_cast<int>(field)}},
      kDivisionCost);
}

Choice choose_truncation(std::string_view unit, const Type& type, const ZonePtr& zone) {
  const std::optional<DateField> field = parse_date_field(unit);
  if (field >= kZone) return Fault::kUnsupportedUnit;
  if (!field || field > kMicrosecond) return Fault::kInvalidArgument;
  if (type.id() != TypeId::kInterval) return make_truncation(*field, type, zone);
  return field == kWeek ? Choice(Fault::kUnsupportedUnit) : truncate_interval(*field);
}

FunctionPtr make_date_trunc(const Value* unit, const Type& type, const ZonePtr& zone) {
  return choose_by_text(
      {.name = DateTrunc::kInfo.name,
       .parameters = {TypeId::kText, type},
       .result = truncated_type(type),
       .cost = kDivisionCost},
      0, unit, [type, zone](std::string_view text) { return choose_truncation(text, type, zone); });
}

FunctionPtr resolve_date_trunc(const Call& call) {
  if (call.size() < 2) return nullptr;
  const Type text = TypeId::kText;
  const Type given = call.types[1].id() == TypeId::kTime ? TypeId::kInterval : call.types[1];
  if ((given.id() == TypeId::kInterval || given.id() == TypeId::kDate) &&
      takes(call, {text, given}))
    return make_date_trunc(call.literal(0), given, session_zone());
  const std::optional<Type> type = timestamp_type_of({&given, 1}, TypeId::kTimestamp);
  if (!type) return nullptr;
  if (takes(call, {text, *type})) return make_date_trunc(call.literal(0), *type, session_zone());
  const Type zoned = with_ticks_of(*type, TypeId::kTimestampTz);
  if (!takes(call, {text, zoned, text})) return nullptr;
  const Value unit = call.literal(0) ? *call.literal(0) : Value();
  return choose_by_zone(
      {.name = DateTrunc::kInfo.name,
       .parameters = {text, zoned, text},
       .result = zoned,
       .cost = kDivisionCost},
      2, call, [unit, zoned](const ZonePtr& zone) { return make_date_trunc(&unit, zoned, zone); });
}

FunctionPtr resolve_round_seconds(const Call& call) {
  if (call.size() != 2) return nullptr;
  const Type &type = call.types[0], digits = TypeId::kBigInt;
  if ((!is_timestamp(type) && type.id() != TypeId::kTime) || !takes(call, {type, digits}))
    return nullptr;
  const Int128 rate = ticks_per_second(type);
  const Int128 origin = is_timestamp(type) ? kDayOf2000 * kSecondsPerDay * rate : 0;
  return make_function({.name = RoundSeconds::kInfo.name,
                        .parameters = {type, digits},
                        .result = type,
                        .cost = kDivisionCost},
                       {{kLoop<RoundSeconds, int64_t(int64_t, int64_t, int64_t, int64_t)>},
                        nullptr,
                        {origin, rate}});
}

struct ParseWithFields {
  static Fault apply(const String& text, int8_t first, int8_t last, Interval& out) {
    return parse_interval_fields(view_of(text), DateField(first), DateField(last), out);
  }
};

Choice choose_fields(std::string_view fields, const Type& type) {
  constexpr std::string_view kTo = " to ";
  const std::string folded = fold_case(fields);
  const size_t to = folded.find(kTo);
  const std::optional<DateField> first = parse_date_field(fields.substr(0, to));
  const auto last = to == folded.npos ? first : parse_date_field(fields.substr(to + kTo.size()));
  if (!first || !last || first > last || last > kSecond || last == kWeek)
    return Fault::kInvalidArgument;
  const FunctionPtr shorten = truncate_interval(last == kSecond ? kMicrosecond : *last);
  if (type.id() == TypeId::kInterval) return shorten;
  return compose(shorten, {make_part({type}, TypeId::kInterval,
                                     {{kLoop<ParseWithFields, Interval(String, int8_t, int8_t)>},
                                      nullptr,
                                      {static_cast<int>(*first), static_cast<int>(*last)}})});
}

FunctionPtr resolve_to_interval(const Call& call) {
  for (const Type type : {TypeId::kText, TypeId::kInterval}) {
    if (!takes(call, {type, TypeId::kText})) continue;
    return choose_by_text({.name = kToIntervalInfo.name,
                           .parameters = {type, TypeId::kText},
                           .result = TypeId::kInterval,
                           .cost = kLibraryCost},
                          1, call.literal(1),
                          [type](std::string_view fields) { return choose_fields(fields, type); });
  }
  return nullptr;
}

}  // namespace

FunctionPtr make_truncation(DateField field, const Type& type, const ZonePtr& zone) {
  if (!is_clock_field(field) || type.id() == TypeId::kDate)
    return truncate_calendar(std::min(field, kDay), type, zone);
  // Offsets are whole seconds.
  if (is_zoned(type) && !zone->is_utc() && field < kSecond)
    return truncate_clock(field, type, zone);
  return truncation_among<kHour, kMinute, kSecond, kMillisecond, kMicrosecond>(field, type);
}

void add_date_trunc(Registry& registry) {
  registry.add(DateTrunc::kInfo, resolve_date_trunc);
  registry.add_alias("datetrunc", DateTrunc::kInfo.name);
  registry.add(RoundSeconds::kInfo, resolve_round_seconds);
  registry.add<RoundSeconds, Interval(Interval, int64_t)>(kDivisionCost);
  registry.add(kToIntervalInfo, resolve_to_interval);
}

}  // namespace swathe
