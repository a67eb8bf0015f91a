// One typed value, for constants, parameters and statistics. Data in bulk lives in vectors.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/type.h"
#include "kernel/interval.h"

namespace swathe {

class Value {
 public:
  /// A NULL of unknown type.
  Value() = default;

  static Value null(Type type) { return {std::move(type), Null()}; }
  static Value boolean(bool x) { return {TypeId::kBoolean, Int128{x}}; }
  /// Any integer-backed type, from the integer that stands for the value.
  static Value integer(Type type, Int128 x) { return {std::move(type), x}; }
  static Value bigint(int64_t x) { return integer(TypeId::kBigInt, x); }
  static Value floating(Type type, double x) { return {std::move(type), x}; }
  static Value text(std::string x, Type type = TypeId::kText) {
    return {std::move(type), std::move(x)};
  }
  static Value interval(Interval x) { return {TypeId::kInterval, x}; }
  /// A list's elements or a struct's fields.
  static Value nested(Type type, std::vector<Value> parts) {
    return {std::move(type), std::move(parts)};
  }

  const Type& type() const { return type_; }
  bool is_null() const { return data_.index() == 0; }
  bool is_true() const { return !is_null() && as_integer() != 0; }

  Int128 as_integer() const { return std::get<Int128>(data_); }
  double as_double() const { return std::get<double>(data_); }
  const std::string& as_text() const { return std::get<std::string>(data_); }
  Interval as_interval() const { return std::get<Interval>(data_); }
  const std::vector<Value>& as_nested() const { return std::get<std::vector<Value>>(data_); }

  /// True if one can stand for the other anywhere: the same type and the same bits.
  bool operator==(const Value& other) const;
  uint64_t hash() const;

  /// SQL's ascending order for two values of one type, with NULL last: negative, zero or positive.
  friend int compare(const Value& a, const Value& b);

 private:
  /// Not std::monostate. With only that and the other alternatives, libstdc++ 12 holds that the
  /// variant always has a value, and destroys garbage if copying a string into it throws.
  struct Null {
    ~Null() {}  // NOLINT(modernize-use-equals-default)
  };
  using Data = std::variant<Null, Int128, double, std::string, Interval, std::vector<Value>>;

  Value(Type type, Data data) : type_(std::move(type)), data_(std::move(data)) {}

  Type type_;
  Data data_;
};

}  // namespace swathe
