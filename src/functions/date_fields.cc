// extract and date_part, and year() and its kin.
#include "functions/arithmetic.h"
#include "functions/calendar_names.h"
#include "functions/datetime.h"
#include "functions/rounding.h"
#include "functions/text_form.h"
#include "kernel/zoned.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using enum DateField;

constexpr FunctionInfo kExtractInfo{
    .name = "extract",
    .summary =
        "A field of a date, time, timestamp or interval, as a DECIMAL: any that date_trunc takes, "
        "or dow, isodow, doy, isoyear, epoch, julian, timezone, timezone_hour or timezone_minute.",
    .example = "extract(doy FROM DATE '2024-03-01')",
    .result = "61"};

constexpr FunctionInfo kDatePartInfo{.name = "date_part",
                                     .summary = "The same, as a DOUBLE.",
                                     .example = "date_part('second', TIME '10:20:30.5')",
                                     .result = "30.5"};

constexpr FunctionInfo kEpochInfo{.name = "epoch",
                                  .summary = "The seconds since 1970, as a DOUBLE.",
                                  .example = "epoch(TIMESTAMP '1970-01-02 00:00:00.5')",
                                  .result = "86400.5"};

constexpr FunctionInfo kYearWeekInfo{.name = "yearweek",
                                     .summary = "The ISO year and week in one number.",
                                     .example = "yearweek(DATE '2024-12-30')",
                                     .result = "202501"};

constexpr FunctionInfo kDayNameInfo{"dayname", "The day of the week, in English.",
                                    "dayname(DATE '2024-05-17')", "Friday"};
constexpr FunctionInfo kMonthNameInfo{"monthname", "The month, in English.",
                                      "monthname(DATE '2024-05-17')", "May"};

struct Shortcut {
  FunctionInfo info;
  DateField field;
  /// The digits of the field's fraction that the whole number takes in.
  int digits = 0;
};

constexpr Shortcut kShortcuts[] = {
    {{"year", "The year, as a BIGINT, like all that follow.", "year(DATE '2024-05-17')", "2024"},
     kYear},
    {{"quarter", "From 1 to 4.", "quarter(DATE '2024-05-17')", "2"}, kQuarter},
    {{"month", "From 1 to 12.", "month(DATE '2024-05-17')", "5"}, kMonth},
    {{"week", "The ISO week, from 1 to 53.", "week(DATE '2024-05-17')", "20"}, kWeek},
    {{"isoyear", "The year of the ISO week.", "isoyear(DATE '2024-12-30')", "2025"}, kIsoYear},
    {{"day", "The day of the month.", "day(DATE '2024-05-17')", "17"}, kDay},
    {{"dayofweek", "From 0 for Sunday to 6.", "dayofweek(DATE '2024-05-19')", "0"}, kDayOfWeek},
    {{"isodow", "From 1 for Monday to 7.", "isodow(DATE '2024-05-19')", "7"}, kIsoDayOfWeek},
    {{"dayofyear", "From 1 to 366.", "dayofyear(DATE '2024-05-17')", "138"}, kDayOfYear},
    {{"decade", "The year, divided by ten.", "decade(DATE '2024-05-17')", "202"}, kDecade},
    {{"century", "The first began in AD 1.", "century(DATE '2000-05-17')", "20"}, kCentury},
    {{"millennium", "Likewise.", "millennium(DATE '2024-05-17')", "3"}, kMillennium},
    {{"hour", "From 0 to 23.", "hour(TIMESTAMP '2024-05-17 10:20:30')", "10"}, kHour},
    {{"minute", "From 0 to 59.", "minute(TIMESTAMP '2024-05-17 10:20:30')", "20"}, kMinute},
    {{"second", "The whole seconds.", "second(TIME '10:20:30.75')", "30"}, kSecond},
    {{"millisecond", "Since the minute began.", "millisecond(TIME '10:20:30.75')", "30750"},
     kSecond,
     3},
    {{"microsecond", "Likewise.", "microsecond(TIME '10:20:30.75')", "30750000"}, kSecond, 6},
    {{"epoch_ms", "The milliseconds since 1970, rounded.", "epoch_ms(DATE '1970-01-02')",
      "86400000"},
     kEpoch,
     3},
    {{"epoch_us", "The microseconds.", "epoch_us(TIME '00:00:01')", "1000000"}, kEpoch, 6},
    {{"epoch_ns", "The nanoseconds.", "epoch_ns(TIME '00:00:01')", "1000000000"}, kEpoch, 9}};

