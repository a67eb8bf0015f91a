// make_date and its kin, and intervals from counts of a unit.
#include "kernel/date_construction.h"

#include "functions/datetime.h"
#include "functions/text_form.h"
#include "functions/text_reader.h"
#include "kernel/datetime.h"

namespace swathe {
namespace {

using enum TypeId;

constexpr FunctionInfo kMakeTimestampInfo{
    .name = "make_timestamp",
    .summary = "A timestamp from its six parts, or from microseconds since 1970.",
    .example = "make_timestamp(2024, 5, 17, 8, 15, 23.5)",
    .result = "2024-05-17 08:15:23.5"};

constexpr FunctionInfo kMakeZonedInfo{
    .name = "make_timestamptz",
    .summary = "The same as a TIMESTAMPTZ, in the session's zone or in the one that comes last.",
    .example = "make_timestamptz(2024, 5, 17, 8, 15, 0, 'Europe/Paris')",
    .result = "2024-05-17 06:15:00+00"};

constexpr FunctionInfo kMakeIntervalInfo{
    .name = "make_interval",
    .summary = "An interval of `years`, `months`, `weeks`, `days`, `hours`, `mins` and `secs`.",
    .example = "make_interval(1, 2, 0, 3)",
    .result = "1 year 2 mons 3 days"};

constexpr FunctionInfo kEpochMillisInfo{.name = "epoch_ms",
                                        .summary = "The timestamp so many milliseconds after 1970.",
                                        .example = "epoch_ms(1700000000500)",
                                        .result = "2023-11-14 22:13:20.5"};

struct Unit {
  FunctionInfo info;
  Interval length;
};

/// In the order of make_interval's arguments. Only the last takes a fraction.
constexpr Unit kUnits[] = {
    {{"to_years", "An interval of so many years.", "to_years(2)", "2 years"}, {12, 0, 0}},
    {{"to_months", "Of months.", "to_months(14)", "1 year 2 mons"}, {1, 0, 0}},
    {{"to_weeks", "Of weeks.", "to_weeks(2)", "14 days"}, {0, 7, 0}},
    {{"to_days", "Of days.", "to_days(40)", "40 days"}, {0, 1, 0}},
    {{"to_hours", "Of hours.", "to_hours(30)", "30:00:00"}, {0, 0, 3600 * kMicrosPerSecond}},
    {{"to_minutes", "Of minutes.", "to_minutes(90)", "01:30:00"}, {0, 0, 60 * kMicrosPerSecond}},
    {{"to_seconds", "Of seconds.", "to_seconds(1.5)", "00:00:01.5"}, {0, 0, kMicrosPerSecond}}};

FunctionPtr count_of(const Unit& unit) {
  const auto [months, days, micros] = unit.length;
  if (&unit == std::end(kUnits) - 1) {
    return make_part({kDouble}, kInterval,
                     {{kLoop<CountToInterval, Interval(double, int64_t)>}, nullptr, {micros}}, 4);
  }
  return make_part({kBigInt}, kInterval,
                   {{kLoop<CountToInterval, Interval(int64_t, int32_t, int32_t, int64_t)>},
                    nullptr,
                    {months, days, micros}},
                   4);
}

/// `function`, if the call's arguments suit it.
FunctionPtr if_suited(const Call& call, const char* name, FunctionPtr function) {
  return takes(call, function->signature().parameters) ? named(name, std::move(function)) : nullptr;
}

FunctionPtr resolve_make_interval(const Call& call) {
  if (call.size() > std::size(kUnits)) return nullptr;
  const FunctionPtr plus = resolve_function("plus", std::vector<Type>(2, kInterval), {});
  FunctionPtr sum = make_constant_part(Value::interval({}));
  for (size_t i = 0; i < call.size(); ++i) sum = compose(plus, {sum, count_of(kUnits[i])});
  return if_suited(call, kMakeIntervalInfo.name, sum);
}

FunctionPtr date_from_parts() {
  return make_part({kBigInt, kBigInt, kBigInt}, kDate,
                   {{kLoop<MakeDate, int32_t(int64_t, int64_t, int64_t)>}}, kDivisionCost);
}

FunctionPtr time_from_parts() {
  return make_part({kBigInt, kBigInt, kDouble}, kTime,
                   {{kLoop<MakeTime, int64_t(int64_t, int64_t, double)>}}, 4);
}

FunctionPtr timestamp_from_parts() {
  return compose(resolve_function("plus", std::vector<Type>{kDate, kTime}, {}),
                 {date_from_parts(), time_from_parts()});
}

FunctionPtr timestamp_from_count(TypeId type, int64_t micros) {
  return make_part({kBigInt}, type,
                   {{kLoop<CountToTimestamp, int64_t(int64_t, int64_t)>},
                    rising_outcome<CountToTimestamp, int64_t, int64_t, int64_t>,
                    {micros}});
}

/// Here an offset is written as in a timestamp, and so is positive in the east.
Choice timestamp_from_parts_in(std::string_view name) {
  ZonePtr zone;
  if (name.starts_with('+') || name.starts_with('-')) {
    int32_t offset = 0;
    const Fault fault = parse_offset(name, offset);
    if (fault == Fault::kInvalidTimeZone) return Fault::kInvalidArgument;
    if (fault == Fault::kNone) zone = Zone::fixed(offset);
  }
  if (!zone && !name.empty() && !TextReader::is_digit(name[0])) zone = Zone::find(name);
  if (!zone) return Fault::kUnknownZone;
  return compose(from_local(kTimestamp, zone), {timestamp_from_parts()});
}

FunctionPtr resolve_make_zoned(const Call& call) {
  const FunctionPtr in_session =
      compose(from_local(kTimestamp, session_zone()), {timestamp_from_parts()});
  if (call.size() != 7) return if_suited(call, kMakeZonedInfo.name, in_session);
  Signature signature = in_session->signature();
  signature.name = kMakeZonedInfo.name;
  signature.parameters.emplace_back(kText);
  if (!takes(call, signature.parameters)) return nullptr;
  return choose_by_text(std::move(signature), 6, call.literal(6), timestamp_from_parts_in);
}

}  // namespace

void add_date_construction(Registry& registry) {
  const auto add = [&](const FunctionInfo& info, FunctionPtr function) {
    registry.add(info, named(info.name, std::move(function)));
  };
  add(MakeDate::kInfo, date_from_parts());
  add(MakeTime::kInfo, time_from_parts());
  add(kMakeTimestampInfo, timestamp_from_count(kTimestamp, 1));
  registry.add(kMakeTimestampInfo, [](const Call& call) {
    return if_suited(call, kMakeTimestampInfo.name, timestamp_from_parts());
  });
  add(kMakeZonedInfo, timestamp_from_count(kTimestampTz, 1));
  registry.add(kMakeZonedInfo, resolve_make_zoned);
  registry.add(SecondsToTimestamp::kInfo, {kDouble}, kTimestampTz,
               {{kLoop<SecondsToTimestamp, int64_t(double)>}}, 4);
  add(kEpochMillisInfo, timestamp_from_count(kTimestamp, 1000));
  registry.add(kMakeIntervalInfo, resolve_make_interval);
  for (const Unit& unit : kUnits) add(unit.info, count_of(unit));
}

}  // namespace swathe
