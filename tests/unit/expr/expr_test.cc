// What SQL cannot show: the shapes of trees, failure classes, and the encodings of results.
#include <gtest/gtest.h>

#include "expr/evaluator.h"

namespace swathe {
namespace {

const ExprPtr kI = make_column({0, TypeId::kInteger, "i"});
const ExprPtr kS = make_column({1, TypeId::kText, "s"});
const ExprPtr kD = make_column({2, Type::decimal(15, 2), "d"});
constexpr ColumnId kLayout[] = {0, 1};

ExprPtr number(int64_t x) { return make_constant(Value::integer(TypeId::kInteger, x)); }
ExprPtr decimal(int64_t units, int scale) {
  return make_constant(Value::integer(Type::decimal(10, scale), units));
}
ExprPtr text(std::string x) { return make_constant(Value::text(std::move(x))); }
template <class... Args>
ExprPtr call(std::string_view name, Args... args) {
  return make_call(name, {args...});
}
std::string folded(const ExprPtr& expr) { return to_string(*fold_constants(expr)); }

Vector integers(std::initializer_list<int> list) {
  std::vector<Value> values;
  for (const int x : list) values.push_back(Value::integer(TypeId::kInteger, x));
  return Vector::from_values(TypeId::kInteger, values);
}

std::shared_ptr<const Vector> dictionary(std::initializer_list<const char*> list) {
  std::vector<Value> values;
  for (const char* x : list) values.push_back(Value::text(x));
  return std::make_shared<Vector>(Vector::from_values(TypeId::kText, values));
}

Evaluator evaluator_for(ExprPtr expr) {
  return Evaluator(std::make_shared<ExprProgram>(std::vector{std::move(expr)}, kLayout));
}

TEST(Build, AComparisonLeavesItsColumnUncast) {
  EXPECT_EQ(folded(call("lt", kD, number(24))), "d < 24.00");
  EXPECT_EQ(folded(call("gt", decimal(25, 1), kI)), "i <= 2");
  EXPECT_EQ(folded(call("ge", kD, call("minus", decimal(60, 3), decimal(10, 3)))), "d >= 0.05");
  const ExprPtr day = make_column({3, TypeId::kDate, "day"});
  const ExprPtr later = call("plus", make_constant(Value::integer(TypeId::kDate, 0)),
                             make_constant(Value::interval({.months = 1})));
  EXPECT_EQ(folded(call("lt", day, later)), "day < DATE '1970-02-01'");
}

TEST(Fold, LeavesFaultsToTheRowsThatReachThem) {
  const ExprPtr fault = call("divide", number(1), number(0));
  EXPECT_EQ(folded(make_coalesce({kI, fault})), "COALESCE(i, 1 / 0)");
  EXPECT_EQ(folded(make_coalesce({number(2), fault})), "2");
  EXPECT_EQ(folded(make_try(fault)), "NULL");
}

TEST(Analysis, FailureClasses) {
  const ExprPtr filled = make_coalesce({kI, number(0)});
  EXPECT_EQ(failure_class(*call("lt", kI, kD)), FailureClass::kNever);
  EXPECT_EQ(failure_class(*call("divide", kI, filled)), FailureClass::kOnNonNullInput);
  EXPECT_EQ(failure_class(*call("divide", filled, filled)), FailureClass::kOnAnyRow);
  const ExprPtr x = make_column({9, TypeId::kInteger});
  EXPECT_EQ(failure_class(*make_let(9, filled, call("divide", x, x), "")), FailureClass::kOnAnyRow);
  EXPECT_EQ(failure_class(*make_let(9, kI, call("divide", x, x), "")),
            FailureClass::kOnNonNullInput);
}

TEST(Analysis, RangesRuleOutFaults) {
  const ExprPtr quotient = call("divide", call("multiply", kI, kI), kI);
  EXPECT_TRUE(can_fail(*quotient, [](ColumnId) { return ValueFacts{{0, 50}}; }));
  EXPECT_FALSE(can_fail(*quotient, [](ColumnId) { return ValueFacts{{1, 50}}; }));
}

TEST(Evaluator, CaseStaysNarrow) {
  const ExprPtr condition = call("gt", kI, number(1));
  const Batch batch{3, {integers({1, 2, 3})}};
  const Vector numbers = evaluator_for(make_case({condition, kI, number(-9)})).evaluate(batch)[0];
  EXPECT_EQ(numbers.physical(), Physical::kInt8);
  EXPECT_EQ(numbers.range(), (Range{-9, 3}));
  const Vector words =
      evaluator_for(make_case({condition, text("a"), text("b")})).evaluate(batch)[0];
  EXPECT_TRUE(words.is_dictionary());
}

TEST(Evaluator, TheMemoKeepsItsDictionaryAlive) {
  Evaluator evaluator = evaluator_for(call("upper", kS));
  std::weak_ptr<const Vector> last;
  for (const char* word : {"ash", "bay"}) {
    const auto entries = dictionary({word});
    const Batch batch{2, {{}, Vector::encoded(integers({0, 0}), entries)}};
    const Vector result = evaluator.evaluate(batch)[0];
    EXPECT_EQ(result.value(TypeId::kText, 1).as_text()[0], word[0] - 'a' + 'A');
    EXPECT_TRUE(result.is_dictionary());
    EXPECT_TRUE(last.expired());
    last = entries;
  }
  EXPECT_FALSE(last.expired());
}

TEST(Evaluator, LongChainsNeedLittleStack) {
  std::vector<ExprPtr> operands;
  for (int i = 1; i <= 5000; ++i)
    operands.push_back(call("ge", call("divide", number(i), kI), number(0)));
  const Selection rows = evaluator_for(make_and(operands)).select({3, {integers({1, -5000, 7})}});
  EXPECT_EQ(std::vector(rows.begin(), rows.end()), (std::vector<uint32_t>{0, 2}));
}

}  // namespace
}  // namespace swathe
