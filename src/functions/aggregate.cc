#include "functions/aggregate.h"

#include <cmath>
#include <optional>

#include "base/names.h"
#include "functions/aggregate_folds.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr FoldStep kCount{Fold::kIntegerSum, FoldInput::kOne};
constexpr std::string_view kNames[] = {"count", "sum",      "avg",     "min",
                                       "max",   "bool_and", "bool_or", "any_value"};

[[noreturn]] void throw_overflow(const AggregateFunction& function) {
  throw SqlError(ErrorCode::kOverflow, "overflow in {}: the result is out of range for {}",
                 function.name, function.result.to_string());
}

Vector constant_like(const Vector& argument, int64_t x) {
  Vector constant = Vector::constant(Value::bigint(x), argument.size());
  if (!argument.validity()) return constant;
  if (!argument.is_constant()) constant = flatten(constant);
  constant.set_validity(argument.validity_memory());
  return constant;
}

Vector half_of(const Vector& argument, bool high) {
  if (Range::of<int64_t>().contains(argument.range())) {
    return high ? constant_like(argument, 0) : argument;
  }
  const Vector wide = flatten(argument);
  Vector half = Vector::allocate(Physical::kInt64, wide.size());
  std::transform(wide.data<Int128>(), wide.data<Int128>() + wide.size(),
                 half.mutable_data<int64_t>(), [high](Int128 x) {
                   const auto low = static_cast<int64_t>(x);
                   return high ? static_cast<int64_t>((x - low) >> 64) : low;
                 });
  half.set_validity(wide.validity_memory());
  return half;
}

Vector wide(const Vector& integers) { return with_width(flatten(integers), Physical::kInt128); }

Vector finish_as_folded(const AggregateFunction& /*self*/, std::span<const Vector> folded) {
  return folded[0];
}

/// A sum's NULL slots hold 0.
Vector finish_count(const AggregateFunction& /*self*/, std::span<const Vector> folded) {
  Vector counts = folded[0];
  counts.set_validity(nullptr);
  return counts;
}

Vector join_halves(const AggregateFunction& self, const Vector& low, const Vector& high) {
  if (high.range() == Range{0, 0}) return low;
  const Vector lows = wide(low), highs = wide(high);
  Vector sums = Vector::allocate(Physical::kInt128, low.size());
  for (uint32_t i = 0; i < low.size(); ++i) {
    // Carries first: the upper half alone may be out of range where the whole is not.
    const Int128 lower = lows.data<Int128>()[i], upper = highs.data<Int128>()[i] + (lower >> 64);
    if (!Range::of<int64_t>().contains(upper)) throw_overflow(self);
    sums.mutable_data<UInt128>()[i] = UInt128(upper) << 64 | static_cast<uint64_t>(lower);
  }
  sums.set_validity(low.validity_memory());
  return sums;
}

Vector finish_exact_sum(const AggregateFunction& self, std::span<const Vector> folded) {
  Vector sums = flatten(folded.size() == 1 ? folded[0] : join_halves(self, folded[0], folded[1]));
  if (!self.result.range().contains(sums.range())) sums.set_range(measure_range(sums));
  if (!self.result.range().contains(sums.range())) throw_overflow(self);
  return sums;
}

Vector finish_real_sum(const AggregateFunction& self, std::span<const Vector> folded) {
  const Vector sums = flatten(folded[0]);
  Vector result = Vector::allocate(Physical::kFloat, sums.size());
  std::transform(sums.data<double>(), sums.data<double>() + sums.size(),
                 result.mutable_data<float>(), [&](double sum) {
                   const auto narrow = static_cast<float>(sum);
                   if (std::isinf(narrow) && !std::isinf(sum)) throw_overflow(self);
                   return narrow;
                 });
  result.set_validity(sums.validity_memory());
  return result;
}

/// Adds `factor` times each of `numbers` to `to`.
void add_scaled(const Vector& numbers, long double factor, std::span<long double> to) {
  const Vector flat = flatten(numbers);
  dispatch_scalar(flat.physical(), [&]<class T>() {
    if constexpr (SignedInteger<T> || FloatingPoint<T>) {
      for (size_t i = 0; i < to.size(); ++i) to[i] += factor * flat.data<T>()[i];
    }
  });
}

/// The count comes first, then the sum or its halves.
Vector finish_avg(const AggregateFunction& self, std::span<const Vector> folded) {
  const uint32_t size = folded[0].size();
  const Array<long double> sums(size, 0), divisors(size, 0);
  add_scaled(folded[0], power_of_ten(self.parameters[0].scale()), divisors);
  add_scaled(folded[1], 1, sums);
  if (folded.size() == 3) add_scaled(folded[2], 0x1p64L, sums);
  Vector means = Vector::allocate(Physical::kDouble, size);
  for (uint32_t i = 0; i < size; ++i) {
    means.mutable_data<double>()[i] = divisors[i] == 0 ? 0 : double(sums[i] / divisors[i]);
  }
  means.set_validity(flatten(folded[0]).validity_memory());
  return means;
}

