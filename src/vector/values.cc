// Conversions between vectors and single Values.
#include "vector/vector.h"

namespace swathe {
namespace {

Vector lists_from(const Type& type, std::span<const Value> values) {
  const Array<ListEntry> entries(values.size(), {});
  std::vector<Value> elements;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_null()) continue;
    const std::vector<Value>& list = values[i].as_nested();
    entries[i] = {static_cast<uint32_t>(elements.size()), static_cast<uint32_t>(list.size())};
    elements.insert(elements.end(), list.begin(), list.end());
  }
  return Vector::list(entries, Vector::from_values(type.fields()[0].type, elements));
}

Vector structs_from(const Type& type, std::span<const Value> values) {
  std::vector<Vector> fields;
  for (const Field& field : type.fields()) {
    std::vector<Value> column;
    for (const Value& value : values) {
      column.push_back(value.is_null() ? Value::null(field.type)
                                       : value.as_nested()[fields.size()]);
    }
    fields.push_back(Vector::from_values(field.type, column));
  }
  return Vector::structure(values.size(), std::move(fields));
}

Range range_of(std::span<const Value> values) {
  Range range = Range::none();
  for (const Value& value : values) {
    if (!value.is_null()) range = range.unite({value.as_integer(), value.as_integer()});
  }
  return range.empty() ? Range{0, 0} : range;
}

Vector scalars_from(const Type& type, std::span<const Value> values) {
  const Range range = type.is_integer_backed() ? range_of(values) : Range{};
  const Physical physical = type.is_integer_backed() ? narrowest(range) : physical_for(type);
  Vector vector = Vector::allocate(physical, values.size());
  Arena arena;
  dispatch_scalar(physical, [&]<class T>() {
    std::ranges::transform(values, vector.mutable_data<T>(), [&](const Value& value) -> T {
      if constexpr (SignedInteger<T>) {
        return static_cast<T>(value.is_null() ? range.min : value.as_integer());
      } else if constexpr (FloatingPoint<T>) {
        return value.is_null() ? 0 : static_cast<T>(value.as_double());
      } else if constexpr (std::is_same_v<T, String>) {
        return value.is_null() ? T{} : copy_string(value.as_text(), arena);
      } else {
        return value.is_null() ? T{} : value.as_interval();
      }
    });
  });
  vector.set_range(range);
  vector.set_heap({arena.owner()});
  return vector;
}

}  // namespace

Vector Vector::from_values(const Type& type, std::span<const Value> values) {
  Vector vector = type.id() == TypeId::kStruct ? structs_from(type, values)
                  : type.is_nested()           ? lists_from(type, values)
                                               : scalars_from(type, values);
  if (std::ranges::any_of(values, &Value::is_null)) {
    const Array<uint8_t> valid(values.size());
    for (size_t i = 0; i < values.size(); ++i) valid[i] = !values[i].is_null();
    vector.validity_ = valid.memory();
  }
  return vector;
}

Value Vector::value(const Type& type, uint32_t row) const {
  if (is_null(row)) return Value::null(type);
  if (is_constant()) row = 0;
  if (is_dictionary()) {
    return children_->value(
        type, dispatch_integer(physical_, [&]<class T>() { return uint32_t(data<T>()[row]); }));
  }
  if (type.is_nested()) {
    std::vector<Value> parts;
    if (physical_ == Physical::kList) {
      const auto [offset, size] = data<ListEntry>()[row];
      for (uint32_t i = 0; i < size; ++i) {
        parts.push_back(children_->value(type.fields()[0].type, offset + i));
      }
    } else {
      for (const Vector& field : children()) {
        parts.push_back(field.value(type.fields()[parts.size()].type, row));
      }
    }
    return Value::nested(type, std::move(parts));
  }
  return dispatch_scalar(physical_, [&]<class T>() {
    const T& slot = data<T>()[row];
    if constexpr (SignedInteger<T>) {
      return Value::integer(type, slot);
    } else if constexpr (FloatingPoint<T>) {
      return Value::floating(type, slot);
    } else if constexpr (std::is_same_v<T, String>) {
      return Value::text(std::string(view_of(slot)), type);
    } else {
      return Value::interval(slot);
    }
  });
}

}  // namespace swathe
