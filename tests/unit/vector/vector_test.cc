#include "unit/vector/samples.h"
#include "vector/concatenate.h"
#include "vector/key.h"
#include "vector/mask.h"

namespace swathe {
namespace {

constexpr uint32_t kRows = 77;

std::vector<Sample> all_samples() {
  std::vector<Sample> all;
  for (const Values& set : edge_values()) {
    std::ranges::move(samples_of(set, kRows), std::back_inserter(all));
  }
  return all;
}

/// Calls `visit` for all pairs of samples of one type, but only a spread of the integer ones.
void for_each_pair(const std::function<void(const Sample&, const Sample&)>& visit) {
  const std::vector<Sample> samples = all_samples();
  uint64_t pair = 0;
  for (const Sample& a : samples) {
    for (const Sample& b : samples) {
      const bool skipped = a.type.id() == TypeId::kDecimal && hash_word(++pair) % 16 != 0;
      if (a.type == b.type && !skipped) visit(a, b);
    }
  }
}

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Array<uint8_t> random_mask(uint32_t size, uint32_t percent_set) {
  const Array<uint8_t> mask(size);
  for (uint32_t i = 0; i < size; ++i) mask[i] = hash_word(i + size) % 100 < percent_set;
  return mask;
}

TEST(Vector, KeepsItsValuesThroughEveryReshaping) {
  const std::vector<uint32_t> rows{76, 0, 5, 5, 33};
  for (const auto& [type, values, vector] : all_samples()) {
    EXPECT_TRUE(holds(vector, values));
    EXPECT_TRUE(holds(flatten(vector), values));
    EXPECT_TRUE(holds(own_strings(vector), values));
    EXPECT_TRUE(holds(vector.slice(70, 7), {values.begin() + 70, values.end()}));
    EXPECT_TRUE(holds(vector.repeat(9, 4), Values(4, values[9])));
    EXPECT_TRUE(holds(gather(vector, rows), pick(values, rows)));
    EXPECT_TRUE(holds(gather(vector, {}), {}));
    for (const uint32_t percent_set : {0, 50, 100}) {
      const Array<uint8_t> mask = random_mask(kRows, percent_set);
      EXPECT_TRUE(holds(compress(vector, mask, count_set(mask)), pick(values, select_set(mask))));
    }
    if (!type.is_integer_backed()) continue;
    const Vector wide = with_width(vector, Physical::kInt128);
    EXPECT_TRUE(holds(wide, values));
    EXPECT_TRUE(holds(with_width(wide, narrowest(wide.range())), values));
  }
}

TEST(Vector, OwnedStringsLetGoOfTheirSource) {
  const Values values{Value::text("too long to be held inline")};
  Vector vector = Vector::from_values(TypeId::kText, values);
  EXPECT_EQ(own_strings(make_durable(vector)).data<String>(), vector.data<String>());
  const std::weak_ptr<const void> source = vector.heap().owner;
  vector = own_strings(vector);
  EXPECT_TRUE(source.expired());
  EXPECT_TRUE(holds(vector, values));
}

TEST(Concatenate, JoinsAnyWidthsAndEncodings) {
  for_each_pair([](const Sample& a, const Sample& b) {
    const Vector parts[] = {a.vector, a.vector.slice(0, 0), b.vector};
    const Vector whole = concatenate(parts);
    EXPECT_TRUE(holds(whole, joined(a.values, b.values)));
    EXPECT_EQ(whole.is_dictionary(), a.vector.is_dictionary() && b.vector.is_dictionary() &&
                                         a.vector.dictionary() == b.vector.dictionary());
  });
}

TEST(VectorBuilder, LeavesEarlierViewsAsTheyWere) {
  for_each_pair([](const Sample& a, const Sample& b) {
    if (a.type.is_nested()) return;
    VectorBuilder builder;
    builder.append(a.vector);
    const Vector early = builder.view();
    builder.append(b.vector);
    builder.append(a.vector);
    EXPECT_TRUE(holds(early, a.values));
    EXPECT_TRUE(holds(builder.view(), joined(joined(a.values, b.values), a.values)));
  });
}

TEST(Key, MatchesAndHashesByValueAlone) {
  for_each_pair([](const Sample& a, const Sample& b) {
    if (a.type.is_nested()) return;
    const uint32_t size = kRows - 1;
    const Vector x = a.vector.slice(0, size), y = b.vector.slice(1, size);
    const Array<uint64_t> x_hashes = hash_rows({&x, 1}, size), y_hashes = hash_rows({&y, 1}, size);
    const Array<uint8_t> same(size, 1);
    clear_where_different(x, y, same.data());
    for (uint32_t row = 0; row < size; ++row) {
      const bool equal = compare(a.values[row], b.values[row + 1]) == 0;
      ASSERT_EQ(same[row] != 0, equal) << a.type.to_string();
      ASSERT_EQ(x_hashes[row] == y_hashes[row], equal) << a.type.to_string();
    }
  });
}

TEST(Mask, CountsAndSelectsAtEverySize) {
  for (const uint32_t size : {0, 1, 7, 8, 9, 63, 64, 65, 1984, 1985, 5000}) {
    for (const uint32_t percent_set : {0, 3, 50, 100}) {
      const Array<uint8_t> mask = random_mask(size, percent_set);
      std::vector<uint32_t> expected;
      for (uint32_t i = 0; i < size; ++i) {
        if (mask[i]) expected.push_back(i);
      }
      EXPECT_EQ(count_set(mask), expected.size());
      EXPECT_TRUE(std::ranges::equal(select_set(mask), expected));
      EXPECT_TRUE(std::ranges::equal(keep_set(all_rows(size), mask), expected));
    }
  }
}

TEST(Mask, NullIsNotTrue) {
  for (const Sample& sample : samples_of({Value::boolean(false), Value::boolean(true)}, kRows)) {
    EXPECT_TRUE(
        std::ranges::equal(true_mask(sample.vector), sample.values, {}, {}, &Value::is_true));
  }
}

}  // namespace
}  // namespace swathe
