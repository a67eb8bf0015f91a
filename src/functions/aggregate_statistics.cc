// Variance, covariance and linear regression.
//
// The variance of integers and decimals of up to 64 bits comes from exact sums of the values and
// their squares, and so is rounded only at the end. All else comes from Moments.
#include <cmath>

#include "functions/aggregate_catalog.h"
#include "functions/aggregate_moments.h"

namespace swathe {
namespace {

constexpr FoldStep kMomentsStep{Fold::kMoments, FoldInput::kMoments};

using Statistic = std::optional<double>;

Vector doubles_of(uint32_t size, const auto& statistic_of) {
  const Array<double> values(size);
  const Array<uint8_t> valid(size);
  bool all_valid = true;
  for (uint32_t i = 0; i < size; ++i) {
    const Statistic statistic = statistic_of(i);
    values[i] = statistic.value_or(0);
    all_valid &= valid[i] = statistic.has_value();
  }
  Vector result = Vector::view(values);
  if (!all_valid) result.set_validity(valid.memory());
  return result;
}

/// count * squares - sum^2, where squares is high * 2^64 + low.
long double scaled_spread(Int128 count, Int128 sum, Int128 low, Int128 high) {
  if (high == 0 && low >> 90 == 0 && count >> 36 == 0) return count * low - sum * sum;
  // About the whole part of the mean, the squares add up to squares - whole * (sum + rest).
  const Int128 whole = sum / count, rest = sum % count, factor = sum + rest;
  const auto factor_low = static_cast<int64_t>(factor);
  low -= whole * factor_low;
  high += (low >> 64) - whole * ((factor - factor_low) >> 64);
  const long double about_whole = high * 0x1p64L + static_cast<uint64_t>(low);
  return about_whole * count - static_cast<long double>(rest * rest);
}

/// `kLost` is the number of degrees of freedom that are lost: one for a sample.
template <int kLost, bool kRoot>
Vector finish_exact_variance(const AggregateFunction& self, std::span<const Vector> folded) {
  std::vector<Vector> sums;
  for (const Vector& sum : folded) sums.push_back(with_width(flatten(sum), Physical::kInt128));
  const long double unit = power_of_ten(2 * self.parameters[0].scale());
  return doubles_of(folded[0].size(), [&](uint32_t i) -> Statistic {
    const auto sum = [&](size_t fold) { return sums[fold].data<Int128>()[i]; };
    const auto count = static_cast<int64_t>(sum(0));
    if (count <= kLost) return std::nullopt;
    const long double variance =
        scaled_spread(count, sum(1), sum(2), sum(3)) / (unit * count * (count - kLost));
    return static_cast<double>(kRoot ? std::sqrt(variance) : variance);
  });
}

/// The statistic is not asked about a group without rows.
template <int N, Statistic (*kStatistic)(const Moments<N>&)>
Vector finish_moments(const AggregateFunction& /*self*/, std::span<const Vector> folded) {
  const Array<Moments<N>> moments = read_moments<N>(folded[0]);
  return doubles_of(moments.size(), [&](uint32_t i) {
    return moments[i].count == 0 ? std::nullopt : kStatistic(moments[i]);
  });
}

template <int kLost, bool kRoot>
Statistic variance(const Moments<1>& m) {
  if (m.count <= kLost) return std::nullopt;
  const double variance = m.spread[0] / (m.count - kLost);
  return kRoot ? std::sqrt(variance) : variance;
}

template <int kLost, bool kRoot>
ResolvedAggregate resolve_variance(const AggregateRequest& call) {
  const Type type = call.type_or(0, TypeId::kDouble);
  if (!type.is_numeric()) return std::nullopt;
  if (type.is_floating() || !Range::of<int64_t>().contains(type.range())) {
    return {{{},
             {TypeId::kDouble},
             TypeId::kDouble,
             {kMomentsStep},
             finish_moments<1, variance<kLost, kRoot>>}};
  }
  std::vector<FoldStep> folds;
  using enum FoldInput;
  for (const FoldInput input : {kOne, kValue, kLowHalfOfSquare, kHighHalfOfSquare}) {
    folds.push_back({Fold::kIntegerSum, input});
  }
  return {{{}, {type}, TypeId::kDouble, std::move(folds), finish_exact_variance<kLost, kRoot>}};
}

// The dependent variable is the first argument.
using Pairs = Moments<2>;
constexpr int kY = 0, kX = 1;
constexpr int kYy = Pairs::pair(kY, kY), kXy = Pairs::pair(kY, kX), kXx = Pairs::pair(kX, kX);

template <int kPair>
Statistic spread(const Pairs& m) {
  return m.spread[kPair];
}

template <int kVariable>
Statistic mean(const Pairs& m) {
  return m.sum(kVariable) / m.count;
}

template <int kLost>
Statistic covariance(const Pairs& m) {
  return m.count <= kLost ? Statistic() : m.spread[kXy] / (m.count - kLost);
}

Statistic correlation(const Pairs& m) {
  const double xx = m.spread[kXx], yy = m.spread[kYy];
  if (xx == 0 || yy == 0) return std::nullopt;
  const double both = std::isnormal(xx * yy) ? std::sqrt(xx * yy) : std::sqrt(xx) * std::sqrt(yy);
  return std::clamp(m.spread[kXy] / both, -1.0, 1.0);
}

Statistic determination(const Pairs& m) {
  const double xx = m.spread[kXx], xy = m.spread[kXy], yy = m.spread[kYy];
  if (xx == 0) return std::nullopt;
  if (yy == 0) return 1;
  return std::min(std::isnormal(xx * yy) ? xy * xy / (xx * yy) : xy / xx * (xy / yy), 1.0);
}

Statistic slope(const Pairs& m) {
  return m.spread[kXx] == 0 ? Statistic() : m.spread[kXy] / m.spread[kXx];
}

Statistic intercept(const Pairs& m) {
  if (m.spread[kXx] == 0) return std::nullopt;
  return (m.sum(kY) - m.sum(kX) * m.spread[kXy] / m.spread[kXx]) / m.count;
}

Vector finish_pair_count(const AggregateFunction& /*self*/, std::span<const Vector> folded) {
  const Array<Pairs> moments = read_moments<2>(folded[0]);
  const Array<int64_t> counts(moments.size());
  std::ranges::transform(moments, counts.data(), [](const Pairs& m) { return int64_t(m.count); });
  return Vector::view(counts);
}

ResolvedAggregate resolve_pairs(const AggregateRequest& call, TypeId result,
                                AggregateFunction::Finish finish) {
  const Type real = TypeId::kDouble;
  if (!call.type_or(0, real).is_numeric() || !call.type_or(1, real).is_numeric())
    return std::nullopt;
  return {{{}, {real, real}, result, {kMomentsStep}, finish, 2}};
}

ResolvedAggregate resolve_pair_count(const AggregateRequest& call) {
  return resolve_pairs(call, TypeId::kBigInt, finish_pair_count);
}

template <Statistic (*kStatistic)(const Pairs&)>
AggregateDefinition of_pairs(const FunctionInfo& info) {
  const auto resolve = [](const AggregateRequest& call) {
    return resolve_pairs(call, TypeId::kDouble, finish_moments<2, kStatistic>);
  };
  return {info, resolve, 2};
}

}  // namespace

AggregateTopic aggregate_statistics() {
  return {
      "Statistical aggregates",
      {{{"var_samp", "The variance of a sample. NULL for one value.", "var_samp(x)", "2.5"},
        resolve_variance<1, false>,
        1,
        1,
        {"variance"}},
       {{"var_pop", "The variance of a whole population.", "var_pop(x)", "2"},
        resolve_variance<0, false>},
       {{"stddev_samp", "The square root of `var_samp`.", "stddev_samp(x)", "1.5811388300841898"},
        resolve_variance<1, true>,
        1,
        1,
        {"stddev"}},
       {{"stddev_pop", "The square root of `var_pop`.", "stddev_pop(x)", "1.4142135623730951"},
        resolve_variance<0, true>},
       of_pairs<covariance<1>>({"covar_samp", "The covariance of a sample. NULL for one pair.",
                                "covar_samp(2 * x, x)", "5"}),
       of_pairs<covariance<0>>(
           {"covar_pop", "The covariance of a whole population.", "covar_pop(2 * x, x)", "4"}),
       of_pairs<correlation>(
           {"corr", "Pearson's correlation coefficient. NULL if either variable is constant.",
            "corr(10 - x, x)", "-1"}),
       of_pairs<slope>({"regr_slope",
                        "The slope of the least-squares line of y on x. NULL if x is constant.",
                        "regr_slope(2 * x + 1, x)", "2"}),
       of_pairs<intercept>({"regr_intercept", "That line's value where x is zero.",
                            "regr_intercept(2 * x + 1, x)", "1"}),
       of_pairs<determination>({"regr_r2", "The share of the variance of y that the line explains.",
                                "regr_r2(2 * x + 1, x)", "1"}),
       {{"regr_count", "The number of pairs. Zero if there are none.", "regr_count(y, x)", "4"},
        resolve_pair_count,
        2},
       of_pairs<mean<kX>>({"regr_avgx", "The mean of x over the pairs.", "regr_avgx(y, x)", "3"}),
       of_pairs<mean<kY>>(
           {"regr_avgy", "The mean of y over the pairs.", "regr_avgy(y, x)", "22.5"}),
       of_pairs<spread<kXx>>({"regr_sxx", "The sum of the squares of x's distances from its mean.",
                              "regr_sxx(2 * x, x)", "10"}),
       of_pairs<spread<kYy>>({"regr_syy", "The same for y.", "regr_syy(2 * x, x)", "40"}),
       of_pairs<spread<kXy>>({"regr_sxy", "The sum of the products of the two distances.",
                              "regr_sxy(2 * x, x)", "20"})}};
}

}  // namespace swathe