/// The values of a field that comes round again, or nothing for one that only grows.
constexpr std::optional<Range> cycle_of(DateField field, Int128 per_second) {
  switch (field) {
    case kQuarter: return Range{1, 4};
    case kMonth: return Range{1, 12};
    case kWeek: return Range{1, 53};
    case kDay: return Range{1, 31};
    case kHour: return Range{0, 24};
    case kMinute: return Range{0, 59};
    case kSecond: return Range{0, 60 * per_second - 1};
    case kDayOfWeek: return Range{0, 6};
    case kIsoDayOfWeek: return Range{1, 7};
    case kDayOfYear: return Range{1, 366};
    default: return std::nullopt;
  }
}

template <DateField kField>
Kernel extract_kernel(const Type& type) {
  using Op = Extract<kField>;
  Kernel kernel;
  if constexpr (is_clock_field(kField)) {
    kernel = {{kLoop<Op, int64_t(int64_t, int64_t)>}, nullptr, {ticks_per_second(type)}};
  } else {
    kernel = {{kLoop<Op, int32_t(int32_t)>}, rising_outcome<Op, int32_t, int32_t>};
    if constexpr (kField >= kYear)
      kernel.loops.insert(kernel.loops.begin(), kSimdLoop<Op, int16_t(int16_t)>);
  }
  if (const auto cycle = cycle_of(kField, ticks_per_second(type)))
    kernel.rule = always_within(*cycle);
  return kernel;
}

template <DateField... kFields>
Kernel extract_kernel_among(DateField field, const Type& type) {
  Kernel (*make)(const Type&) = nullptr;
  ((make = field == kFields ? extract_kernel<kFields> : make), ...);
  return make(type);
}

Kernel julian_kernel(const Type& type) {
  if (type.id() == TypeId::kDate) {
    Kernel kernel = minus_kernel();
    kernel.constants = {kFirstDay};
    return kernel;
  }
  return {{kLoop<JulianDay, Int128(int64_t, int64_t)>},
          rising_outcome<JulianDay, Int128, int64_t, int64_t>,
          {ticks_per_second(type)}};
}

/// Nothing if values of this type have no such field. It takes no notice of zones, and leaves a
/// timestamp's calendar fields to its date.
std::optional<Kernel> field_kernel(DateField field, const Type& type) {
  if (field == kMillisecond || field == kMicrosecond) field = kSecond;
  const Int128 code = static_cast<int>(field), per_second = ticks_per_second(type);
  if (type.id() == TypeId::kInterval) {
    if (field == kWeek || (field > kSecond && field != kEpoch)) return std::nullopt;
    const Int128 limit = power_of_ten(field == kEpoch ? 23 : 10);
    return Kernel{{kLoop<ExtractFromInterval, Int128(Interval, int8_t)>},
                  always_within({-limit, limit}),
                  {code}};
  }
  if (field == kEpoch) return scale_up_kernel(type.id() == TypeId::kDate ? kSecondsPerDay : 1);
  if (type.id() == TypeId::kTime) {
    if (!is_clock_field(field)) return std::nullopt;
    return Kernel{{kLoop<ExtractFromTime, int64_t(int64_t, int8_t, int64_t)>},
                  always_within(*cycle_of(field, per_second)),
                  {code, per_second}};
  }
  if (field >= kZone || (type.id() == TypeId::kDate && is_clock_field(field))) return std::nullopt;
  if (field == kJulian) return julian_kernel(type);
  return extract_kernel_among<kMillennium, kCentury, kDecade, kYear, kQuarter, kMonth, kWeek, kDay,
                              kHour, kMinute, kSecond, kDayOfWeek, kIsoDayOfWeek, kDayOfYear,
                              kIsoYear>(field, type);
}

Type field_type(DateField field, const Type& type) {
  const int scale = type.id() == TypeId::kInterval ? 6 : type.scale();
  switch (field) {
    case kEpoch: return Type::decimal(24, scale);
    case kJulian: return Type::decimal(30, is_timestamp(type) ? JulianDay::kScale : 0);
    case kSecond: return Type::decimal(12, scale);
    case kMillisecond: return Type::decimal(12, std::max(scale - 3, 0));
    case kMicrosecond: return Type::decimal(12, std::max(scale - 6, 0));
    default: return Type::decimal(12, 0);
  }
}

