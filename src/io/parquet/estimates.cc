#include "io/parquet/estimates.h"

#include <cmath>

#include "io/pieces.h"
#include "storage/sample.h"

namespace swathe {
namespace {

/// One row from each of `count` equal stretches of `size` rows, or all rows if there are no more.
/// Its place in the stretch varies, so that a period in the data does not bias the choice.
Selection spread_rows(uint32_t size, uint32_t count) {
  Selection rows(std::min(size, count));
  for (uint64_t i = 0; i < rows.size(); ++i) {
    const uint64_t begin = i * size / rows.size(), end = (i + 1) * size / rows.size();
    rows[i] = begin + hash_word(i + 1) % (end - begin);
  }
  return rows;
}

/// How many different values `draws` draws from `domain` equally likely ones are expected to give.
double expected_distinct(double domain, double draws) {
  return -domain * std::expm1(-draws / domain);
}

/// The inverse: the domain from which `draws` draws would give `distinct` different values.
double implied_domain(double distinct, double draws) {
  double low = distinct, high = 1e15;
  while (high > low * 1.001) {
    const double middle = std::sqrt(low * high);
    (expected_distinct(middle, draws) < distinct ? low : high) = middle;
  }
  return low;
}

/// The number of row groups, its own included, that draw on the same values as `own`.
size_t count_overlapping(const Dataset& data, size_t column, const SplitBounds& own) {
  return std::ranges::count_if(data.groups, [&](const RowGroup& group) {
    const SplitBounds& other = group.claims(column).bounds;
    return own.max.is_null() || other.max.is_null() ||
           (compare(other.min, own.max) < 0 && compare(own.min, other.max) < 0) ||
           (compare(own.min, other.min) == 0 && compare(own.max, other.max) == 0);
  });
}

/// The size of one row group's dictionary tells how many values it draws on. Row groups whose
/// bounds overlap draw on the same ones, and the others on more of their own.
double estimate_distinct(const Dataset& data, size_t column) {
  if (data.groups.empty()) return 0;
  const RowGroup& group = data.groups[(data.groups.size() - 1) / 2];
  const DatasetFile& file = *group.file;
  const FileColumn& stored = file.column(column);
  if (stored.format.kind == ValueFormat::Kind::kUnsupported || stored.nested) return 0;
  double in_group = 0;
  try {
    in_group = file.footer->distinct_values(file.path, group.index, file.columns[column]);
  } catch (const std::exception&) {
    return 0;  // A damaged column is an error only for a query that reads it.
  }
  if (in_group == 0) return 0;
  const double clusters = static_cast<double>(data.groups.size()) /
                          count_overlapping(data, column, group.claims(column).bounds);
  const double domain = implied_domain(in_group, group.rows);
  return std::round(clusters * expected_distinct(domain, data.rows / clusters));
}

}  // namespace

ColumnStatistics estimate_statistics(const Dataset& data, size_t column) {
  const Type& type = data.schema[column].type;
  ColumnStatistics result{.range = Range::none(), .nullable = false};
  for (const RowGroup& group : data.groups) {
    const auto& [bounds, nullable] = group.claims(column);
    result.nullable |= nullable;
    if (bounds.all_null) continue;
    const bool known = type.is_integer_backed() && !bounds.min.is_null();
    result.range = result.range.unite(
        known ? Range{bounds.min.as_integer(), bounds.max.as_integer()} : type.range());
  }
  if (result.range.empty()) result.range = type.range();
  result.distinct =
      std::min(estimate_distinct(data, column), static_cast<double>(result.range.span()) + 1);
  return result;
}

Vector sample_column(const Dataset& data, size_t column, const ReadSample& read) {
  constexpr uint64_t kLeastGroups = 8, kMostGroups = 64, kRowsToSearch = 128 << 10;
  const Type& type = data.schema[column].type;
  if (data.rows == 0) return Vector::from_values(type, {});
  const bool whole = data.rows <= kSampleRows;
  const uint64_t groups_needed = kSampleRows * data.groups.size() / data.rows;
  const Selection chosen =
      spread_rows(data.groups.size(),
                  whole ? kSampleRows : std::clamp(groups_needed, kLeastGroups, kMostGroups));
  const auto span_of = [&](uint32_t group) {
    return std::min(data.groups[group].rows, whole ? kSampleRows : kRowsToSearch / chosen.size());
  };
  uint64_t searched = 0;
  for (const uint32_t group : chosen) searched += span_of(group);

  std::vector<Vector> pieces;
  for (const uint32_t group : chosen) {
    const uint64_t span = span_of(group);
    const uint32_t count = std::clamp<uint64_t>(span * kSampleRows / searched, 1, span);
    const DatasetFile& file = *data.groups[group].file;
    // Such a column takes its type from the other files, so its own footer must not remember it.
    if (file.column(column).format.kind == ValueFormat::Kind::kNull) {
      pieces.push_back(Vector::constant(Value::null(type), count));
      continue;
    }
    const auto make = [&] {
      return sample_or_nulls(type, count,
                             [&] { return read(group, span, spread_rows(span, count)); });
    };
    pieces.push_back(
        file.footer->sample(data.groups[group].index, file.columns[column], span, count, make));
  }
  return concatenate(pieces);
}

}  // namespace swathe
