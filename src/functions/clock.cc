// now() and the other readings of the clock.
#include "functions/datetime.h"

namespace swathe {
namespace {

using enum TypeId;

constexpr std::pair<FunctionInfo, TypeId> kReadings[] = {
    {{"now", "When the statement began, as a TIMESTAMPTZ.", "now() > DATE '2020-01-01'", "true"},
     kTimestampTz},
    {{"localtimestamp", "The same, as a TIMESTAMP.", "localtimestamp = now()::timestamp", "true"},
     kTimestamp},
    {{"localtime", "Its time.", "localtime = now()::time", "true"}, kTime},
    {{"current_date", "Its date.", "current_date = today()", "true"}, kDate}};

/// Unlike the others, it moves on while a statement runs.
class RunningClock final : public TotalFunction {
 public:
  static constexpr FunctionInfo kInfo{.name = "clock_timestamp",
                                      .summary = "The present moment, read once for each batch.",
                                      .example = "clock_timestamp() > DATE '2020-01-01'",
                                      .result = "true"};

  RunningClock()
      : TotalFunction({.name = kInfo.name, .result = kTimestampTz, .deterministic = false}) {}

  Vector apply(std::span<const Vector> /*arguments*/, uint32_t size,
               std::vector<RowFault>& /*faults*/) const override {
    return Vector::constant(read(), size);
  }
  Fault apply_row(std::span<const Value> /*arguments*/, Value& result) const override {
    result = read();
    return Fault::kNone;
  }

 private:
  static Value read() { return Value::integer(kTimestampTz, microseconds_since_epoch()); }
};

}  // namespace

FunctionPtr statement_start(const Type& type) {
  const Value now = Value::integer(kTimestampTz, SessionClock::current().now);
  return compose(resolve_cast(kTimestampTz, type, CastContext::kExplicit),
                 {make_constant_part(now)});
}

void add_clock(Registry& registry) {
  for (const auto& reading : kReadings) {
    registry.add(reading.first, [&reading](const Call& call) {
      return call.size() == 0 ? named(reading.first.name, statement_start(reading.second))
                              : nullptr;
    });
  }
  for (const char* alias : {"current_timestamp", "statement_timestamp", "transaction_timestamp"})
    registry.add_alias(alias, "now");
  registry.add_alias("today", "current_date");
  registry.add(RunningClock::kInfo, std::make_shared<RunningClock>());
}

}  // namespace swathe
