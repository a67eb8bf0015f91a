// The examples of Velox's "printExprWithStats" and of Starburst's article on eager and lazy
// evaluation in Torin, and the rest of ExprSet.
#include "swathe/expr_set.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "arrow_columns.h"

namespace swathe {
namespace {

using testing::HasSubstr;
using testing::Not;

template <class T>
std::vector<T> counting(int size) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

/// 1024 codes that name the first entries, each `repeats` times.
std::vector<int32_t> repeating(int repeats) {
  std::vector<int32_t> codes(1024);
  for (int i = 0; i < 1024; ++i) codes[i] = i / repeats;
  return codes;
}

void run(ExprSet& set, ArrowArray& batch) {
  ArrowArray out;
  set.evaluate(batch, out);
  out.release(&out);
}

/// The trees without their times.
std::string printed(const ExprSet& set) {
  std::string text = print_expr_with_stats(set);
  for (size_t at = 0; (at = text.find("cpu time: ")) != text.npos;) {
    text.erase(at, text.find("rows", at) - at);
  }
  return text;
}

std::string failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.sqlstate() + " " + error.what();
  }
  return "none";
}

ArrowColumns<int64_t> two_columns(bool encoded = false) {
  return {{{"c0", counting<int64_t>(1024)}, {"c1", counting<int64_t>(1024)}}, encoded};
}

