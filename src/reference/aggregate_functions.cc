// Each aggregate function by its definition, with none of the folds that the vector engine uses.
#include <cmath>

#include "functions/aggregate_folds.h"
#include "kernel/calendar.h"
#include "reference/aggregate.h"

namespace swathe::reference {
namespace {

using Values = std::vector<Value>;
using Table = std::vector<Values>;

bool is_less(const Value& a, const Value& b) { return compare(a, b) < 0; }
bool is_same(const Value& a, const Value& b) { return compare(a, b) == 0; }

Values column_of(const Table& rows, size_t argument) {
  Values values;
  for (const Values& row : rows) values.push_back(row[argument]);
  return values;
}

/// The arguments have the types that the function takes, and none is NULL.
Value call(std::string_view name, const Values& arguments) {
  std::vector<Type> types;
  for (const Value& argument : arguments) types.push_back(argument.type());
  const FunctionPtr function = resolve_function(name, types, {});
  Value result;
  const Fault fault = function->apply_row(arguments, result);
  if (fault != Fault::kNone) throw fault_error(fault, *function, arguments, {});
  return result;
}

Value real(long double x) { return Value::floating(TypeId::kDouble, static_cast<double>(x)); }

/// For an exact number, the integer that stands for it.
long double number_of(const Value& value) {
  return value.type().is_floating() ? value.as_double()
                                    : static_cast<long double>(value.as_integer());
}

/// An exact sum: `low` plus `wraps` times 2^128.
struct WideSum {
  Int128 low = 0;
  int64_t wraps = 0;
};

WideSum exact_sum(const Values& values) {
  WideSum sum;
  for (const Value& value : values) {
    const Int128 x = value.as_integer();
    if (__builtin_add_overflow(sum.low, x, &sum.low)) sum.wraps += x < 0 ? -1 : 1;
  }
  return sum;
}

double rounded_sum(const Values& values) {
  double sum = 0;
  for (const Value& value : values) sum += value.as_double();
  return sum;
}

Value interval_sum(const Values& values) {
  Int128 months = 0, days = 0, micros = 0;
  for (const Value& value : values) {
    const Interval x = value.as_interval();
    months += x.months, days += x.days, micros += x.micros;
  }
  const Interval sum{int32_t(months), int32_t(days), int64_t(micros)};
  if (sum.months != months || sum.days != days || sum.micros != micros) {
    throw SqlError(ErrorCode::kDatetimeOverflow, "interval out of range");
  }
  return Value::interval(sum);
}

Value sum_of(const Values& values, const Type& type) {
  if (type.id() == TypeId::kInterval) return interval_sum(values);
  if (type.is_floating()) {
    const double sum = rounded_sum(values);
    const double rounded = type.id() == TypeId::kReal ? static_cast<float>(sum) : sum;
    if (!std::isinf(rounded) || std::isinf(sum)) return Value::floating(type, rounded);
  } else if (const WideSum sum = exact_sum(values);
             sum.wraps == 0 && type.range().contains(sum.low)) {
    return Value::integer(type, sum.low);
  }
  throw SqlError(ErrorCode::kOverflow, "overflow in sum: the result is out of range for {}",
                 type.to_string());
}

Value mean_of(const Values& values) {
  const Type& type = values[0].type();
  const long double count = values.size();
  if (type.id() == TypeId::kInterval) return call("divide", {interval_sum(values), real(count)});
  if (type.is_floating()) return real(rounded_sum(values) / count);
  const WideSum sum = exact_sum(values);
  return real((sum.wraps * 0x1p128L + sum.low) / (count * power_of_ten(type.scale())));
}

Value product_of(const Values& values) {
  double product = 1;
  for (const Value& value : values) product *= value.as_double();
  return real(product);
}

Value bits_of(std::string_view name, const Values& values) {
  Int128 bits = name == "bit_and" ? -1 : 0;
  for (const Value& value : values) {
    const Int128 x = value.as_integer();
    bits = name == "bit_and" ? bits & x : name == "bit_or" ? bits | x : bits ^ x;
  }
  return Value::integer(values[0].type(), bits);
}

/// The sum of the products of the values' distances from their means.
long double spread_of(const Values& a, const Values& b) {
  const auto from_mean = [](const Values& values) {
    std::vector<long double> distances;
    long double sum = 0;
    for (const Value& value : values)
      sum += distances.emplace_back(number_of(value) - number_of(values[0]));
    for (long double& distance : distances) {
      distance = (distance - sum / values.size()) / power_of_ten(values[0].type().scale());
    }
    return distances;
  };
  const std::vector<long double> x = from_mean(a), y = from_mean(b);
  long double sum = 0;
  for (size_t i = 0; i < x.size(); ++i) sum += x[i] * y[i];
  return sum;
}

/// The first argument is y, and the last is x.
Value statistic_of(std::string_view name, const Table& rows) {
  const Values y = column_of(rows, 0), x = column_of(rows, rows[0].size() - 1);
  const long double xx = spread_of(x, x), xy = spread_of(x, y), yy = spread_of(y, y);
  const Value null = Value::null(TypeId::kDouble);
  if (name.ends_with("_samp") || name.ends_with("_pop")) {
    const size_t freedom = rows.size() - name.ends_with("_samp");
    if (freedom == 0) return null;
    return real(name.starts_with("stddev") ? std::sqrt(xy / freedom) : xy / freedom);
  }
  if (name == "regr_avgx") return mean_of(x);
  if (name == "regr_avgy") return mean_of(y);
  if (name == "regr_sxx") return real(xx);
  if (name == "regr_sxy") return real(xy);
  if (name == "regr_syy") return real(yy);
  if (xx == 0) return null;
  if (name == "corr") return yy == 0 ? null : real(xy / std::sqrt(xx * yy));
  if (name == "regr_r2") return real(yy == 0 ? 1 : xy * xy / (xx * yy));
  if (name == "regr_slope") return real(xy / xx);
  SWATHE_CHECK(name == "regr_intercept");
  return real(mean_of(y).as_double() - mean_of(x).as_double() * xy / xx);
}

Value interpolated(const Value& from, const Value& to, double weight) {
  const Type& type = from.type();
  if (type.is_numeric()) {
    const auto unit = static_cast<double>(power_of_ten(type.scale()));
    const double a = double(number_of(from)) / unit, b = double(number_of(to)) / unit;
    return real(weight == 0 ? a : a + weight * (b - a));
  }
  if (weight == 0) return from;
  if (type.id() == TypeId::kInterval) {
    return call("plus", {from, call("multiply", {call("minus", {to, from}), real(weight)})});
  }
  for (const Value& end : {from, to}) {
    if (is_infinite_timestamp(end.as_integer(), kMicrosPerSecond)) return end;
  }
  const long double step = std::rint((number_of(to) - number_of(from)) * weight);
  return Value::integer(type, from.as_integer() + static_cast<Int128>(step));
}

/// `fraction` may be a list of them, and then `type` is a list too.
Value percentile_of(const Values& sorted, const Value& fraction, bool continuous,
                    const Type& type) {
  if (fraction.is_null()) return Value::null(type);
  if (fraction.type().is_nested()) {
    Values each;
    for (const Value& one : fraction.as_nested())
      each.push_back(percentile_of(sorted, one, continuous, type.fields()[0].type));
    return Value::nested(type, std::move(each));
  }
  const double share = fraction.as_double();
  if (!(share >= 0 && share <= 1)) {
    throw SqlError(ErrorCode::kOverflow, "the percentile {} is not between 0 and 1", share);
  }
  if (!continuous) return sorted[std::max<size_t>(std::ceil(share * sorted.size()), 1) - 1];
  const double place = share * (sorted.size() - 1);
  return interpolated(sorted[std::floor(place)], sorted[std::ceil(place)],
                      place - std::floor(place));
}

Value mode_of(const Values& sorted) {
  auto best = sorted.begin();
  for (ptrdiff_t begin = 0, end = 0, longest = 0; begin < std::ssize(sorted); begin = end) {
    while (end < std::ssize(sorted) && is_same(sorted[begin], sorted[end])) ++end;
    if (end - begin > longest) longest = end - begin, best = sorted.begin() + begin;
  }
  return *best;
}

Value ordered_set_result(const AggregateFunction& function, const Table& rows) {
  Values sorted = column_of(rows, 0);
  std::ranges::sort(sorted, is_less);
  if (function.descending) std::ranges::reverse(sorted);
  if (function.name == "mode") return mode_of(sorted);
  if (function.name != "median") {
    return percentile_of(sorted, rows[0][1], function.name == "percentile_cont", function.result);
  }
  const TypeId type = function.result.id();
  const bool continuous = type == TypeId::kDouble || type == TypeId::kInterval ||
                          (type >= TypeId::kTime && type <= TypeId::kTimestampTz);
  return percentile_of(sorted, real(0.5), continuous, function.result);
}

Value joined_texts(const Table& rows, const Type& type) {
  std::string text = rows[0][0].as_text();
  for (const Values& row : std::span(rows).subspan(1)) {
    text += (row.size() == 1 ? "," : row[1].is_null() ? "" : row[1].as_text()) + row[0].as_text();
  }
  return Value::text(std::move(text), type);
}

Value json_result(std::string_view name, const Table& rows) {
  const auto json = [](const Value& value) {
    return value.is_null() ? "null" : call("to_json", {value}).as_text();
  };
  const bool is_object = rows[0].size() == 2;
  std::string text;
  for (const Values& row : rows) {
    if (!text.empty()) text += row[0].type().is_nested() && !row[0].is_null() ? ", \n " : ", ";
    if (!is_object) {
      text += json(row[0]);
      continue;
    }
    if (row[0].is_null()) throw SqlError(ErrorCode::kInvalidArgument, "a key of {} is NULL", name);
    const std::string key = json(row[0]);
    text += (key.starts_with('"') ? key : '"' + key + '"') + " : " + json(row[1]);
  }
  const Value whole = Value::text(is_object ? "{ " + text + " }" : "[" + text + "]", TypeId::kJson);
  return name.starts_with("jsonb") ? call("to_jsonb", {whole}) : whole;
}

/// An estimate has no definition but the sketch's, which is given every value's mark at once.
Value estimate_of(const AggregateFunction& function, const Values& values) {
  const Vector all = Vector::from_values(function.parameters[0], values);
  const Vector marks = fold_input(FoldInput::kMark, {&all, 1}, 1, 0).children()[0];
  const Vector sketch = Vector::list({1, {0, marks.size()}}, marks);
  return function.finish(function, {&sketch, 1}).value(function.result, 0);
}

/// There are some rows.
Value result_of(const AggregateFunction& function, const Table& rows) {
  const std::string& name = function.name;
  if (name == "count" || name == "regr_count") return Value::bigint(std::ssize(rows));
  const Values values = column_of(rows, 0);
  const auto second = [](const Values& row) -> const Value& { return row[1]; };
  if (name == "count_if") return Value::bigint(std::ranges::count_if(values, &Value::is_true));
  if (name == "approx_count_distinct") return estimate_of(function, values);
  if (name == "sum") return sum_of(values, function.result);
  if (name == "avg") return mean_of(values);
  if (name == "product") return product_of(values);
  if (name.starts_with("bit_")) return bits_of(name, values);
  if (name == "min" || name == "bool_and" || name == "any_value")
    return std::ranges::min(values, is_less);
  if (name == "max" || name == "bool_or") return std::ranges::max(values, is_less);
  if (name == "arg_min") return std::ranges::min_element(rows, is_less, second)->front();
  if (name == "arg_max") return std::ranges::max_element(rows, is_less, second)->front();
  if (name == "first" || name == "first_not_null") return values.front();
  if (name == "last") return values.back();
  if (name == "array_agg") return Value::nested(function.result, values);
  if (name == "string_agg") return joined_texts(rows, function.result);
  if (name.starts_with("json")) return json_result(name, rows);
  if (name == "mode" || name == "median" || name.starts_with("percentile"))
    return ordered_set_result(function, rows);
  return statistic_of(name, rows);
}

}  // namespace

void keep_distinct(std::vector<std::vector<Value>>& rows) {
  std::ranges::sort(rows, [](const Values& a, const Values& b) {
    return std::ranges::lexicographical_compare(a, b, is_less);
  });
  const auto same = [](const Values& a, const Values& b) {
    return std::ranges::equal(a, b, is_same);
  };
  rows.erase(std::unique(rows.begin(), rows.end(), same), rows.end());
}

Cell aggregate_of(const AggregateFunction& function, std::vector<std::vector<Value>> rows,
                  bool distinct, Span span, const Run& run) {
  const size_t strict = std::min<size_t>(function.strict_arguments, function.parameters.size());
  std::erase_if(rows, [strict](const Values& row) {
    return std::ranges::any_of(std::span(row).first(strict), &Value::is_null);
  });
  if (distinct) keep_distinct(rows);
  try {
    return {rows.empty() ? function.empty_result() : result_of(function, rows)};
  } catch (SqlError& error) {
    if (!error.is_data_error()) throw;
    return run.fail(std::move(error).at(span));
  }
}

}  // namespace swathe::reference