bool has_fields(const Type& type) {
  return has_date(type) || type.id() == TypeId::kTime || type.id() == TypeId::kInterval;
}

/// The field of a finite value, as a `result` that has the scale of field_type(). Null if values of
/// this type have no such field.
FunctionPtr make_field(DateField field, const Type& type, const Type& result, const ZonePtr& zone) {
  if (is_zoned(type) && field >= kZone) {
    const Range& offsets = zone->offsets();
    return make_part(
        {type}, result,
        {{kLoop<ExtractOffset, int32_t(int64_t, int8_t, int64_t, const ZoneTable*)>},
         always_within(offsets.unite({-167, 167})),
         {static_cast<int>(field), ticks_per_second(type), as_constant(&zone->table())}},
        4, zone);
  }
  if (is_timestamp(type) && field < kEpoch && !is_clock_field(field))
    return compose(make_field(field, TypeId::kDate, result, zone), {to_local_date(type, zone)});
  std::optional<Kernel> kernel = field_kernel(field, type);
  if (!kernel) return nullptr;
  const bool is_local = is_zoned(type) && field != kEpoch && !zone->is_utc();
  return compose(make_part({type}, result, std::move(*kernel), 4),
                 {is_local ? to_local(type, zone) : nullptr});
}

/// Dates also have the fields of their midnight here.
FunctionPtr make_any_field(DateField field, const Type& type, const Type& result,
                           const ZonePtr& zone) {
  if (type.id() == TypeId::kDate && is_clock_field(field))
    return make_part({type}, result, scale_up_kernel(0));
  return make_field(field, type, result, zone);
}

FunctionPtr make_date_part(DateField field, const Type& type, const ZonePtr& zone) {
  Type exact = field_type(field, type);
  if (exact.scale() == 0) exact = TypeId::kBigInt;
  const FunctionPtr function = make_any_field(field, type, exact, zone);
  if (!function) return nullptr;
  const bool only_grows = field <= kYear || (field >= kIsoYear && field <= kJulian);
  return on_finite(
      compose(resolve_cast(exact, TypeId::kDouble, CastContext::kExplicit), {function}),
      only_grows ? AtInfinity::kInfiniteDouble : AtInfinity::kNull);
}

FunctionPtr resolve_date_part(const Call& call) {
  if (call.size() != 2) return nullptr;
  const Type type = or_timestamp(call.types[1]);
  if (!has_fields(type) || !takes(call, {TypeId::kText, type})) return nullptr;
  const auto choose = [type, zone = session_zone()](std::string_view name) -> Choice {
    const std::optional<DateField> field = parse_date_field(name);
    if (!field) return Fault::kInvalidArgument;
    const FunctionPtr function = make_date_part(*field, type, zone);
    return function ? Choice(function) : Fault::kUnsupportedUnit;
  };
  return choose_by_text({.name = kDatePartInfo.name,
                         .parameters = {TypeId::kText, type},
                         .result = TypeId::kDouble,
                         .cost = kDivisionCost,
                         .makes_nulls = true},
                        0, call.literal(0), choose);
}

FunctionPtr make_shortcut(const Shortcut& shortcut, const Type& type) {
  const Type whole = TypeId::kBigInt, exact = field_type(shortcut.field, type);
  const int gained = shortcut.digits - exact.scale();
  const Type result = gained == 0 ? whole : exact;
  const bool is_epoch = shortcut.field == kEpoch;
  const FunctionPtr field =
      is_epoch && type.id() == TypeId::kInterval
          ? make_part({type}, result, {{kLoop<IntervalLength, Int128(Interval)>}})
          : make_any_field(shortcut.field, type, result, session_zone());
  if (!field || gained == 0) return field;
  const Int128 factor = power_of_ten(std::abs(gained));
  Kernel rescale = gained > 0                       ? scale_up_kernel(factor)
                   : is_epoch && is_timestamp(type) ? rounding_kernel<DivideToNearest>(factor)
                                                    : rounding_kernel<DivideTowardsZero>(factor);
  return compose(make_part({exact}, whole, std::move(rescale)), {field});
}

