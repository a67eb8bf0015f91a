// extract, date_part, date_trunc, and year() and its kin.
#include "functions/arithmetic.h"
#include "functions/coercion.h"
#include "functions/registry.h"
#include "functions/text_form.h"

namespace swathe {
namespace {

using enum DateField;

constexpr FunctionInfo kExtractInfo{
    .name = "extract",
    .summary =
        "A field of a date, time, timestamp or interval, as a DECIMAL: any that date_trunc takes, "
        "or dow, isodow, doy, isoyear or epoch.",
    .example = "extract(doy FROM DATE '2024-03-01')",
    .result = "61"};

constexpr FunctionInfo kDatePartInfo{.name = "date_part",
                                     .summary = "The same, as a DOUBLE.",
                                     .example = "date_part('second', TIME '10:20:30.5')",
                                     .result = "30.5"};

constexpr FunctionInfo kShortcuts[] = {
    {"year", "The year, as a BIGINT.", "year(DATE '2024-05-17')", "2024"},
    {"quarter", "From 1 to 4.", "quarter(DATE '2024-05-17')", "2"},
    {"month", "From 1 to 12.", "month(DATE '2024-05-17')", "5"},
    {"week", "The ISO week, from 1 to 53.", "week(DATE '2024-05-17')", "20"},
    {"day", "The day of the month.", "day(DATE '2024-05-17')", "17"},
    {"hour", "From 0 to 23.", "hour(TIMESTAMP '2024-05-17 10:20:30')", "10"},
    {"minute", "From 0 to 59.", "minute(TIMESTAMP '2024-05-17 10:20:30')", "20"}};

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
  Kernel kernel{{kLoop<Op, int64_t(int64_t, int64_t)>},
                rising_outcome<Op, int64_t, int64_t, int64_t>,
                {ticks_per_second(type)}};
  if constexpr (!is_clock_field(kField)) {
    if (type.id() == TypeId::kDate) {
      kernel = {{kLoop<Op, int32_t(int32_t)>}, rising_outcome<Op, int32_t, int32_t>};
      if constexpr (kField == kYear || kField == kQuarter || kField == kMonth || kField == kDay) {
        kernel.loops.insert(kernel.loops.begin(), kSimdLoop<Op, int16_t(int16_t)>);
      }
    }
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

/// Nothing if values of this type have no such field.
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
  if (type.id() == TypeId::kDate && is_clock_field(field)) return std::nullopt;
  return extract_kernel_among<kMillennium, kCentury, kDecade, kYear, kQuarter, kMonth, kWeek, kDay,
                              kHour, kMinute, kSecond, kDayOfWeek, kIsoDayOfWeek, kDayOfYear,
                              kIsoYear>(field, type);
}

Type field_type(DateField field, const Type& type) {
  const int scale = type.id() == TypeId::kInterval ? 6 : type.scale();
  switch (field) {
    case kEpoch: return Type::decimal(24, scale);
    case kSecond: return Type::decimal(12, scale);
    case kMillisecond: return Type::decimal(12, std::max(scale - 3, 0));
    case kMicrosecond: return Type::decimal(12, std::max(scale - 6, 0));
    default: return Type::decimal(12, 0);
  }
}

bool has_fields(const Type& type) {
  return (type.id() >= TypeId::kDate && type.id() <= TypeId::kTimestampTz) ||
         type.id() == TypeId::kInterval;
}

FunctionPtr make_extract(DateField field, const Type& type, std::string name, Type result) {
  std::optional<Kernel> kernel = field_kernel(field, type);
  if (!kernel) return nullptr;
  return make_function(
      {.name = std::move(name), .parameters = {type}, .result = std::move(result), .cost = 4},
      std::move(*kernel));
}

/// Dates also have the fields of their midnight here.
FunctionPtr make_date_part(DateField field, const Type& type) {
  if (type.id() == TypeId::kDate && is_clock_field(field)) {
    return make_function({.parameters = {type}, .result = TypeId::kInteger}, scale_up_kernel(0));
  }
  return make_extract(field, type, "", field_type(field, type));
}

FunctionPtr make_date_trunc(DateField field, const Type& type) {
  if (field > kMicrosecond) return nullptr;
  return make_function({.parameters = {type}, .result = type},
                       {{kLoop<DateTrunc, int64_t(int64_t, int8_t, int64_t)>},
                        rising_outcome<DateTrunc, int64_t, int64_t, int8_t, int64_t>,
                        {static_cast<int>(field), ticks_per_second(type)}});
}

/// `f(field, x)`: the field's name picks a function of x, whose result is cast to this one's.
class ByField final : public ScalarFunction {
 public:
  using Maker = FunctionPtr (*)(DateField, const Type&);

