// Counts, sums and the other aggregates that combine all their values into one.
#include <cmath>

#include "base/simd.h"
#include "functions/aggregate_catalog.h"
#include "kernel/datetime.h"
#include "kernel/sketch.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

[[noreturn]] void throw_overflow(const AggregateFunction& function) {
  throw SqlError(ErrorCode::kOverflow, "overflow in {}: the result is out of range for {}",
                 function.name, function.result.to_string());
}

Vector wide(const Vector& integers) { return with_width(flatten(integers), Physical::kInt128); }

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

/// Up to this, a double holds every integer.
constexpr int64_t kExactInDouble = int64_t{1} << 53;

/// None unless doubles hold all the sums and divisors exactly.
std::optional<Vector> quick_means(const Vector& counts, const Vector& sums, Int128 unit) {
  if (!is_integer(sums.physical()) ||
      !Range{-kExactInDouble, kExactInDouble}.contains(sums.range()) ||
      std::max<Int128>(counts.range().max, 1) > kExactInDouble / unit) {
    return std::nullopt;
  }
  const Vector above = with_width(flatten(sums), Physical::kInt64),
               below = with_width(flatten(counts), Physical::kInt64);
  Vector means = Vector::allocate(Physical::kDouble, counts.size());
  vectorized([sum = above.data<int64_t>(), count = below.data<int64_t>(), unit = double(unit),
              to = means.mutable_data<double>(), size = size_t{means.size()}] {
    for (size_t i = 0; i < size; ++i)
      to[i] = double(sum[i]) / (double(std::max<int64_t>(count[i], 1)) * unit);
  });
  means.set_validity(below.validity_memory());
  return means;
}

/// One rounding where doubles are exact, as in quick_means().
double mean_of(long double sum, long double divisor) {
  const bool is_exact = double(sum) == sum && double(divisor) == divisor;
  return divisor == 0 ? 0 : is_exact ? double(sum) / double(divisor) : double(sum / divisor);
}

/// The count comes first, then the sum or its halves.
Vector finish_avg(const AggregateFunction& self, std::span<const Vector> folded) {
  const Int128 unit = power_of_ten(self.parameters[0].scale());
  if (folded.size() == 2 || folded[2].range() == Range{0, 0}) {
    if (std::optional<Vector> means = quick_means(folded[0], folded[1], unit)) return *means;
  }
  const uint32_t size = folded[0].size();
  const Array<long double> sums(size, 0), divisors(size, 0);
  add_scaled(folded[0], unit, divisors);
  add_scaled(folded[1], 1, sums);
  if (folded.size() == 3) add_scaled(folded[2], 0x1p64L, sums);
  Vector means = Vector::allocate(Physical::kDouble, size);
  for (uint32_t i = 0; i < size; ++i) {
    means.mutable_data<double>()[i] = mean_of(sums[i], divisors[i]);
  }
  means.set_validity(flatten(folded[0]).validity_memory());
  return means;
}

/// The sums of months, days and microseconds come first, and then for a mean the count.
Vector finish_intervals(const AggregateFunction& self, std::span<const Vector> folded) {
  const Vector months = wide(folded[0]), days = wide(folded[1]), micros = wide(folded[2]);
  const bool mean = folded.size() == 4;
  const Vector counts = wide(folded.back());
  const Array<Interval> results(months.size(), {});
  for (uint32_t i = 0; i < months.size(); ++i) {
    if (months.is_null(i)) continue;
    const Int128 m = months.data<Int128>()[i], d = days.data<Int128>()[i];
    const Int128 time = micros.data<Int128>()[i];
    const Interval sum{int32_t(m), int32_t(d), int64_t(time)};
    results[i] = sum;
    const bool fits = sum.months == m && sum.days == d && sum.micros == time &&
                      (!mean || DivideInterval::apply(sum, double(counts.data<Int128>()[i]),
                                                      results[i]) == Fault::kNone);
    if (!fits)
      throw SqlError(ErrorCode::kDatetimeOverflow, "interval out of range in {}", self.name);
  }
  Vector vector = Vector::view(results);
  vector.set_validity(months.validity_memory());
  return vector;
}

Vector finish_sketch(const AggregateFunction& /*self*/, std::span<const Vector> folded) {
  const Vector& lists = folded[0];
  const Vector marks = with_width(flatten(elements_of(lists)), Physical::kInt32);
  const Array<uint8_t> registers(Sketch::kRegisters, 0);
  const Array<int64_t> estimates(lists.size());
  for (uint32_t i = 0; i < lists.size(); ++i) {
    const ListEntry list = lists.is_null(i) ? ListEntry{} : entries_of(lists)[i];
    estimates[i] =
        Sketch::estimate(marks.data<int32_t>() + list.offset, list.size, registers.data());
  }
  return Vector::view(estimates);
}

std::vector<FoldStep> sum_folds(const Type& type) {
  using enum FoldInput;
  constexpr Fold kSum = Fold::kIntegerSum;
  if (type.is_floating()) return {{Fold::kFloatSum, kValue}};
  if (type.id() == TypeId::kInterval)
    return {{kSum, kMonths}, {kSum, kDays}, {kSum, kMicroseconds}};
  if (Range::of<int64_t>().contains(type.range())) return {{kSum, kValue}};
  return {{kSum, kLowHalf}, {kSum, kHighHalf}};
}

