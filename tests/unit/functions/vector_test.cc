// Every function and cast gives the same results on vectors as row by row, and keeps its promises.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "functions/registry.h"
#include "unit/functions/check.h"

namespace swathe {
namespace {

/// All types for one or two arguments, and the usual ones for more.
std::vector<std::vector<Type>> argument_lists() {
  std::vector<std::vector<Type>> lists = {{}};
  for (const Type& a : sample_types()) {
    lists.push_back({a});
    for (const Type& b : sample_types()) lists.push_back({a, b});
  }
  const Type text = TypeId::kText, number = TypeId::kBigInt;
  for (int bits = 0; bits < 8; ++bits)
    lists.push_back({bits & 1 ? text : number, bits & 2 ? text : number, bits & 4 ? text : number});
  lists.push_back({TypeId::kBytea, number, number});
  lists.push_back({text, text, number, number});
  lists.push_back({text, text, text, text});
  lists.push_back({number, number, number, number});
  lists.push_back({Type::decimal(38, 0), number, number, number});
  return lists;
}

/// Null if the function does not take these types.
FunctionPtr find_function(const std::string& name, const std::vector<Type>& types) {
  try {
    return Registry::instance().find(name, {types});
  } catch (const SqlError& error) {
    EXPECT_NE(error.code(), ErrorCode::kInternal) << name;
    return nullptr;
  }
}

TEST(Vectors, EveryFunction) {
  std::set<std::string> seen;
  const auto lists = argument_lists();
  for (const std::string& name : Registry::instance().names()) {
    // These make lists as long as their arguments say. nested_test.cc has them.
    if (name == "range" || name.ends_with("_series") || name == "array_fill") continue;
    for (const std::vector<Type>& types : lists) {
      const FunctionPtr function = find_function(name, types);
      if (!function) continue;
      std::string key = function->signature().name;
      for (const Type& type : function->signature().parameters) key += " " + type.to_string();
      if (function->signature().deterministic && seen.insert(key).second)
        check_on_samples(*function);
    }
  }
  EXPECT_GT(seen.size(), 1000U);
}

TEST(Vectors, EveryCast) {
  for (const Type& from : sample_types()) {
    for (const Type& to : sample_types()) {
      if (const FunctionPtr cast = resolve_cast(from, to, CastContext::kExplicit))
        check_on_samples(*cast);
    }
  }
}

TEST(Vectors, EveryDateField) {
  for (const char* field : {"millennium", "century", "decade", "year", "quarter", "month", "week",
                            "day", "hour", "minute", "second", "millisecond", "microsecond", "dow",
                            "isodow", "doy", "isoyear", "epoch"}) {
    int types = 0;
    for (const Type& type : sample_types()) {
      try {
        check_on_samples(*resolve_function(fmt::format("extract_{}", field), {&type, 1}, {}));
        ++types;
      } catch (const SqlError& error) {
        EXPECT_NE(error.code(), ErrorCode::kInternal);
      }
    }
    EXPECT_GE(types, 3) << field;
  }
}

TEST(Vectors, RoundingAtLiteralDigits) {
  for (const Type& type : sample_types()) {
    if (type.id() != TypeId::kDecimal) continue;
    for (const int digits : {-50, -18, -2, 0, 1, 3, 25, 38, 50}) {
      const Value literal = Value::bigint(digits);
      const Value* literals[] = {nullptr, &literal};
      for (const char* name : {"round", "trunc"}) {
        check_on_samples(*resolve_function(name, std::vector{type, literal.type()}, {}, literals),
                         {&literal, 1});
      }
    }
  }
}

TEST(Vectors, InListsOfEverySize) {
  for (const Type& type : sample_types()) {
    for (const int bits : {8, 16, 64, 128}) {
      const std::vector<Value> pool = sample_values(type, bits);
      for (size_t count = 0; count <= pool.size(); count += 3) {
        std::vector<Value> values(pool.begin(), pool.begin() + count);
        if (count % 2 == 1) values.push_back(Value::null(type));
        check_on_samples(*make_in_list(type, values), values);
      }
    }
  }
}

std::string random_text(std::mt19937& random, std::string_view alphabet, size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

// The strings lie back to back, so that many matches straddle two of them.
TEST(Vectors, CompiledLikePatterns) {
  std::mt19937 random(1);
  const std::vector<Type> types(2, TypeId::kText);
  for (int round = 0; round < 1500; ++round) {
    std::vector<Value> strings(40);
    for (Value& string : strings)
      string = Value::text(random_text(random, "aabbcC%", round % 3 == 0 ? 100 : 24));
    const Value pattern =
        Value::text((round % 2 == 0 ? "%" : "") + random_text(random, "aabbc%%_\\", 8) +
                    (round % 4 < 2 ? "%" : ""));
    const Vector arguments[] = {Vector::from_values(TypeId::kText, strings),
                                Vector::constant(pattern, 40)};
    ASSERT_TRUE(
        check_on(*resolve_function(round % 5 == 0 ? "ilike" : "like", types, {}), arguments, 40));
  }
}

}  // namespace
}  // namespace swathe
