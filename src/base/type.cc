#include "base/type.h"

#include "base/error.h"
#include "kernel/interval.h"

namespace swathe {

Type::Type(TypeId id) : id_(id) {
  if (id >= TypeId::kTime && id <= TypeId::kTimestampTz) scale_ = 6;
}

Type Type::decimal(int precision, int scale) {
  SWATHE_CHECK(0 <= scale && scale <= precision && 0 < precision && precision <= kMaxPrecision);
  Type type(TypeId::kDecimal);
  type.precision_ = precision;
  type.scale_ = scale;
  return type;
}

Type Type::nanoseconds(TypeId id) {
  Type type(id);
  SWATHE_CHECK(type.scale_ == 6);
  type.scale_ = 9;
  return type;
}

Type Type::jsonb() {
  Type type(TypeId::kJson);
  type.normalized_ = true;
  return type;
}

Type Type::list(Type element) {
  Type type = structure({{"item", std::move(element)}});
  type.id_ = TypeId::kList;
  return type;
}

Type Type::map(Type key, Type value) {
  Type type = list(structure({{"key", std::move(key)}, {"value", std::move(value)}}));
  type.id_ = TypeId::kMap;
  return type;
}

Type Type::structure(std::vector<Field> fields) {
  Type type(TypeId::kStruct);
  type.fields_ = std::make_shared<const std::vector<Field>>(std::move(fields));
  return type;
}

std::span<const Field> Type::fields() const {
  return fields_ ? *fields_ : std::span<const Field>();
}

Range Type::range() const {
  switch (id_) {
    case TypeId::kBoolean: return {0, 1};
    case TypeId::kTinyInt: return Range::of<int8_t>();
    case TypeId::kSmallInt: return Range::of<int16_t>();
    case TypeId::kInteger:
    case TypeId::kDate: return Range::of<int32_t>();
    case TypeId::kBigInt:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: return Range::of<int64_t>();
    case TypeId::kTime: return {0, kMicrosPerDay * power_of_ten(scale_ - 6)};
    case TypeId::kDecimal: {
      const Int128 limit = power_of_ten(precision_) - 1;
      return {-limit, limit};
    }
    default: return {};
  }
}

std::string Type::to_string() const {
  const char* unit = scale_ == 9 ? "(9)" : "";
  switch (id_) {
    case TypeId::kUnknown: return "UNKNOWN";
    case TypeId::kBoolean: return "BOOLEAN";
    case TypeId::kTinyInt: return "TINYINT";
    case TypeId::kSmallInt: return "SMALLINT";
    case TypeId::kInteger: return "INTEGER";
    case TypeId::kBigInt: return "BIGINT";
    case TypeId::kDecimal: return fmt::format("DECIMAL({},{})", precision(), scale());
    case TypeId::kDate: return "DATE";
    case TypeId::kTime: return fmt::format("TIME{}", unit);
    case TypeId::kTimestamp: return fmt::format("TIMESTAMP{}", unit);
    case TypeId::kTimestampTz: return fmt::format("TIMESTAMPTZ{}", unit);
    case TypeId::kUuid: return "UUID";
    case TypeId::kReal: return "REAL";
    case TypeId::kDouble: return "DOUBLE";
    case TypeId::kText: return "TEXT";
    case TypeId::kBytea: return "BYTEA";
    case TypeId::kJson: return normalized_ ? "JSONB" : "JSON";
    case TypeId::kInterval: return "INTERVAL";
    case TypeId::kMap: {
      const std::span<const Field> entry = fields()[0].type.fields();
      return fmt::format("MAP({}, {})", entry[0].type.to_string(), entry[1].type.to_string());
    }
    case TypeId::kList: return fields()[0].type.to_string() + "[]";
    case TypeId::kStruct: {
      std::string text;
      for (const Field& field : fields()) {
        text +=
            fmt::format("{}{} {}", text.empty() ? "" : ", ", field.name, field.type.to_string());
      }
      return fmt::format("STRUCT({})", text);
    }
  }
  SWATHE_UNREACHABLE();
}

bool Type::operator==(const Type& other) const {
  return id_ == other.id_ && precision_ == other.precision_ && scale_ == other.scale_ &&
         normalized_ == other.normalized_ && std::ranges::equal(fields(), other.fields());
}

}  // namespace swathe