std::vector<FoldStep> sum_folds(const Type& type) {
  if (type.is_floating()) return {{Fold::kFloatSum, FoldInput::kValue}};
  if (Range::of<int64_t>().contains(type.range())) return {{Fold::kIntegerSum, FoldInput::kValue}};
  return {{Fold::kIntegerSum, FoldInput::kLowHalf}, {Fold::kIntegerSum, FoldInput::kHighHalf}};
}

AggregateFunction sum_of(const Type& type) {
  if (type.is_floating()) {
    const bool real = type.id() == TypeId::kReal;
    return {"sum", {type}, type, sum_folds(type), real ? finish_real_sum : finish_as_folded};
  }
  const Type result = type.id() < TypeId::kBigInt
                          ? TypeId::kBigInt
                          : Type::decimal(Type::kMaxPrecision, type.scale());
  return {"sum", {type}, result, sum_folds(type), finish_exact_sum};
}

std::optional<AggregateFunction> resolve(const std::string& name, std::span<const Type> arguments) {
  const std::vector<Type> as_given(arguments.begin(), arguments.end());
  if (name == "count" && arguments.size() <= 1) {
    return AggregateFunction{name, as_given, TypeId::kBigInt, {kCount}, finish_count};
  }
  if (arguments.size() != 1 || arguments[0].is_nested()) return std::nullopt;
  const auto given_or = [&](TypeId assumed) {
    return arguments[0].id() == TypeId::kUnknown ? assumed : arguments[0];
  };
  if (name == "sum" || name == "avg") {
    const Type type = given_or(TypeId::kInteger);
    if (!type.is_numeric()) return std::nullopt;
    if (name == "sum") return sum_of(type);
    std::vector<FoldStep> folds = sum_folds(type);
    folds.insert(folds.begin(), kCount);
    return AggregateFunction{name, {type}, TypeId::kDouble, std::move(folds), finish_avg};
  }
  const bool logical = name.starts_with("bool_");
  const Type type = given_or(logical ? TypeId::kBoolean : TypeId::kText);
  if (name == "count" || (logical && type.id() != TypeId::kBoolean)) return std::nullopt;
  // any_value takes the least, so that its answer does not depend on how rows met workers.
  const Fold fold = name == "max" || name == "bool_or" ? Fold::kMax : Fold::kMin;
  return AggregateFunction{name, {type}, type, {{fold, FoldInput::kValue}}, finish_as_folded};
}

}  // namespace

Vector fold_input(FoldInput input, std::span<const Vector> arguments, size_t /*strict*/,
                  int64_t /*first_position*/) {
  const Vector& argument = arguments[0];
  switch (input) {
    case FoldInput::kValue: return argument;
    case FoldInput::kOne: return constant_like(argument, 1);
    case FoldInput::kLowHalf: return half_of(argument, false);
    case FoldInput::kHighHalf: return half_of(argument, true);
    default: SWATHE_UNREACHABLE();
  }
}

Value AggregateFunction::empty_result() const {
  return name == "count" ? Value::bigint(0) : Value::null(result);
}

bool AggregateFunction::can_fail(const Range& argument, double rows) const {
  if (finish == finish_real_sum) return true;
  if (finish != finish_exact_sum) return false;
  const Range values = argument.intersect(parameters[0].range());
  const double largest =
      std::max(-static_cast<double>(values.min), static_cast<double>(values.max));
  return largest * rows >= 0.99 * static_cast<double>(result.range().max);
}

bool AggregateFunction::picks_an_argument() const {
  return folds[0].input == FoldInput::kValue &&
         (folds[0].fold == Fold::kMin || folds[0].fold == Fold::kMax);
}

bool AggregateFunction::ignores_duplicates() const { return picks_an_argument(); }
bool AggregateFunction::is_repeatable() const { return folds.back().fold != Fold::kFloatSum; }
bool AggregateFunction::collects() const { return folds[0].fold == Fold::kCollect; }

std::vector<std::string> aggregate_names() { return {std::begin(kNames), std::end(kNames)}; }

bool is_aggregate_name(std::string_view name) {
  return std::ranges::any_of(kNames,
                             [&](std::string_view known) { return same_name(known, name); });
}

AggregatePtr resolve_aggregate(std::string_view name, std::span<const Type> arguments, Span span,
                               AggregateClause /*clause*/) {
  if (is_aggregate_name(name)) {
    if (auto function = resolve(fold_case(name), arguments)) {
      return std::make_shared<const AggregateFunction>(std::move(*function));
    }
  }
  std::string types;
  for (const Type& type : arguments) types += (types.empty() ? "" : ", ") + type.to_string();
  throw SqlError(ErrorCode::kUnknownFunction, span, "there is no aggregate {}({})", name, types);
}

}  // namespace swathe