  ByField(const FunctionInfo& info, const Type& type, Type result, Maker maker)
      : ScalarFunction({.name = info.name,
                        .parameters = {TypeId::kText, type},
                        .result = std::move(result),
                        .cost = kDivisionCost}),
        maker_(maker) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    const FunctionPtr function =
        arguments[0].is_constant() ? pick(arguments[0].value(TypeId::kText, 0)) : nullptr;
    if (!function) return apply_by_rows(*this, arguments, size, faults);
    const Vector field = function->apply(arguments.subspan(1), size, faults);
    return cast_after(*function)->apply({&field, 1}, size, faults);
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    result = Value::null(signature().result);
    if (std::ranges::any_of(arguments, &Value::is_null)) return Fault::kNone;
    const FunctionPtr function = pick(arguments[0]);
    Value field;
    const Fault fault =
        function ? function->apply_row(arguments.subspan(1), field) : Fault::kInvalidArgument;
    return fault != Fault::kNone ? fault : cast_after(*function)->apply_row({&field, 1}, result);
  }

  bool can_fail(std::span<const Bounds> arguments) const override {
    const FunctionPtr function = arguments[0].constant ? pick(*arguments[0].constant) : nullptr;
    return !function || function->can_fail(arguments.subspan(1));
  }

  Range result_range(std::span<const Bounds> arguments) const override {
    const FunctionPtr function = arguments[0].constant ? pick(*arguments[0].constant) : nullptr;
    const Type& result = signature().result;
    return function && function->signature().result == result
               ? function->result_range(arguments.subspan(1))
               : result.range();
  }

 private:
  FunctionPtr pick(const Value& name) const {
    const std::optional<DateField> field =
        name.is_null() ? std::nullopt : parse_date_field(name.as_text());
    return field ? maker_(*field, signature().parameters[1]) : nullptr;
  }

  FunctionPtr cast_after(const ScalarFunction& function) const {
    return resolve_cast(function.signature().result, signature().result, CastContext::kExplicit);
  }

  Maker maker_;
};

bool names_a_field(const Call& call) {
  return call.size() == 2 && common_type_of(call.types.first(1)) == TypeId::kText;
}

FunctionPtr resolve_date_part(const Call& call) {
  if (!names_a_field(call)) return nullptr;
  const Type type = is_unknown(call.types[1]) ? TypeId::kTimestamp : call.types[1];
  return has_fields(type)
             ? std::make_shared<ByField>(kDatePartInfo, type, TypeId::kDouble, make_date_part)
             : nullptr;
}

FunctionPtr resolve_date_trunc(const Call& call) {
  const std::optional<Type> type =
      names_a_field(call) ? common_type(call.types[1], TypeId::kTimestamp) : std::nullopt;
  return type ? std::make_shared<ByField>(DateTrunc::kInfo, *type, *type, make_date_trunc)
              : nullptr;
}

}  // namespace

FunctionPtr resolve_extract(std::string_view field_name, const Type& given, Span span) {
  const Type type = is_unknown(given) ? TypeId::kTimestamp : given;
  if (!has_fields(type)) {
    throw SqlError(ErrorCode::kUnknownFunction, span, "cannot extract a field from {}",
                   type.to_string());
  }
  const std::optional<DateField> field = parse_date_field(field_name);
  if (!field)
    throw SqlError(ErrorCode::kInvalidArgument, span, "there is no field \"{}\"", field_name);
  FunctionPtr function =
      make_extract(*field, type, fmt::format("extract_{}", field_name), field_type(*field, type));
  if (!function)
    throw SqlError(ErrorCode::kNotSupported, span, "{} has no field \"{}\"", type.to_string(),
                   field_name);
  return function;
}

void add_date_fields(Registry& registry) {
  registry.add(DateTrunc::kInfo, resolve_date_trunc);
  registry.document(kExtractInfo);
  registry.add(kDatePartInfo, resolve_date_part);
  for (const FunctionInfo& info : kShortcuts) {
    registry.add(info, [&info](const Call& call) -> FunctionPtr {
      if (call.size() != 1 || !has_fields(call.types[0])) return nullptr;
      return make_extract(*parse_date_field(info.name), call.types[0], info.name, TypeId::kBigInt);
    });
  }
}

}  // namespace swathe
