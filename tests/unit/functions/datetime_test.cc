// The functions of dates keep their promises in zones, and for the units and patterns that choose
// their kernels; and the tables of zones agree with the calendar.
#include <gtest/gtest.h>

#include <random>

#include "functions/datetime.h"
#include "unit/functions/check.h"

namespace swathe {
namespace {

using enum TypeId;

const std::vector<Type> kMoments = {kDate, kTimestamp, kTimestampTz,
                                    Type::nanoseconds(kTimestampTz)};
constexpr const char* kZones[] = {"UTC", "America/New_York", "Australia/Lord_Howe"};

/// Values within an hour of two changes of the clocks, so that their range is tight.
Vector near_changes(const Type& type) {
  std::vector<Value> values;
  for (const int64_t change : {1'710'054'000, 1'730'613'600}) {
    for (int64_t seconds = change - 3600; seconds < change + 3600; seconds += 900) {
      const Int128 ticks =
          type == kDate ? seconds / kSecondsPerDay : seconds * ticks_per_second(type);
      values.push_back(Value::integer(type, ticks));
    }
  }
  return Vector::from_values(type, values);
}

/// `constants` stand at their places among the arguments. A NULL stands for a column of its type.
void check_call(std::string_view name, const std::vector<Value>& constants) {
  std::vector<Type> types;
  for (const Value& value : constants) types.push_back(value.type());
  const FunctionPtr function = resolve_function(name, types, {});
  for (const int bits : {0, 16, 32, 64}) {
    std::vector<Vector> arguments;
    for (size_t i = 0; i < constants.size(); ++i) {
      const Type& type = function->signature().parameters[i];
      if (!constants[i].is_null()) {
        arguments.push_back(Vector::constant(constants[i], 16));
      } else if (bits == 0) {
        arguments.push_back(near_changes(type));
      } else {
        std::vector<Value> values = sample_values(type, bits);
        values.resize(16, Value::null(type));
        std::ranges::rotate(values, values.begin() + static_cast<ptrdiff_t>(i));
        arguments.push_back(Vector::from_values(type, values));
      }
    }
    ASSERT_TRUE(check_on(*function, arguments, 16));
  }
}

TEST(Dates, UnitsInZones) {
  for (const char* zone : kZones) {
    const ZoneScope scope(zone);
    for (const Type& type : kMoments) {
      const Value x = Value::null(type);
      for (const char* name :
           {"century", "year", "quarter", "month", "week", "day", "hour", "minute", "second", "ms",
            "doy", "isoyear", "epoch", "julian", "timezone"}) {
        const Value unit = Value::text(name);
        for (const char* function : {"date_part", "date_trunc"}) check_call(function, {unit, x});
        for (const char* function : {"date_diff", "date_sub"}) check_call(function, {unit, x, x});
      }
    }
  }
}

TEST(Dates, IntervalsAndPatternsInZones) {
  for (const char* zone : kZones) {
    const ZoneScope scope(zone);
    for (const Type& type : kMoments) {
      const Value x = Value::null(type);
      for (const Interval by :
           {Interval{1, 0, 0}, {0, 1, 0}, {0, 0, 900'000'000}, {-13, 400, -1}}) {
        const Value interval = Value::interval(by);
        for (const char* function : {"plus", "minus"}) check_call(function, {x, interval});
        check_call("time_bucket", {interval, x});
        check_call("date_bin", {interval, x, x});
        check_call("overlaps", {x, interval, x, x});
      }
      check_call("timezone", {Value::text("Asia/Kolkata"), x});
      check_call("to_char", {x, Value::text("Y,YYY IYYY-IW Month Dy RM J HH:MI:SS.US AM TZ OF")});
      check_call("strftime", {x, Value::text("%c %n %U %j %z %Z")});
      for (const Type& to : {Type(kDate), Type(kTimestamp), Type(kTimestampTz), Type(kText)})
        check_on_samples(*resolve_cast(type, to, CastContext::kExplicit));
    }
  }
}

TEST(Dates, RecentInstantsCannotFailInAZone) {
  const ZoneScope scope("Europe/Berlin");
  const Bounds recent{{0, Int128{30'000} * kMicrosPerDay}};
  const Value month = Value::text("month"), day = Value::interval({0, 1, 0});
  const auto can_fail = [](const char* name, std::vector<Type> types, std::vector<Bounds> bounds) {
    return resolve_function(name, types, {})->can_fail(bounds);
  };
  EXPECT_FALSE(can_fail("hour", {kTimestampTz}, {recent}));
  EXPECT_FALSE(can_fail("date_trunc", {kText, kTimestampTz}, {{.constant = &month}, recent}));
  EXPECT_FALSE(can_fail("plus", {kTimestampTz, kInterval}, {recent, {.constant = &day}}));
}

TEST(Dates, AFunctionKeepsItsZone) {
  FunctionPtr hour, text;
  {
    const ZoneScope scope("Asia/Tokyo");
    hour = resolve_function("hour", std::vector<Type>{kTimestampTz}, {});
    text = resolve_cast(kTimestampTz, kText, CastContext::kExplicit);
  }
  const Value epoch = Value::integer(kTimestampTz, 0);
  Value result;
  hour->apply_row({&epoch, 1}, result);
  EXPECT_EQ(format_value(result), "9");
  text->apply_row({&epoch, 1}, result);
  EXPECT_EQ(result.as_text(), "1970-01-01 09:00:00+09");
}

// The first and last microsecond of every day that the SIMD loop serves.
TEST(Dates, TimestampsFallOnTheirDays) {
  const Array<int64_t> ticks(2 << 16);
  for (int64_t i = 0; i < std::ssize(ticks); ++i)
    ticks[i] = (i / 2 - 32'768) * kMicrosPerDay + i % 2 * (kMicrosPerDay - 1);
  const Vector timestamps = Vector::view(ticks);
  std::vector<RowFault> faults;
  const Vector dates = resolve_cast(kTimestamp, kDate, CastContext::kExplicit)
                           ->apply({&timestamps, 1}, timestamps.size(), faults);
  ASSERT_EQ(dates.physical(), Physical::kInt16);
  for (int64_t i = 0; i < std::ssize(ticks); ++i)
    ASSERT_EQ(dates.data<int16_t>()[i], i / 2 - 32'768);
}

// One comes from the system's database, and the other from our own reading of the rule.
TEST(Zones, ANameAgreesWithItsRule) {
  const ZonePtr named = Zone::for_setting("Europe/Paris");
  const ZonePtr ruled = Zone::for_setting("CET-1CEST,M3.5.0,M10.5.0/3");
  std::mt19937_64 random(1);
  for (int i = 0; i < 100'000; ++i) {
    const auto seconds = static_cast<int64_t>(900'000'000 + random() % 100'000'000'000);
    ASSERT_EQ(named->table().offset_at(seconds), ruled->table().offset_at(seconds)) << seconds;
    ASSERT_EQ(named->table().offset_of_local(seconds), ruled->table().offset_of_local(seconds));
  }
}

}  // namespace
}  // namespace swathe
