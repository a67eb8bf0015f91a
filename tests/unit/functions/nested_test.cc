// Functions on nested values give the same results whatever the layout: lists that share elements,
// elements that no row uses, NULL rows that still have parts, and children in any encoding.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "functions/nested_types.h"
#include "functions/registry.h"
#include "unit/functions/check.h"
#include "vector/compare.h"
#include "vector/concatenate.h"
#include "vector/key.h"
#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr uint32_t kRows = 23;

const std::vector<Type>& types() {
  const Type number = TypeId::kInteger, text = TypeId::kText;
  const Type pair = Type::structure({{"a", number}, {"b", Type::list(text)}});
  static const std::vector<Type> all = {number,
                                        text,
                                        TypeId::kJson,
                                        Type::jsonb(),
                                        Type::list(number),
                                        Type::list(text),
                                        Type::list(TypeId::kDouble),
                                        Type::list(Type::list(number)),
                                        Type::list(Type::structure({{"f1", text}, {"f2", number}})),
                                        pair,
                                        Type::structure({{"b", text}, {"a", text}}),
                                        Type::map(text, number),
                                        Type::map(number, pair)};
  return all;
}

class Maker {
 public:
  Vector make(const Type& type, uint32_t size) {
    const Vector vector = is_struct(type)    ? structs(type, size)
                          : type.is_nested() ? lists(type, size)
                                             : scalars(type, size);
    if (below(2) == 0) return vector;
    const Array<uint8_t> valid(size);
    for (uint8_t& row : valid) row = below(4) != 0;
    return with_nulls(vector, valid.memory());
  }

 private:
  uint32_t below(uint32_t limit) { return random_() % limit; }

  static std::vector<Value> pool(const Type& type) {
    std::vector<Value> values;
    if (type.is_numeric()) {
      for (const int x : {-1, 0, 1, 2, 3, 300}) {
        values.push_back(type.is_floating() ? Value::floating(type, x) : Value::integer(type, x));
      }
    } else if (is_json(type)) {
      for (const char* x :
           {"null", "1", "\"a\"", "[]", "[1, \"a\", [2]]", "{\"a\": 1, \"b\": [null]}"}) {
        values.push_back(Value::text(x, type));
      }
    } else {
      for (const char* x : {"", "a", "1", "{1,NULL}", "[[2], []]", "(1,{a})", "{a=1}", "$.a",
                            "longer than twelve bytes"}) {
        values.push_back(Value::text(x));
      }
    }
    return values;
  }

  Vector scalars(const Type& type, uint32_t size) {
    const Vector values = Vector::from_values(type, pool(type));
    if (below(4) == 0) return values.repeat(below(values.size()), size);
    const Array<int8_t> codes(size);
    for (int8_t& code : codes) code = static_cast<int8_t>(below(values.size()));
    const Vector encoded = Vector::encoded(Vector::view(codes), std::make_shared<Vector>(values));
    return below(2) == 0 ? encoded : flatten(encoded);
  }

  Vector structs(const Type& type, uint32_t size) {
    std::vector<Vector> fields;
    for (const Field& field : type.fields()) fields.push_back(make(field.type, size));
    return Vector::structure(size, std::move(fields));
  }

  Vector lists(const Type& type, uint32_t size) {
    Vector elements = make(element_of(type), std::array{0, 6, 100}[below(3)]);
    if (is_map(type)) {
      const Vector keys = Vector::from_values(key_of(type), pool(key_of(type)));
      elements = Vector::structure(keys.size(), {keys, make(value_of(type), keys.size())});
    }
    const Array<ListEntry> entries(size);
    for (ListEntry& entry : entries) {
      entry.offset = below(elements.size() + 1);
      entry.size = std::min(below(4), elements.size() - entry.offset);
    }
    return Vector::list(entries, elements);
  }

  std::mt19937 random_{1};
};

void check_on_layouts(const ScalarFunction& function) {
  static Maker maker;
  for (int round = 0; round < 6; ++round) {
    std::vector<Vector> arguments;
    for (const Type& type : function.signature().parameters) {
      arguments.push_back(maker.make(type, kRows));
    }
    if (!check_on(function, arguments, kRows)) return;
  }
}

/// Null unless the function takes these types, and has to do with nested values or JSON.
FunctionPtr find_nested(const std::string& name, const std::vector<Type>& arguments) {
  const auto concerns_us = [](const Type& type) { return type.is_nested() || is_json(type); };
  if (std::ranges::none_of(arguments, concerns_us)) return nullptr;
  try {
    FunctionPtr function = Registry::instance().find(name, {arguments});
    return function && std::ranges::any_of(function->signature().parameters, concerns_us) ? function
                                                                                          : nullptr;
  } catch (const SqlError& error) {
    EXPECT_NE(error.code(), ErrorCode::kInternal) << name;
    return nullptr;
  }
}

TEST(Nested, EveryFunctionIgnoresTheLayout) {
  std::vector<std::vector<Type>> lists;
  for (const Type& a : types()) {
    lists.push_back({a});
    for (const Type& b : types()) lists.push_back({a, b}), lists.push_back({a, b, b});
  }
  std::set<std::string> seen;
  for (const std::string& name : Registry::instance().names()) {
    for (const std::vector<Type>& arguments : lists) {
      const FunctionPtr function = find_nested(name, arguments);
      if (!function) continue;
      std::string key = function->signature().name;
      for (const Type& type : function->signature().parameters) key += " " + type.to_string();
      if (seen.insert(key).second) check_on_layouts(*function);
    }
  }
  EXPECT_GT(seen.size(), 500);
}

TEST(Nested, EveryCastIgnoresTheLayout) {
  for (const Type& from : types()) {
    for (const Type& to : types()) {
      if (const FunctionPtr cast = resolve_cast(from, to, CastContext::kExplicit)) {
        check_on_layouts(*cast);
      }
    }
  }
}

TEST(Nested, KeysAndOrderAgreeWithValues) {
  Maker maker;
  for (const Type& type : types()) {
    for (int round = 0; round < 10; ++round) {
      const Vector a = maker.make(type, kRows), b = maker.make(type, kRows);
      const RowComparator order(a, b);
      const Array<uint64_t> first = hash_rows({&a, 1}, kRows), second = hash_rows({&b, 1}, kRows);
      for (uint32_t i = 0; i < kRows * kRows; ++i) {
        const uint32_t x = i / kRows, y = i % kRows;
        const int wanted = compare(a.value(type, x), b.value(type, y));
        ASSERT_TRUE((order(x, y) <=> 0) == (wanted <=> 0)) << type.to_string();
        ASSERT_EQ(first[x] == second[y], wanted == 0) << type.to_string();
      }
    }
  }
}

TEST(Nested, PartsKeepTheirValuesWhenJoined) {
  Maker maker;
  for (const Type& type : types()) {
    std::vector<Vector> parts;
    VectorBuilder builder;
    for (uint32_t i = 0; i < 20; ++i)
      builder.append(parts.emplace_back(maker.make(type, i % 7 * 5)));
    for (const Vector& whole : {builder.view(), own_strings(concatenate(parts))}) {
      uint32_t row = 0;
      for (const Vector& part : parts) {
        for (uint32_t i = 0; i < part.size(); ++i) {
          ASSERT_TRUE(whole.value(type, row++) == part.value(type, i)) << type.to_string();
        }
      }
      EXPECT_EQ(row, whole.size());
    }
  }
}

}  // namespace
}  // namespace swathe
