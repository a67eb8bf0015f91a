// SQL types. How a vector holds one is a separate matter: see Physical in vector/physical.h.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/range.h"

namespace swathe {

enum class TypeId : uint8_t {
  kUnknown,  ///< A NULL or quoted literal whose context has not given it a type yet. Held as text.
  kBoolean,  ///< 0 or 1.
  kTinyInt,
  kSmallInt,
  kInteger,
  kBigInt,
  kDecimal,      ///< The value times 10^scale.
  kDate,         ///< Days since 1970-01-01.
  kTime,         ///< 10^-scale seconds since midnight.
  kTimestamp,    ///< 10^-scale seconds since 1970-01-01.
  kTimestampTz,  ///< The same, in UTC.
  kUuid,         ///< The 128 bits with the first one flipped, so that they sort as signed integers.
  kReal,
  kDouble,
  kText,
  kBytea,
  kJson,  ///< Valid JSON text.
  kInterval,
  kList,
  kStruct,
  kMap,  ///< Held as a list of structs of a key and a value.
};

struct Field;

class Type {
 public:
  static constexpr int kMaxPrecision = 38;

  /// Any type without parameters. Times and timestamps count microseconds.
  Type(TypeId id = TypeId::kUnknown);
  static Type decimal(int precision, int scale);
  /// A time or timestamp that counts nanoseconds, as some files' do.
  static Type nanoseconds(TypeId id);
  /// JSON whose text is in the one form that PostgreSQL prints a jsonb in.
  static Type jsonb();
  static Type list(Type element);
  static Type map(Type key, Type value);
  static Type structure(std::vector<Field> fields);

  TypeId id() const { return id_; }
  int precision() const { return precision_; }
  int scale() const { return scale_; }
  /// A struct's fields, or one field for a list's element or a map's entry.
  std::span<const Field> fields() const;

  bool is_integer() const { return id_ >= TypeId::kTinyInt && id_ <= TypeId::kBigInt; }
  bool is_floating() const { return id_ == TypeId::kReal || id_ == TypeId::kDouble; }
  bool is_numeric() const { return is_integer() || is_floating() || id_ == TypeId::kDecimal; }
  bool is_nested() const { return id_ >= TypeId::kList; }
  /// True if values are held as integers, and compare as those integers do.
  bool is_integer_backed() const { return id_ >= TypeId::kBoolean && id_ <= TypeId::kUuid; }
  /// The integers that an integer-backed type can hold.
  Range range() const;

  /// As in SQL: BIGINT, DECIMAL(15,2), TEXT[].
  std::string to_string() const;
  bool operator==(const Type& other) const;

 private:
  TypeId id_;
  uint8_t precision_ = 0;
  uint8_t scale_ = 0;
  bool normalized_ = false;  ///< Tells JSONB from JSON.
  std::shared_ptr<const std::vector<Field>> fields_;
};

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

}  // namespace swathe
