// The ways through a whole batch of text give what the code for one row does.
#include <gtest/gtest.h>

#include <random>

#include "functions/packed_text.h"
#include "unit/functions/check.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Alphabet = std::vector<std::string>;

const Alphabet kAlphabets[] = {
    {"a", "b"},
    {"a", "a", "b", "b", "C", " ", "1", "2"},
    {"a", "b", " ", "é", "Ж", "ｚ", "😀", "𐐀"},
    {"a", "b", "é", "ı", "Ⱥ", "K"},  // These change their sizes with their case.
    {"a", "b", std::string(1, '\0')},
};

class TextBatches : public testing::Test {
 protected:
  size_t below(size_t limit) { return random_() % limit; }
  const std::string& pick(const Alphabet& choices) { return choices[below(choices.size())]; }

  Value text(const Alphabet& alphabet, size_t longest) {
    std::string text;
    for (size_t left = below(longest + 1); left > 0; --left) text += pick(alphabet);
    return Value::text(text);
  }

  /// Some have NULLs, and some are out of their order in memory.
  Vector column(const Alphabet& alphabet, uint32_t rows) {
    const size_t longest = std::array{0, 3, 14, 35, 70, 150}[below(6)];
    const bool has_nulls = below(3) == 0;
    std::vector<Value> values(rows);
    for (Value& value : values)
      value = has_nulls && below(5) == 0 ? Value::null(TypeId::kText) : text(alphabet, longest);
    const Vector strings = Vector::from_values(TypeId::kText, values);
    std::vector<uint32_t> order(rows);
    for (uint32_t& row : order) row = below(rows);
    return below(4) == 0 ? gather(strings, order) : strings;
  }

  static bool agrees(std::string_view name, const Vector& first,
                     const std::vector<Value>& constants = {}) {
    std::vector<Vector> arguments{first};
    std::vector<Type> types{TypeId::kText};
    for (const Value& constant : constants) {
      arguments.push_back(Vector::constant(constant, first.size()));
      types.push_back(constant.type());
    }
    return check_on(*resolve_function(name, types, {}), arguments, first.size());
  }

  std::mt19937 random_{1};
};

TEST_F(TextBatches, WholeStrings) {
  for (int round = 0; round < 400; ++round) {
    const Alphabet& alphabet = kAlphabets[round % 5];
    const Vector strings = column(alphabet, 16 + below(50));
    for (const char* name : {"length", "upper", "lower", "reverse"})
      ASSERT_TRUE(agrees(name, strings));
    const Value a = text(alphabet, 3), b = text(alphabet, 40);
    ASSERT_TRUE(agrees("concat", strings, {b}));
    for (const char* name : {"concat_ws", "translate"}) ASSERT_TRUE(agrees(name, strings, {a, b}));
    ASSERT_TRUE(agrees("ilike", strings, {Value::text("%" + a.as_text() + "%")}));
  }
}

TEST_F(TextBatches, Slices) {
  const int64_t places[] = {kMin<int64_t>, -20, -3, -1, 0, 1, 2, 4, 5, 13, 40, kMax<int64_t>};
  for (int round = 0; round < 600; ++round) {
    const Vector strings = column(kAlphabets[round % 3], 20);
    const Value start = Value::bigint(places[below(12)]), count = Value::bigint(places[below(12)]);
    ASSERT_TRUE(agrees("substr", strings, {start, count}));
  }
}

TEST_F(TextBatches, Searches) {
  const int64_t parts[] = {kMin<int64_t>, -9, -2, -1, 0, 1, 2, 3, 9, kMax<int64_t>};
  for (int round = 0; round < 1000; ++round) {
    const Alphabet& alphabet = kAlphabets[round % 5];
    const Vector strings = column(alphabet, 16 + below(30));
    const Value needle = text(alphabet, round % 3 == 0 ? 7 : 2);
    for (const char* name : {"strpos", "string_split", "string_to_array"})
      ASSERT_TRUE(agrees(name, strings, {needle}));
    ASSERT_TRUE(agrees("split_part", strings, {needle, Value::bigint(parts[below(10)])}));
    ASSERT_TRUE(agrees("replace", strings, {needle, text(alphabet, round % 7 == 0 ? 50 : 2)}));
  }
}

TEST_F(TextBatches, RegularExpressions) {
  const Alphabet atoms = {"a",      "b",           "ab",  ".",     " ",      "[ab]",
                          "[^a]",   "\\d",         "\\w", "é",     "[a-é]",  "(a|b )",
                          "(a*|b)", "(^a|b$)",     "()",  "[^ ]",  "(a?b?)", "(?=a).",
                          "\\yb",   "[acegikmoq]", "Жé",  "[^éЖ]", "😀",     "[а-ｚ]"};
  const Alphabet counts = {"", "", "", "*", "+", "?", "*?", "{2}", "{1,3}", "{2,}", "{0}", "{9}"};
  for (int round = 0; round < 400; ++round) {
    std::string pattern = below(3) == 0 ? "^" : "";
    for (size_t left = below(5); left > 0; --left) pattern += pick(atoms) + pick(counts);
    const Value regex = Value::text(pattern + (below(3) == 0 ? "$" : ""));
    const Vector strings = column(kAlphabets[round % 5], 260);
    for (const char* name : {"regexp_like", "regexp_full_match", "regexp_count"})
      ASSERT_TRUE(agrees(name, strings, {regex}));
    ASSERT_TRUE(agrees("regexp_replace", strings, {regex, Value::text("\\1")}));
  }
}

TEST_F(TextBatches, AroundTheLimits) {
  const auto letters = [](size_t size) { return Value::text(std::string(size, 'a')); };
  for (const size_t size :
       {size_t{100}, PackedText::kLargestSize / 16 - 1, PackedText::kLargestSize / 16}) {
    const Vector strings = Vector::from_values(TypeId::kText, std::vector(16, letters(size)));
    for (const char* name : {"length", "upper"}) ASSERT_TRUE(agrees(name, strings));
    for (const size_t needle : {ByteMarks::kLongestNeedle, ByteMarks::kLongestNeedle + 1})
      ASSERT_TRUE(agrees("replace", strings, {letters(needle), letters(needle + 1)}));
  }
}

}  // namespace
}  // namespace swathe
