// A percentile needs the values at a few places of the sorted order, and selection finds those in
// linear time. Only lists and structs, and the values of mode, are sorted.
#include "functions/aggregate_quantiles.h"

#include <cmath>

#include "functions/aggregate_catalog.h"
#include "functions/order_statistics.h"
#include "kernel/datetime.h"
#include "kernel/hash.h"
#include "kernel/order.h"
#include "vector/concatenate.h"
#include "vector/key.h"
#include "vector/nested.h"
#include "vector/reshape.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

bool can_interpolate(const Type& type) {
  return type.is_numeric() || type.id() == TypeId::kInterval ||
         (type.id() >= TypeId::kDate && type.id() <= TypeId::kTimestampTz);
}

bool interpolates(const AggregateFunction& function) {
  return function.name != "percentile_disc" && can_interpolate(function.parameters[0]);
}

/// The places that all groups want: one for each fraction.
struct Wanted {
  Array<ListEntry> of_group;
  Selection from, to;  ///< Among the values of all groups.
  Array<double> weights;
  Array<uint8_t> valid;
  Owner group_validity;
};

/// Each group's fraction, or its list of them.
Vector fractions_of(const CollectedRows& rows) {
  const uint32_t size = rows.groups.size();
  if (rows.arguments.size() == 1)
    return Vector::constant(Value::floating(TypeId::kDouble, 0.5), size);
  const Selection firsts(size);
  for (uint32_t i = 0; i < size; ++i)
    firsts[i] = rows.groups[i].size == 0 ? 0 : rows.groups[i].offset;
  return gather(rows.arguments[1], firsts);
}

Wanted wanted_places(const AggregateFunction& function, const CollectedRows& rows) {
  const Vector given = with_nulls(flatten(fractions_of(rows)), rows.validity());
  const bool listed = given.physical() == Physical::kList;
  const Vector fractions = listed ? flatten(elements_of(given)) : given;
  const auto list_of = [&](uint32_t group) {
    return !listed                ? ListEntry{group, 1}
           : given.is_null(group) ? ListEntry{}
                                  : entries_of(given)[group];
  };
  size_t total = 0;
  for (uint32_t group = 0; group < given.size(); ++group) total += list_of(group).size;
  Wanted wanted{Array<ListEntry>(given.size()),
                Selection(checked_row_count(total), 0),
                Selection(total, 0),
                Array<double>(total, 0),
                Array<uint8_t>(total, 0),
                given.validity_memory()};
  for (uint32_t group = 0, at = 0; group < given.size(); ++group) {
    const ListEntry list = list_of(group), values = rows.groups[group];
    wanted.of_group[group] = {at, list.size};
    for (uint32_t i = list.offset; i < list.offset + list.size; ++i, ++at) {
      if (fractions.is_null(i)) continue;
      const QuantilePlace place =
          quantile_place(function, fractions.data<double>()[i], values.size);
      wanted.from[at] = values.offset + place.from;
      wanted.to[at] = values.offset + place.to;
      wanted.weights[at] = place.weight;
      wanted.valid[at] = 1;
    }
  }
  return wanted;
}

/// For flat values: what the wanted places would hold if each group were sorted.
Vector with_places_settled(const Vector& values, std::span<const ListEntry> groups,
                           const Wanted& wanted) {
  OrderStatistics statistics(values);
  std::vector<uint32_t> places;
  Pace pace;
  for (size_t group = 0; group < groups.size(); ++group) {
    pace.add(groups[group].size);
    places.clear();
    const ListEntry some = wanted.of_group[group];
    for (uint32_t i = some.offset; i < some.offset + some.size; ++i) {
      if (!wanted.valid[i]) continue;
      places.push_back(wanted.from[i]);
      places.push_back(wanted.to[i]);
    }
    if (!std::ranges::is_sorted(places)) std::ranges::sort(places);
    if (!places.empty()) statistics.settle(groups[group], places);
  }
  return statistics.settled();
}

/// `values` are those that the wanted places count in.
Vector quantiles_at(const AggregateFunction& self, const Vector& values, const Wanted& wanted) {
  const Vector from = gather_or_null(values, wanted.from, wanted.valid);
  Vector results = quantiles_between(self, from, gather(values, wanted.to), wanted.weights);
  if (self.parameters.size() == 1 || !self.parameters[1].is_nested()) return results;
  return with_nulls(Vector::list(wanted.of_group, std::move(results)), wanted.group_validity);
}