TEST(ExprStats, FlatInput) {
  auto input = two_columns();
  ExprSet set({"(c0 + 3) * c1"}, input.schema());
  run(set, input.batch());
  EXPECT_EQ(printed(set), R"(multiply [rows: 1024] -> BIGINT [#1]
   plus [rows: 1024] -> BIGINT [#2]
      c0 [rows: 0] -> BIGINT [#3]
      3:BIGINT [rows: 0] -> BIGINT [#4]
   c1 [rows: 0] -> BIGINT [#5]
)");
  EXPECT_THAT(print_expr_with_stats(set),
              testing::ContainsRegex(R"(plus \[cpu time: [0-9.]+[num]s, rows: 1024\])"));
  EXPECT_THAT(print_expr_with_stats(set), HasSubstr("c0 [cpu time: 0ns, rows: 0]"));
}

TEST(ExprStats, DictionaryInputRunsOnReferencedEntries) {
  auto input = two_columns(true);
  ExprSet set({"(c0 + 3) * c1"}, input.schema());
  run(set, input.batch(repeating(5)));
  EXPECT_EQ(set.stats()["multiply"].rows, 205);
  EXPECT_EQ(set.stats()["plus"].rows, 205);
}

TEST(ExprStats, SharedSubexpression) {
  auto input = two_columns();
  ExprSet set({"(c0 + c1) % 5", "(c0 + c1) % 3"}, input.schema());
  run(set, input.batch());
  EXPECT_EQ(printed(set), R"(mod [rows: 1024] -> BIGINT [#1]
   plus [rows: 1024] -> BIGINT [#2]
      c0 [rows: 0] -> BIGINT [#3]
      c1 [rows: 0] -> BIGINT [#4]
   5:BIGINT [rows: 0] -> BIGINT [#5]

mod [rows: 1024] -> BIGINT [#6]
   plus(c0, c1) -> BIGINT [CSE #2]
   3:BIGINT [rows: 0] -> BIGINT [#7]
)");
}

TEST(ExprStats, DictionaryResultsAreRemembered) {
  ArrowColumns<double> input({{"c0", counting<double>(1024)}}, true);
  ExprSet set({"log2(c0) * 1.5"}, input.schema());
  for (const auto [repeats, rows] : {std::pair{5, 205}, {3, 342}, {10, 342}}) {
    run(set, input.batch(repeating(repeats)));
    EXPECT_EQ(set.stats()["multiply"].rows, rows);
    EXPECT_EQ(set.stats()["log2"].rows, rows);
  }
  EXPECT_THAT(printed(set), HasSubstr("\n   1.5:DOUBLE [rows: 0] -> DOUBLE [#4]"));
}

TEST(ExprStats, SharedSubexpressionOverADictionary) {
  auto input = two_columns(true);
  ExprSet set({"(c0 + 1) % 5", "(c0 + 1) % 3"}, input.schema());
  run(set, input.batch(repeating(5)));
  EXPECT_EQ(set.stats()["plus"].rows, 205);
}

TEST(ExprStats, UnderBranchesOnlyMissingRowsAreComputed) {
  for (const char* strategy : {"auto", "mask", "scatter"}) {
    auto input = two_columns();
    ExprSet set({"CASE WHEN c0 <= 300 THEN c0 / (c1 - 900) END",
                 "CASE WHEN c0 > 200 AND c0 <= 500 THEN c0 / (c1 - 900) END"},
                input.schema(), {.settings = {{"guard_strategy", strategy}}});
    run(set, input.batch());
    EXPECT_EQ(set.stats()["divide"].rows, 500) << strategy;
  }
}

TEST(ExprStats, AreOffUnlessAskedFor) {
  auto input = two_columns();
  ExprSet set({"c0 + c1"}, input.schema(), {.statistics = false});
  run(set, input.batch());
  EXPECT_TRUE(set.stats().empty());
}

/// Two of the six rows have a quantity of 0.
std::string guard_profile(const std::string& expression) {
  ArrowColumns<int64_t> input({{"l_quantity", {17, 0, 8, 28, 24, 0}},
                               {"l_extendedprice", {21168, 45983, 13309, 2895, 22824, 49620}},
                               {"l_discount", {0, 1, 0, 0, 1, 0}},
                               {"l_shipday", {1, 2, 3, 4, 5, 6}}});
  ExprSet set({expression}, input.schema());
  run(set, input.batch());
  return printed(set);
}

TEST(Guards, ComparisonsAreOneEagerSegment) {
  EXPECT_THAT(guard_profile("l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24"),
              Not(HasSubstr("strategy")));
}

TEST(Guards, DivisionIsMasked) {
  EXPECT_THAT(guard_profile("l_quantity > 0 AND l_extendedprice / l_quantity > 1000"),
              HasSubstr("gt [rows: 4] -> BOOLEAN [#5] [fails: on non-NULL input, strategy: mask]"));
}

TEST(Guards, DivisionIsScatteredOnlyIfBothOperandsOutliveNulls) {
  EXPECT_THAT(
      guard_profile(
          "l_quantity > 0 AND coalesce(l_extendedprice, 0) / coalesce(l_quantity, 0) > 1000"),
      HasSubstr("gt [rows: 4] -> BOOLEAN [#5] [fails: on any row, strategy: scatter]"));
  EXPECT_THAT(guard_profile("l_quantity > 0 AND l_extendedprice / coalesce(l_quantity, 0) > 1000"),
              HasSubstr("[fails: on non-NULL input, strategy: mask]"));
}

TEST(Guards, LetDoesNotHideAValueThatOutlivesNulls) {
  EXPECT_THAT(guard_profile("l_quantity > 0 AND 9 / NULLIF(coalesce(l_quantity, 0), 5) > 1"),
              HasSubstr("[fails: on any row, strategy: scatter]"));
}

TEST(Guards, AllRowsOrNoneNeedNoMaskOrCopy) {
  EXPECT_THAT(guard_profile("l_shipday > 0 AND l_extendedprice / l_shipday > 1"),
              HasSubstr("strategy: all rows]\n      divide [rows: 6]"));
  EXPECT_THAT(guard_profile("l_shipday > 9 AND l_extendedprice / l_quantity > 1"),
              HasSubstr("strategy: not reached]\n      divide [rows: 0]"));
}

TEST(Guards, RangesOfABatchProveABranchSafe) {
  EXPECT_THAT(guard_profile("l_quantity > 0 AND l_extendedprice / l_shipday > 1"),
              HasSubstr("[fails: on non-NULL input, strategy: eager]"));
}

TEST(Guards, BetweenComputesItsOperandOnce) {
  const std::string text =
      guard_profile("l_extendedprice * (1 - l_discount) BETWEEN 1000 AND 2000");
  EXPECT_THAT(text,
              testing::StartsWith("BETWEEN [rows: 6] -> BOOLEAN [#1]\n   multiply [rows: 6]"));
}

TEST(Guards, OrAndCoalesceKeepTheirNames) {
  EXPECT_THAT(guard_profile("l_quantity = 0 OR l_extendedprice / l_quantity > 1000"),
              testing::AllOf(testing::StartsWith("OR [rows: 6]"), HasSubstr("divide [rows: 4]")));
  EXPECT_THAT(guard_profile("coalesce(NULLIF(l_discount, 0), l_shipday / (1 - l_discount))"),
              testing::AllOf(testing::StartsWith("COALESCE [rows: 6]"),
                             HasSubstr("NULLIF [rows: 6]"), HasSubstr("divide [rows: 4]")));
}

TEST(Guards, ASegmentStartsAtEachFallibleOperand) {
  EXPECT_EQ(guard_profile("l_shipday >= 2 AND l_quantity > 0 AND "
                          "l_extendedprice / l_quantity > 1000 AND l_discount < 1"),
            R"(AND [rows: 6] -> BOOLEAN [#1]
   ge [rows: 6] -> BOOLEAN [#2]
      l_shipday [rows: 0] -> BIGINT [#3]
      2:BIGINT [rows: 0] -> BIGINT [#4]
   gt [rows: 6] -> BOOLEAN [#5]
      l_quantity [rows: 0] -> BIGINT [#6]
      0:BIGINT [rows: 0] -> BIGINT [#7]
   gt [rows: 3] -> BOOLEAN [#8] [fails: on non-NULL input, strategy: mask]
      divide [rows: 3] -> BIGINT [#9]
         l_extendedprice [rows: 0] -> BIGINT [#10]
         l_quantity -> BIGINT [CSE #6]
      1000:BIGINT [rows: 0] -> BIGINT [#11]
   lt [rows: 3] -> BOOLEAN [#12]
      l_discount [rows: 0] -> BIGINT [#13]
      1:BIGINT [rows: 0] -> BIGINT [#14]
)");
}

TEST(ExprSet, GivesResultsInArrow) {
  auto input = two_columns();
  ExprSet set({"c0 * c1 AS square"}, input.schema());
  ArrowSchema schema;
  set.result_schema(schema);
  EXPECT_STREQ(schema.children[0]->name, "square");
  schema.release(&schema);
  ArrowArray out;
  set.evaluate(input.batch(), out);
  EXPECT_EQ(static_cast<const int64_t*>(out.children[0]->buffers[1])[1023], 1024 * 1024);
  out.release(&out);
}

TEST(ExprSet, ErrorsPointAtTheExpressionAndAreNotRemembered) {
  auto input = two_columns(true);
  EXPECT_THAT(failure_of([&] { ExprSet({"c0", "1 + c2"}, input.schema()); }),
              testing::AllOf(HasSubstr("42703"), HasSubstr("(line 2, column 5)")));
  for (const char* wrong : {"sum(c0)", "(SELECT 1)", "c0, c1", "1; SELECT 2"}) {
    EXPECT_THAT(failure_of([&] { ExprSet({wrong}, input.schema()); }), HasSubstr("0A000")) << wrong;
  }
  ExprSet set({"7 / (c0 - 300)"}, input.schema());
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(failure_of([&] { run(set, input.batch(repeating(3))); }), HasSubstr("22012"));
    EXPECT_EQ(failure_of([&] { run(set, input.batch(repeating(5))); }), "none");
  }
}

struct Recorder final : ExprSetListener {
  void on_completion(const std::string& uuid, const ExprSetCompletionEvent& event) override {
    events[uuid] = event.stats;
  }
  std::map<std::string, ExprStatsByName> events;
};

TEST(ExprSetListener, HearsTotalsByNameOnDestruction) {
  const auto recorder = std::make_shared<Recorder>();
  const auto evaluate_once = [&] {
    auto input = two_columns();
    ExprSet set({"c0 + 1 > 5 AND c1 + 2 < 0", "c0 + c1"}, input.schema());
    run(set, input.batch());
  };
  EXPECT_TRUE(register_expr_set_listener(recorder));
  EXPECT_FALSE(register_expr_set_listener(recorder));
  evaluate_once();
  evaluate_once();
  EXPECT_TRUE(unregister_expr_set_listener(recorder));
  EXPECT_FALSE(unregister_expr_set_listener(recorder));
  evaluate_once();

  ASSERT_EQ(recorder->events.size(), 2);
  auto& [uuid, stats] = *recorder->events.begin();
  EXPECT_THAT(uuid, testing::MatchesRegex("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
  EXPECT_EQ(stats.size(), 4);
  EXPECT_EQ(stats["AND"].rows, 1024);
  EXPECT_EQ(stats["plus"].rows, 3 * 1024);
  EXPECT_GT(stats["plus"].cpu_time.count(), 0);
}

}  // namespace
}  // namespace swathe
