// Ranges are tight enough to drop checks and to keep vectors narrow.
#include <gtest/gtest.h>

#include "functions/function.h"

namespace swathe {
namespace {

FunctionPtr function(std::string_view name, const std::vector<Type>& types) {
  return resolve_function(name, types, {});
}

bool can_fail(const FunctionPtr& function, const std::vector<Bounds>& bounds) {
  return function->can_fail(bounds);
}

bool gives(const FunctionPtr& function, const std::vector<Bounds>& bounds, const Range& range) {
  return function->result_range(bounds) == range;
}

Vector column(const Type& type, int64_t a, int64_t b) {
  return Vector::from_values(type, std::vector{Value::integer(type, a), Value::integer(type, b)});
}

Vector run(const FunctionPtr& function, const std::vector<Vector>& arguments) {
  std::vector<RowFault> faults;
  return function->apply(arguments, 2, faults);
}

const Type kInt = TypeId::kInteger, kMoney = Type::decimal(15, 2), kText = TypeId::kText;

TEST(Bounds, IntegerArithmeticFailsOnlyPastItsType) {
  const FunctionPtr plus = function("plus", {kInt, kInt});
  EXPECT_FALSE(can_fail(plus, {{{0, INT32_MAX - 1}}, {{-5, 1}}}));
  EXPECT_TRUE(can_fail(plus, {{{0, INT32_MAX - 1}}, {{-5, 2}}}));
  EXPECT_TRUE(gives(function("multiply", {kInt, kInt}), {{{-3, 4}}, {{-5, 2}}}, {-20, 15}));
  EXPECT_TRUE(gives(function("abs", {kInt}), {{{-7, -2}}}, {2, 7}));
  EXPECT_TRUE(gives(function("mod", {kInt, kInt}), {{{0, 1000}}, {{10, 10}}}, {0, 9}));
}

TEST(Bounds, DivisionFailsOnlyOnZeroAndTheSmallestInteger) {
  const FunctionPtr divide = function("divide", {kInt, kInt});
  EXPECT_FALSE(can_fail(divide, {{}, {{1, 9}}}));
  EXPECT_FALSE(can_fail(divide, {{}, {{-9, -2}}}));
  EXPECT_TRUE(can_fail(divide, {{}, {{-9, -1}}}));
  EXPECT_TRUE(can_fail(divide, {{{1, 2}}, {{0, 9}}}));
  EXPECT_FALSE(can_fail(function("divide", {kMoney, kMoney}), {{}, {{1, 9}}}));
}

TEST(Bounds, TypesAloneRuleOutMostFailures) {
  EXPECT_FALSE(can_fail(function("multiply", {kMoney, kMoney}), {{}, {}}));
  EXPECT_FALSE(can_fail(function("extract_year", {TypeId::kDate}), {{}}));
  EXPECT_FALSE(can_fail(resolve_cast(kInt, Type::decimal(12, 2), CastContext::kImplicit), {{}}));
  EXPECT_FALSE(can_fail(resolve_cast(kMoney, TypeId::kDouble, CastContext::kImplicit), {{}}));
  EXPECT_TRUE(can_fail(resolve_cast(kInt, Type::decimal(11, 2), CastContext::kImplicit), {{}}));
}

TEST(Bounds, LiteralsRuleOutTheRest) {
  const Value good = Value::text("a\\\\"), bad = Value::text("a\\"), month = Value::text("month");
  const Value year = Value::interval({12, 0, 0});
  const Bounds recent{{0, Int128{30'000} * kMicrosPerDay}};
  EXPECT_FALSE(can_fail(function("like", {kText, kText}), {{}, {.constant = &good}}));
  EXPECT_TRUE(can_fail(function("like", {kText, kText}), {{}, {.constant = &bad}}));
  EXPECT_FALSE(can_fail(function("substring", {kText, kInt, kInt}), {{}, {}, {{2, 2}}}));
  EXPECT_FALSE(can_fail(function("plus", {TypeId::kTimestamp, TypeId::kInterval}),
                        {recent, {.constant = &year}}));
  EXPECT_FALSE(can_fail(function("date_trunc", {kText, TypeId::kTimestamp}),
                        {{.constant = &month}, recent}));
}

TEST(Widths, ResultsAreAsNarrowAsTheirRange) {
  const FunctionPtr multiply = function("multiply", {kMoney, kMoney});
  EXPECT_EQ(run(multiply, {column(kMoney, 1, 10), column(kMoney, 2, 12)}).physical(),
            Physical::kInt8);
  EXPECT_EQ(run(multiply, {column(kMoney, 1, 100), column(kMoney, 2, 12)}).physical(),
            Physical::kInt16);
  EXPECT_EQ(run(multiply, {column(kMoney, 1, 10'000'000), column(kMoney, 90, 100)}).physical(),
            Physical::kInt32);
  const Vector years =
      run(function("extract_year", {TypeId::kDate}), {column(TypeId::kDate, 8035, 10'591)});
  EXPECT_EQ(years.physical(), Physical::kInt16);
  EXPECT_TRUE(years.range() == (Range{1992, 1998}));
}

TEST(Widths, RangesSettleAComparison) {
  const Vector less = run(function("lt", {kInt, kInt}), {column(kInt, 1, 5), column(kInt, 6, 9)});
  EXPECT_TRUE(less.is_constant());
  EXPECT_TRUE(less.value(TypeId::kBoolean, 1).is_true());
}

}  // namespace
}  // namespace swathe