Vector finish_quantiles(const AggregateFunction& self, std::span<const Vector> folded) {
  const CollectedRows rows(folded[0]);
  Vector values = flatten(rows.arguments[0]);
  if (values.size() == 0) return Vector::constant(Value::null(self.result), rows.groups.size());
  const Wanted wanted = wanted_places(self, rows);
  if (self.order != RowOrder::kSorted) values = with_places_settled(values, rows.groups, wanted);
  return quantiles_at(self, values, wanted);
}

Array<double> as_doubles(const Vector& numbers, int scale) {
  const Vector flat = flatten(numbers);
  const Array<double> doubles(flat.size());
  const auto unit = static_cast<double>(power_of_ten(scale));
  dispatch_scalar(flat.physical(), [&]<class T>() {
    if constexpr (SignedInteger<T> || FloatingPoint<T>) {
      for (size_t i = 0; i < doubles.size(); ++i) doubles[i] = double(flat.data<T>()[i]) / unit;
    }
  });
  return doubles;
}

double between(double from, double to, double weight) { return from + weight * (to - from); }

/// Of times or timestamps, whose infinities are at the ends of their integers.
int64_t between(int64_t from, int64_t to, double weight) {
  for (const int64_t end : {from, to}) {
    if (is_infinite_timestamp(end, kMicrosPerSecond)) return end;
  }
  const long double step = std::rint(static_cast<long double>(Int128{to} - from) * weight);
  return static_cast<int64_t>(from + static_cast<Int128>(step));
}

Interval between(const Interval& from, const Interval& to, double weight) {
  const auto part = [weight](Int128 a, Int128 b) { return static_cast<double>(b - a) * weight; };
  Interval x;
  if (round_interval(part(from.months, to.months), part(from.days, to.days),
                     part(from.micros, to.micros), x) != Fault::kNone ||
      __builtin_add_overflow(x.months, from.months, &x.months) ||
      __builtin_add_overflow(x.days, from.days, &x.days) ||
      __builtin_add_overflow(x.micros, from.micros, &x.micros)) {
    throw SqlError(ErrorCode::kDatetimeOverflow, "interval out of range in a percentile");
  }
  return x;
}

/// Both are flat.
template <class T>
Vector interpolated(const Vector& from, const Vector& to, std::span<const double> weights) {
  const Array<T> results(from.size());
  for (uint32_t i = 0; i < from.size(); ++i) {
    const T& start = from.data<T>()[i];
    results[i] =
        weights[i] == 0 || from.is_null(i) ? start : between(start, to.data<T>()[i], weights[i]);
  }
  Vector vector = Vector::view(results);
  if constexpr (SignedInteger<T>) vector.set_range(from.range().unite(to.range()));
  return vector;
}

Vector finish_mode(const AggregateFunction& self, std::span<const Vector> folded) {
  const CollectedRows rows(folded[0]);
  const Vector& values = rows.arguments[0];
  const uint32_t size = values.size();
  if (size == 0) return Vector::constant(Value::null(self.result), rows.groups.size());
  const Array<uint8_t> repeats(size, 1);
  clear_where_different(values.slice(0, size - 1), values.slice(1, size - 1), repeats.data() + 1);
  Pace pace;
  const Selection chosen(rows.groups.size(), 0);
  for (size_t group = 0; group < chosen.size(); ++group) {
    const auto [begin, count] = rows.groups[group];
    for (uint32_t i = begin, run = 0, longest = 0; i < begin + count; ++i) {
      pace.add();
      run = run * repeats[i] + 1;
      if (run + self.descending > longest) longest = run, chosen[group] = i;
    }
  }
  return with_nulls(gather(values, chosen), rows.validity());
}

template <bool kContinuous>
ResolvedAggregate resolve_quantile(const AggregateRequest& call) {
  Type type = call.type_or(0, kContinuous ? TypeId::kDouble : TypeId::kText);
  if (kContinuous ? !can_interpolate(type) : !is_ordered(type)) return std::nullopt;
  if (kContinuous && type.id() == TypeId::kDate) type = TypeId::kTimestamp;
  const Type real = TypeId::kDouble, result = kContinuous && type.is_numeric() ? real : type;
  AggregateFunction function{{}, {type}, result, {kCollectStep}, finish_quantiles};
  if (type.is_nested()) function.order = RowOrder::kSorted;
  if (call.types.size() == 1) return function;

  const bool listed = call.types[1].id() == TypeId::kList;
  const Type& fraction = listed ? call.types[1].fields()[0].type : call.types[1];
  if (!fraction.is_numeric() && fraction.id() != TypeId::kUnknown) return std::nullopt;
  function.name = kContinuous ? "percentile_cont" : "percentile_disc";
  function.parameters.push_back(listed ? Type::list(real) : real);
  function.direct_arguments = 1;
  if (listed) function.result = Type::list(result);
  return function;
}

