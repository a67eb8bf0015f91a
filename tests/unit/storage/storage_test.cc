#include "memory/budget.h"
#include "storage/series.h"
#include "storage/table_builder.h"
#include "unit/vector/samples.h"
#include "vector/concatenate.h"

namespace swathe {
namespace {

Vector read_column(const Source& source) {
  std::vector<Vector> parts;
  const auto reader = source.make_reader();
  for (size_t split = 0; split < source.split_count(); ++split) {
    reader->open(split);
    while (reader->advance(5000) != 0) parts.push_back(reader->read(0, nullptr));
  }
  return concatenate(parts);
}

template <class ValueAt>
Values generate(size_t count, ValueAt value_at) {
  Values values;
  for (size_t i = 0; i < count; ++i) values.push_back(value_at(i));
  return values;
}

Values texts(size_t count, size_t distinct) {
  return generate(count,
                  [=](size_t i) { return Value::text(fmt::format("text {:12}", i % distinct)); });
}

class Storage : public testing::Test {
 protected:
  /// Each part is written by a writer of its own, and all at once.
  SourcePtr append(const SourcePtr& table, const std::vector<Vector>& parts) {
    TableBuilder builder(table_of(table), pool_, cancellation_);
    std::vector<std::vector<RowGroupPtr>> written(parts.size());
    pool_.for_each(parts.size(), [&](size_t i) {
      const auto writer = builder.make_writer();
      writer->add({parts[i].size(), {parts[i]}});
      written[i] = writer->flush();
      builder.retire(*writer);
    });
    std::vector<RowGroupPtr> groups;
    for (const auto& some : written) groups.insert(groups.end(), some.begin(), some.end());
    return std::move(builder).finish(groups);
  }

  SourcePtr append(const SourcePtr& table, const Values& values, uint32_t part_rows = 50'000) {
    const Vector all = Vector::from_values(values[0].type(), values);
    std::vector<Vector> parts;
    for (uint32_t begin = 0; begin < all.size(); begin += part_rows) {
      parts.push_back(all.slice(begin, std::min(part_rows, all.size() - begin)));
    }
    return append(table, parts);
  }

  static SourcePtr empty(const Type& type) { return make_empty_table({{"x", type}}); }
  SourcePtr load(const Values& values) { return append(empty(values[0].type()), values); }

