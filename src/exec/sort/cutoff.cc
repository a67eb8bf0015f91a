#include "exec/sort/cutoff.h"

#include "base/simd.h"
#include "exec/sort/threshold.h"
#include "exec/sort/top.h"
#include "storage/column_filter.h"

namespace swathe {

std::shared_ptr<Cutoff> Cutoff::of(const Sort& sort) {
  if (!sort.top || sort.keys.empty()) return nullptr;
  const SortKey& key = sort.keys[0];
  const Type& type = std::ranges::find(sort.input->columns(), key.column, &Column::id)->type;
  if (type.is_nested()) return nullptr;
  return std::make_shared<Cutoff>(key, type, *sort.top <= kLargestTop);
}

void Cutoff::settle(std::vector<uint64_t> morsels) {
  std::ranges::sort(morsels);
  morsels_ = std::move(morsels);
}

void Cutoff::set(Vector value) {
  if (morsels_) return;
  auto shared = std::make_shared<const Vector>(std::move(value));
  const std::lock_guard lock(mutex_);
  value_ = std::move(shared);
}

std::shared_ptr<const Vector> Cutoff::current() const {
  const std::lock_guard lock(mutex_);
  return value_;
}

void Cutoff::keep_within(const Vector& values, std::span<uint8_t> mask) const {
  const Array<int8_t> signs =
      compare_rows(values, *current(), {0, key_.descending, key_.nulls_first});
  vectorized([from = signs.data(), to = mask.data(), size = mask.size()] {
    for (size_t i = 0; i < size; ++i) to[i] &= from[i] <= 0;
  });
}

bool Cutoff::rules_out(const Source& source, size_t split, size_t column) const {
  if (morsels_) {
    const uint64_t morsel = is_reversed_ ? source.split_count() - 1 - split : split;
    return !std::ranges::binary_search(*morsels_, morsel);
  }
  const std::shared_ptr<const Vector> value = current();
  if (!value || value->is_null(0)) return false;
  ColumnFilter within{column};
  (key_.descending ? within.min : within.max) = value->value(type_, 0);
  if (!excludes(within, source.bounds(split, column))) return false;
  if (!key_.nulls_first) return true;
  const ColumnStatistics statistics = source.statistics(column);
  return statistics.certain && !statistics.nullable;
}

bool Cutoff::reverse_if_better(const Source& source, size_t column) {
  if (!may_reverse_ || source.split_count() < 2) return false;
  const SplitBounds first = source.bounds(0, column);
  const SplitBounds last = source.bounds(source.split_count() - 1, column);
  const Value& below = key_.descending ? first.max : last.max;
  const Value& above = key_.descending ? last.min : first.min;
  is_reversed_ = !below.is_null() && !above.is_null() && compare(below, above) < 0;
  return is_reversed_;
}

ColumnCutoff ColumnCutoff::below(const std::vector<NamedExpr>& exprs) const {
  if (!cutoff) return {};
  for (const auto& [named, expr] : exprs) {
    if (named.id == column && expr->kind == ExprKind::kColumn)
      return {expr->id, cutoff, is_only_input};
  }
  return {};
}

}  // namespace swathe