ResolvedAggregate resolve_median(const AggregateRequest& call) {
  return can_interpolate(call.type_or(0, TypeId::kDouble)) ? resolve_quantile<true>(call)
                                                           : resolve_quantile<false>(call);
}

ResolvedAggregate resolve_mode(const AggregateRequest& call) {
  const Type type = call.type_or(0, TypeId::kText);
  if (!is_ordered(type)) return std::nullopt;
  AggregateFunction function{{}, {type}, type, {kCollectStep}, finish_mode};
  function.order = RowOrder::kSorted;
  return function;
}

}  // namespace

bool is_quantile(const AggregateFunction& function) { return function.finish == finish_quantiles; }

QuantilePlace quantile_place(const AggregateFunction& function, double fraction, uint32_t count) {
  if (!(fraction >= 0 && fraction <= 1)) {
    throw SqlError(ErrorCode::kOverflow, "the percentile {} is not between 0 and 1", fraction);
  }
  const double exact = interpolates(function) ? fraction * (count - 1)
                                              : std::max(std::ceil(fraction * count), 1.0) - 1;
  const auto from = static_cast<uint32_t>(exact), to = from + (exact > from);
  if (function.descending) return {count - 1 - from, count - 1 - to, exact - from};
  return {from, to, exact - from};
}

Vector quantiles_between(const AggregateFunction& function, const Vector& from, const Vector& to,
                         std::span<const double> weights) {
  if (!interpolates(function)) return from;
  const Type& type = function.parameters[0];
  const Vector starts = flatten(from), ends = flatten(to);
  Vector results;
  if (type.is_numeric()) {
    results = interpolated<double>(Vector::view(as_doubles(starts, type.scale())),
                                   Vector::view(as_doubles(ends, type.scale())), weights);
  } else if (type.id() == TypeId::kInterval) {
    results = interpolated<Interval>(starts, ends, weights);
  } else {
    results = interpolated<int64_t>(with_width(starts, Physical::kInt64),
                                    with_width(ends, Physical::kInt64), weights);
  }
  return with_nulls(results, starts.validity_memory());
}

Vector quantiles_of_sorted(const AggregateFunction& function, std::span<const Vector> arguments,
                           uint32_t count, const std::function<Vector(Rows places)>& values_at) {
  const ListEntry group{0, count};
  const Wanted wanted = wanted_places(function, {{&group, 1}, arguments});
  // A NULL fraction has the first place.
  std::vector<uint32_t> places{0};
  for (const Selection& some : {wanted.from, wanted.to})
    places.insert(places.end(), some.begin(), some.end());
  std::ranges::sort(places);
  for (const Selection& some : {wanted.from, wanted.to}) {
    for (uint32_t& place : some) place = std::ranges::lower_bound(places, place) - places.begin();
  }
  return quantiles_at(function, values_at(places), wanted);
}

AggregateTopic aggregate_quantiles() {
  return {
      "Percentiles",
      {{{"percentile_cont",
         "The value at a fraction of the way through sorted numbers, intervals or times, "
         "interpolated "
         "between its neighbours. A list of fractions gives a list.",
         "percentile_cont(0.875) WITHIN GROUP (ORDER BY x)", "4.5"},
        resolve_quantile<true>,
        2,
        2,
        {},
        true,
        false},
       {{"percentile_disc",
         "The first of the sorted values by which that fraction of them is reached. A list of "
         "fractions gives a list.",
         "percentile_disc(0.875) WITHIN GROUP (ORDER BY x)", "5"},
        resolve_quantile<false>,
        2,
        2,
        {},
        true,
        false},
       {{"quantile_cont", "`percentile_cont` as a plain call.", "quantile_cont(x, 0.875)", "4.5"},
        resolve_quantile<true>,
        2},
       {{"quantile_disc", "`percentile_disc` as a plain call.", "quantile_disc(name, 0.5)", "fig"},
        resolve_quantile<false>,
        2,
        2,
        {"quantile"}},
       {{"median", "`quantile_cont` at 0.5, or for other types `quantile_disc`.", "median(y)",
         "20"},
        resolve_median},
       {{"mode",
         "The most frequent value, and of several the first in order. Also a plain call: "
         "`mode(name)`.",
         "mode() WITHIN GROUP (ORDER BY name)", "fig"},
        resolve_mode,
        1,
        1,
        {},
        true}}};
}

}  // namespace swathe
