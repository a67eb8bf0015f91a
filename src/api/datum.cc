#include "api/datum.h"

#include <utf8proc.h>

namespace swathe::api {
namespace {

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    int32_t point = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), text.size(), &point);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

Value checked_integer(const Type& type, Int128 x) {
  if (!type.range().contains(Range{x, x})) {
    throw SqlError(ErrorCode::kOverflow, "a parameter is out of range for {}", type.to_string());
  }
  return Value::integer(type, x);
}

Type time_type(TypeId id, bool nanoseconds) { return nanoseconds ? Type::nanoseconds(id) : id; }

struct ToValue {
  Value operator()(datum::Null) const { return {}; }
  Value operator()(bool x) const { return Value::boolean(x); }
  Value operator()(int64_t x) const {
    return Value::integer(std::in_range<int32_t>(x) ? TypeId::kInteger : TypeId::kBigInt, x);
  }
  Value operator()(double x) const { return Value::floating(TypeId::kDouble, x); }
  Value operator()(std::string_view text) const {
    if (!is_utf8(text)) throw SqlError(ErrorCode::kInvalidEncoding, "a parameter is not UTF-8");
    return Value::text(std::string(text), TypeId::kUnknown);
  }
  Value operator()(datum::Decimal x) const {
    if (x.scale < 0 || x.scale > Type::kMaxPrecision) {
      throw SqlError(ErrorCode::kOverflow, "a parameter's scale must be from 0 to {}, not {}",
                     Type::kMaxPrecision, x.scale);
    }
    int digits = 1;
    for (Int128 rest = x.unscaled / 10; rest != 0; rest /= 10) ++digits;
    const int precision = std::min(std::max(digits, x.scale), Type::kMaxPrecision);
    return checked_integer(Type::decimal(precision, x.scale), x.unscaled);
  }
  Value operator()(datum::Bytes x) const {
    return Value::text(std::string(x.bytes), TypeId::kBytea);
  }
  Value operator()(datum::Date x) const { return Value::integer(TypeId::kDate, x.days); }
  Value operator()(datum::Time x) const {
    return checked_integer(time_type(TypeId::kTime, x.nanoseconds), x.ticks);
  }
  Value operator()(datum::Timestamp x) const {
    const TypeId id = x.utc ? TypeId::kTimestampTz : TypeId::kTimestamp;
    return Value::integer(time_type(id, x.nanoseconds), x.ticks);
  }
  Value operator()(datum::Interval x) const {
    return Value::interval({x.months, x.days, x.microseconds});
  }
  Value operator()(const datum::List&) const { throw nested_parameter(); }
  Value operator()(const datum::Struct&) const { throw nested_parameter(); }

  static SqlError nested_parameter() {
    return {ErrorCode::kNotSupported, "lists and structs are not supported as parameters yet"};
  }
};

/// The integer in a slot, which for a dictionary vector is a code.
Int128 read_integer(const Vector& vector, uint32_t slot) {
  return dispatch_integer(vector.slot_physical(),
                          [&]<class T>() -> Int128 { return vector.data<T>()[slot]; });
}

Datum integer_datum(const Type& type, Int128 wide) {
  const auto x = static_cast<int64_t>(wide);
  const bool nanoseconds = type.scale() == 9;
  switch (type.id()) {
    case TypeId::kBoolean: return x != 0;
    case TypeId::kDecimal: return datum::Decimal{wide, type.scale()};
    case TypeId::kDate: return datum::Date{static_cast<int32_t>(x)};
    case TypeId::kTime: return datum::Time{x, nanoseconds};
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return datum::Timestamp{x, nanoseconds, type.id() == TypeId::kTimestampTz};
    default: return x;
  }
}

datum::List read_list(const Vector& vector, const Type& type, uint32_t row) {
  const ListEntry entry = vector.data<ListEntry>()[row];
  datum::List list;
  for (uint32_t i = entry.offset; i < entry.offset + entry.size; ++i) {
    list.elements.push_back(read_datum(vector.children()[0], type.fields()[0].type, i));
  }
  return list;
}

datum::Struct read_struct(const Vector& vector, const Type& type, uint32_t row) {
  datum::Struct fields;
  for (size_t i = 0; i < type.fields().size(); ++i) {
    fields.names.push_back(type.fields()[i].name);
    fields.values.push_back(read_datum(vector.children()[i], type.fields()[i].type, row));
  }
  return fields;
}

}  // namespace

Value parameter_value(const Datum& parameter) { return std::visit(ToValue(), parameter); }

Datum read_datum(const Vector& vector, const Type& type, uint32_t row) {
  if (vector.is_null(row)) return {};
  if (vector.is_dictionary()) {
    return read_datum(*vector.dictionary(), type, read_integer(vector, row));
  }
  const uint32_t slot = vector.is_constant() ? 0 : row;
  switch (vector.physical()) {
    case Physical::kFloat: return double{vector.data<float>()[slot]};
    case Physical::kDouble: return vector.data<double>()[slot];
    case Physical::kString: {
      const std::string_view bytes = view_of(vector.data<String>()[slot]);
      return type.id() == TypeId::kBytea ? Datum(datum::Bytes{bytes}) : Datum(bytes);
    }
    case Physical::kInterval: {
      const Interval x = vector.data<Interval>()[slot];
      return datum::Interval{x.months, x.days, x.micros};
    }
    case Physical::kList: return read_list(vector, type, slot);
    case Physical::kStruct: return read_struct(vector, type, slot);
    default: return integer_datum(type, read_integer(vector, slot));
  }
}

}  // namespace swathe::api