/// From a number that counts from 1 to its name. The result has a dictionary, so that grouping and
/// comparing work on the numbers.
class NameOf final : public TotalFunction {
 public:
  explicit NameOf(std::span<const std::string_view> names)
      : TotalFunction({.parameters = {TypeId::kBigInt}, .result = TypeId::kText}) {
    std::vector<Value> values = {Value::text(std::string(names[0]))};
    for (const std::string_view name : names) values.push_back(Value::text(std::string(name)));
    names_ = std::make_shared<const Vector>(Vector::from_values(TypeId::kText, values));
  }

  Vector apply(std::span<const Vector> arguments, uint32_t /*size*/,
               std::vector<RowFault>& /*faults*/) const override {
    return Vector::encoded(with_width(arguments[0], Physical::kInt8), names_);
  }
  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    result = arguments[0].is_null() ? Value::null(TypeId::kText)
                                    : names_->value(TypeId::kText, arguments[0].as_integer());
    return Fault::kNone;
  }

 private:
  std::shared_ptr<const Vector> names_;
};

/// Adds a function of one argument, which `make` resolves for the types that have fields.
void add_unary(Registry& registry, const FunctionInfo& info,
               std::function<FunctionPtr(const Type&)> make) {
  registry.add(info, [&info, make = std::move(make)](const Call& call) -> FunctionPtr {
    if (call.size() != 1) return nullptr;
    const Type type = or_timestamp(call.types[0]);
    return has_fields(type) ? named(info.name, on_finite(make(type))) : nullptr;
  });
}

void add_name(Registry& registry, const FunctionInfo& info, DateField field,
              std::span<const std::string_view> names) {
  add_unary(registry, info, [field, names](const Type& type) -> FunctionPtr {
    if (!has_date(type)) return nullptr;
    return compose(std::make_shared<NameOf>(names),
                   {make_field(field, type, TypeId::kBigInt, session_zone())});
  });
}

void add_on_dates(Registry& registry, const FunctionInfo& info, const FunctionPtr& of_date) {
  add_unary(registry, info, [of_date](const Type& type) {
    return has_date(type) ? compose(of_date, {to_local_date(type, session_zone())}) : nullptr;
  });
}

}  // namespace

FunctionPtr resolve_extract(std::string_view field_name, const Type& given, Span span) {
  const Type type = or_timestamp(given);
  if (!has_fields(type)) {
    throw SqlError(ErrorCode::kUnknownFunction, span, "cannot extract a field from {}",
                   type.to_string());
  }
  const std::optional<DateField> field = parse_date_field(field_name);
  if (!field)
    throw SqlError(ErrorCode::kInvalidArgument, span, "there is no field \"{}\"", field_name);
  const FunctionPtr function = make_field(*field, type, field_type(*field, type), session_zone());
  if (!function)
    throw SqlError(ErrorCode::kNotSupported, span, "{} has no field \"{}\"", type.to_string(),
                   field_name);
  return named(fmt::format("extract_{}", field_name), on_finite(function));
}

void add_date_fields(Registry& registry) {
  registry.document(kExtractInfo);
  registry.add(kDatePartInfo, resolve_date_part);
  add_unary(registry, kEpochInfo,
            [](const Type& type) { return make_date_part(kEpoch, type, session_zone()); });
  add_on_dates(registry, LastDay::kInfo,
               make_part({TypeId::kDate}, TypeId::kDate,
                         {{kSimdLoop<LastDay, int32_t(int16_t)>, kLoop<LastDay, int32_t(int32_t)>},
                          rising_outcome<LastDay, int32_t, int32_t>},
                         4));
  add_name(registry, kDayNameInfo, kIsoDayOfWeek, kDayNames);
  add_name(registry, kMonthNameInfo, kMonth, kMonthNames);
  for (const Shortcut& shortcut : kShortcuts) {
    add_unary(registry, shortcut.info,
              [&shortcut](const Type& type) { return make_shortcut(shortcut, type); });
  }
  add_on_dates(
      registry, kYearWeekInfo,
      make_part({TypeId::kDate}, TypeId::kBigInt, {{kLoop<YearAndWeek, int64_t(int32_t)>}}, 4));
  registry.add_alias("datepart", kDatePartInfo.name);
  registry.add_alias("dayofmonth", "day");
  registry.add_alias("weekday", "dayofweek");
  registry.add_alias("weekofyear", "week");
}

}  // namespace swathe