ResolvedAggregate resolve_count(const AggregateRequest& call) {
  return {
      {{}, {call.types.begin(), call.types.end()}, TypeId::kBigInt, {kCountStep}, finish_count}};
}

ResolvedAggregate resolve_count_if(const AggregateRequest& call) {
  const Type type = call.type_or(0, TypeId::kBoolean);
  if (type.id() != TypeId::kBoolean) return std::nullopt;
  return {{{}, {type}, TypeId::kBigInt, sum_folds(type), finish_count}};
}

ResolvedAggregate resolve_sketch(const AggregateRequest& call) {
  const FoldStep step{Fold::kSketch, FoldInput::kMark};
  return {{{}, {call.type_or(0, TypeId::kText)}, TypeId::kBigInt, {step}, finish_sketch}};
}

ResolvedAggregate resolve_sum(const AggregateRequest& call) {
  const Type type = call.type_or(0, TypeId::kInteger);
  const auto giving = [&](const Type& result, AggregateFunction::Finish finish) {
    return AggregateFunction{{}, {type}, result, sum_folds(type), finish};
  };
  if (type.id() == TypeId::kInterval) return giving(type, finish_intervals);
  if (type.id() == TypeId::kReal) return giving(type, finish_real_sum);
  if (type.id() == TypeId::kDouble) return giving(type, finish_as_folded);
  if (!type.is_numeric()) return std::nullopt;
  if (type.id() < TypeId::kBigInt) return giving(TypeId::kBigInt, finish_exact_sum);
  return giving(Type::decimal(Type::kMaxPrecision, type.scale()), finish_exact_sum);
}

ResolvedAggregate resolve_avg(const AggregateRequest& call) {
  ResolvedAggregate mean = resolve_sum(call);
  if (!mean) return std::nullopt;
  if (mean->result.id() == TypeId::kInterval) {
    mean->folds.push_back(kCountStep);
  } else {
    mean->folds.insert(mean->folds.begin(), kCountStep);
    mean->result = TypeId::kDouble;
    mean->finish = finish_avg;
  }
  return mean;
}

ResolvedAggregate resolve_product(const AggregateRequest& call) {
  if (!call.type_or(0, TypeId::kDouble).is_numeric()) return std::nullopt;
  const FoldStep step{Fold::kProduct, FoldInput::kValue};
  return {{{}, {TypeId::kDouble}, TypeId::kDouble, {step}, finish_as_folded}};
}

template <Fold kFold>
ResolvedAggregate resolve_logical(const AggregateRequest& call) {
  const Type type = call.type_or(0, TypeId::kBoolean);
  if (type.id() != TypeId::kBoolean) return std::nullopt;
  return {{{}, {type}, type, {{kFold, FoldInput::kValue}}, finish_as_folded}};
}

template <Fold kFold>
ResolvedAggregate resolve_bitwise(const AggregateRequest& call) {
  const Type type = call.type_or(0, TypeId::kInteger);
  if (!type.is_integer()) return std::nullopt;
  return {{{}, {type}, type, {{kFold, FoldInput::kValue}}, finish_as_folded}};
}

}  // namespace

AggregateTopic aggregate_totals() {
  return {
      "Aggregates that count and add",
      {{{"count", "The number of values, or with `*` of rows. Zero if there are none.", "count(y)",
         "4"},
        resolve_count,
        0,
        1},
       {{"count_if", "The number of values that are TRUE. Zero if there are none.",
         "count_if(x > 2)", "3"},
        resolve_count_if,
        1,
        1,
        {"countif"}},
       {{"approx_count_distinct",
         "An estimate of the number of distinct values, with a standard error of 1.6%. Zero if "
         "there are none.",
         "approx_count_distinct(name)", "3"},
        resolve_sketch},
       {{"sum", "The sum of numbers or intervals.", "sum(y)", "90"}, resolve_sum},
       {{"avg", "The mean of numbers, as a DOUBLE, or of intervals.", "avg(y)", "22.5"},
        resolve_avg,
        1,
        1,
        {"mean"}},
       {{"product", "The product, as a DOUBLE.", "product(x)", "120"}, resolve_product},
       {{"bool_and", "Whether all values are TRUE.", "bool_and(x > 1)", "false"},
        resolve_logical<Fold::kMin>,
        1,
        1,
        {"every"}},
       {{"bool_or", "Whether any value is TRUE.", "bool_or(x > 1)", "true"},
        resolve_logical<Fold::kMax>},
       {{"bit_and", "The bits that are set in all the integers.", "bit_and(y + 1)", "1"},
        resolve_bitwise<Fold::kBitAnd>},
       {{"bit_or", "The bits that are set in any of the integers.", "bit_or(x)", "7"},
        resolve_bitwise<Fold::kBitOr>},
       {{"bit_xor", "The bits that are set in an odd number of the integers.", "bit_xor(x)", "1"},
        resolve_bitwise<Fold::kBitXor>}}};
}

}  // namespace swathe