  WorkerPool pool_{16, Pinning::kOff};
  Cancellation cancellation_;
};

void expect_bounds_hold(const SplitBounds& bounds, const Values& values) {
  EXPECT_EQ(bounds.all_null, std::ranges::all_of(values, &Value::is_null));
  for (const Value& value : values) {
    if (value.is_null()) continue;
    EXPECT_TRUE(bounds.min.is_null() || compare(bounds.min, value) <= 0);
    EXPECT_TRUE(bounds.max.is_null() || compare(bounds.max, value) >= 0);
  }
}

void expect_block_holds(const Block& block, const std::shared_ptr<const Vector>& dictionary,
                        const Values& values) {
  const uint32_t size = values.size();
  EXPECT_TRUE(holds(read_values(block, {0, size}, dictionary), values));
  const Values window(values.begin() + 10, values.begin() + 50);
  EXPECT_TRUE(holds(read_values(block, {10, 40}, dictionary), window));
  for (const uint32_t count : {0, 1, 13}) {
    const Selection rows(count);
    for (uint32_t i = 0; i < count; ++i) rows[i] = 3 * i + 1;
    EXPECT_TRUE(holds(read_values(block, {10, 40, &rows}, dictionary), pick(window, rows)));
  }
  expect_bounds_hold(block.bounds, values);
  if (!values[0].type().is_integer_backed()) return;
  const auto [offsets, base] = read_stored_integers(block, {0, size});
  for (uint32_t row = 0; row < size; ++row) {
    ASSERT_EQ(offsets.is_null(row), values[row].is_null());
    if (values[row].is_null()) continue;
    EXPECT_TRUE(offsets.value(values[0].type(), row).as_integer() + base ==
                values[row].as_integer());
  }
}

TEST_F(Storage, BlocksHoldEveryTypeWidthAndEncoding) {
  BlockMemory memory(pool_);
  for (const Values& set : edge_values()) {
    for (const auto& [type, values, vector] : samples_of(set, 100)) {
      const Vector parts[] = {vector.slice(0, 37), vector.slice(37, 63)};
      expect_block_holds(BlockEncoder(type, nullptr, memory).encode(parts, 100), nullptr, values);
      if (type.id() != TypeId::kText) continue;
      const auto dictionary = std::make_shared<TextDictionary>();
      const Block coded = BlockEncoder(type, dictionary, memory).encode(parts, 100);
      EXPECT_EQ(coded.form, Block::Form::kCodes);
      expect_block_holds(coded, std::make_shared<const Vector>(dictionary->snapshot()), values);
    }
  }
}

TEST_F(Storage, TablesHoldEveryTypeInMixedEncodings) {
  for (const Values& set : edge_values()) {
    SourcePtr table = empty(set[0].type());
    Values all;
    std::vector<Sample> samples = samples_of(set, 90);
    std::ranges::reverse(samples);  // The first rows are all NULL.
    for (const Sample& sample : samples) {
      table = append(table, std::vector{sample.vector});
      all.insert(all.end(), sample.values.begin(), sample.values.end());
      EXPECT_TRUE(holds(read_column(*table), all));
      EXPECT_TRUE(holds(table->sample(0), all));
      expect_bounds_hold(table->bounds(0, 0), all);
    }
  }
}

TEST_F(Storage, IntegersTakeTheWidthOfTheirSpan) {
  const std::pair<int64_t, Physical> cases[] = {{255, Physical::kInt8},
                                                {256, Physical::kInt16},
                                                {65'535, Physical::kInt16},
                                                {65'536, Physical::kInt32}};
  for (const auto& [span, physical] : cases) {
    const int64_t min = int64_t{1} << 40;
    const SourcePtr table = load({Value::bigint(min), Value::bigint(min + span)});
    EXPECT_EQ(table_of(table).groups()[0]->blocks[0].slots.physical(), physical);
  }
}

TEST_F(Storage, AWholeWindowIsAViewOfItsBlock) {
  const SourcePtr table = load(generate(1000, [](size_t i) { return Value::bigint(i); }));
  const auto reader = table->make_reader();
  reader->open(0);
  reader->advance(600);
  EXPECT_EQ(reader->advance(600), 400U);
  EXPECT_EQ(reader->read(0, nullptr).data<int16_t>(),
            table_of(table).groups()[0]->blocks[0].slots.data<int16_t>() + 600);
}

TEST_F(Storage, LongTextLiesBackToBack) {
  const Vector column = read_column(*load(texts(1000, 1000)));
  const auto* strings = column.data<String>();
  EXPECT_EQ(strings[999].data(), strings[0].data() + 999 * strings[0].size());
  EXPECT_TRUE(column.heap().durable);
}

TEST_F(Storage, StatisticsRestOnTheValues) {
  const Values values = generate(300'000, [](size_t i) {
    return i == 7 ? Value::null(TypeId::kBigInt) : Value::bigint(i % 50'000 * 1000 - 5);
  });
  const SourcePtr table = load(values);
  const ColumnStatistics statistics = table->statistics(0);
  EXPECT_TRUE(statistics.certain && statistics.nullable);
  EXPECT_TRUE(statistics.range == (Range{-5, 49'998'995}));
  EXPECT_NEAR(statistics.distinct, 50'000, 2500);
  EXPECT_TRUE(holds(read_column(*table), values));
}

TEST_F(Storage, TextHasADictionaryWhileThatPays) {
  SourcePtr table = empty(TypeId::kText);
  Values all;
  const auto add = [&](const Values& values) {
    table = append(table, values, 10'000);
    all.insert(all.end(), values.begin(), values.end());
    const Vector column = read_column(*table);
    EXPECT_TRUE(holds(column, all));
    return column.is_dictionary();
  };
  EXPECT_TRUE(add(texts(100, 100)));
  const SourcePtr first_version = table;
  EXPECT_FALSE(add(texts(2000, 2000))) << "nearly every value is new";
  EXPECT_TRUE(add(texts(40'000, 2000))) << "values repeat";
  EXPECT_EQ(table->statistics(0).distinct, 2000);
  EXPECT_FALSE(add(texts(100'000, TextDictionary::kCapacity + 1))) << "they no longer fit";
  EXPECT_NEAR(table->statistics(0).distinct, TextDictionary::kCapacity, 1600);
  EXPECT_TRUE(holds(read_column(*first_version), texts(100, 100)));
}

TEST_F(Storage, VersionsKeepTheirOwnRowsAndEntries) {
  const Value a = Value::text("a"), b = Value::text("b"), c = Value::text("c");
  const SourcePtr base = load({a});
  const SourcePtr with_b = append(base, Values{b}), with_c = append(base, Values{c});
  EXPECT_TRUE(holds(read_column(*base), {a}));
  EXPECT_TRUE(holds(read_column(*with_b), {a, b}));
  EXPECT_TRUE(holds(read_column(*with_c), {a, c}));
  EXPECT_EQ(with_c->statistics(0).distinct, 2);
}

TEST_F(Storage, ManySmallInsertsLeaveFewGroups) {
  const Values values = generate(70'000, [](size_t i) { return Value::bigint(i * i); });
  SourcePtr table = empty(TypeId::kBigInt);
  for (size_t begin = 0; begin < values.size(); begin += 35) {
    table = append(table, Values(values.begin() + begin, values.begin() + begin + 35));
    ASSERT_LE(table_of(table).groups().size(), 12U);
  }
  EXPECT_TRUE(holds(read_column(*table), values));
}

TEST_F(Storage, SparseMorselsMergeIntoFullGroups) {
  const Values values = generate(60'000, [](size_t i) { return Value::bigint(i); });
  const SourcePtr table = append(empty(TypeId::kBigInt), values, 100);
  EXPECT_LE(table_of(table).groups().size(), 4U);
  EXPECT_TRUE(holds(read_column(*table), values));
}

TEST_F(Storage, ALoadBeyondTheBudgetFailsAndLeavesNothingBehind) {
  const SourcePtr table = load(texts(10, 10));
  const std::vector<Vector> parts(8, Vector::from_values(TypeId::kText, texts(60'000, 60'000)));
  const auto budget = MemoryBudget::create(4 << 20);
  {
    const BudgetScope scope(budget.get());
    EXPECT_THROW(append(table, parts), SqlError);
  }
  EXPECT_TRUE(holds(read_column(*table), texts(10, 10)));
  EXPECT_TRUE(
      holds(read_column(*append(table, Values{Value::text("x")})).slice(0, 10), texts(10, 10)));
  EXPECT_EQ(budget->used(), 0U);
}

TEST(StorageOnNodes, SplitsStayOnTheNodeThatWroteThem) {
  setenv("HWLOC_SYNTHETIC", "numa:2 core:2 pu:1", 1);
  WorkerPool pool(4, Pinning::kAuto);
  unsetenv("HWLOC_SYNTHETIC");
  ASSERT_EQ(pool.node_count(), 2U);
  const Values values =
      generate(3 * kBlockRows, [](size_t i) { return Value::bigint(hash_word(i)); });
  const Vector morsel = Vector::from_values(TypeId::kBigInt, values);
  const SourcePtr base = make_empty_table({{"x", TypeId::kBigInt}});
  const Cancellation cancellation;
  TableBuilder builder(table_of(base), pool, cancellation);
  const auto writer = builder.make_writer();
  std::vector<RowGroupPtr> groups;
  for (uint32_t i = 0; i < 16; ++i) {
    writer->set_node(i % 2);
    writer->add({morsel.size(), {morsel}});
    std::ranges::move(writer->flush(), std::back_inserter(groups));
  }
  const SourcePtr table = std::move(builder).finish(groups);
  ASSERT_EQ(table->split_count(), 16U);
  for (uint32_t i = 0; i < 16; ++i) EXPECT_EQ(table->home_node(i), i % 2);
  EXPECT_TRUE(holds(read_column(*table).slice(15 * morsel.size(), morsel.size()), values));
}

TEST(Series, ReachesTheEndsOfBigint) {
  const Field column{"i", TypeId::kBigInt};
  const int64_t min = kMin<int64_t>, max = kMax<int64_t>;
  EXPECT_TRUE(holds(read_column(*make_series(column, min, max, max)),
                    {Value::bigint(min), Value::bigint(-1), Value::bigint(max - 1)}));
  EXPECT_TRUE(holds(read_column(*make_series(column, 100'000, -100'000, -2)),
                    generate(100'001, [](int64_t i) { return Value::bigint(100'000 - 2 * i); })));
  EXPECT_EQ(make_series(column, 1, 0, 1)->split_count(), 0U);
  EXPECT_THROW(make_series(column, min, max, 1), SqlError);
}

TEST(DistinctSketch, IsCloseAtEveryScale) {
  DistinctSketch halves[2];
  EXPECT_EQ(halves[0].estimate(), 0);
  for (uint64_t count = 1, checked = 1; count <= 1'000'000; ++count) {
    halves[count % 2].add(hash_word(count));
    if (count != checked) continue;
    halves[0].merge(halves[1]);
    EXPECT_NEAR(halves[0].estimate(), count, 0.05 * count);
    checked *= 10;
  }
}

}  // namespace
}  // namespace swathe
