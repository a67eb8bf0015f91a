#include "exec/join/range_index.h"

#include <utility>

#include "exec/collect.h"
#include "exec/sort/order.h"
#include "kernel/order.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Stretch = RangeCursor::Stretch;

enum EntryColumn : uint8_t { kRow, kKey, kLeading, kSecond };

Vector as_vector(const Selection& rows) {
  return Vector::view(Physical::kInt32, rows.size(), rows.memory());
}

/// Flat, and in a layout that holds both sides of all these inequalities.
Vector widened(const Vector& values, std::span<const Inequality> inequalities) {
  if (!is_integer(values.physical())) return flatten(values);
  Physical widest = Physical::kInt32;
  for (const Inequality& each : inequalities) {
    widest = std::max({widest, physical_for(each.probe->type), physical_for(each.build->type)});
  }
  return flatten(with_width(values, widest));
}

Batch in_order(const Batch& rows, const Selection& order, const Tasks& tasks) {
  std::vector<Batch> parts(chunk_count(order.size()));
  tasks.for_each_chunk(order.size(), [&](RowRange chunk) {
    parts[chunk.index] = gather(rows, {order.data() + chunk.begin, chunk.size()});
  });
  return concatenate(std::move(parts), tasks);
}

/// Cuts each stretch of `sorted` down to the values that satisfy the inequality. The searches take
/// their steps in turn, so that their cache misses overlap.
template <class T>
void bisect(const T* sorted, const T* probes, const Inequality& inequality,
            std::span<Stretch> stretches) {
  const bool passes_equals = inequality.build_is_less != inequality.strict;
  const Array<uint32_t> firsts(stretches.size()), counts(stretches.size());
  uint32_t longest = 0;
  for (size_t i = 0; i < stretches.size(); ++i) {
    firsts[i] = stretches[i].begin;
    counts[i] = stretches[i].end - stretches[i].begin;
    longest = std::max(longest, counts[i]);
  }
  for (; longest != 0; longest /= 2) {
    for (size_t i = 0; i < stretches.size(); ++i) {
      if (counts[i] == 0) continue;
      const uint32_t half = counts[i] / 2;
      const T &middle = sorted[firsts[i] + half], &probe = probes[stretches[i].probe_row];
      const bool lies_before = passes_equals ? !is_less(probe, middle) : is_less(middle, probe);
      firsts[i] += lies_before * (counts[i] - half);
      counts[i] = half;
    }
  }
  for (size_t i = 0; i < stretches.size(); ++i) {
    (inequality.build_is_less ? stretches[i].end : stretches[i].begin) = firsts[i];
  }
}

void apply(const Inequality& inequality, const Vector& sorted, const Vector& probes,
           std::span<Stretch> stretches) {
  if (probes.validity()) {
    for (Stretch& stretch : stretches) {
      if (probes.is_null(stretch.probe_row)) stretch.end = stretch.begin;
    }
  }
  dispatch_scalar(sorted.physical(), [&]<class T>() {
    bisect(sorted.data<T>(), probes.data<T>(), inequality, stretches);
  });
}

}  // namespace

std::unique_ptr<const RangeIndex> RangeIndex::make(const JoinTable& table,
                                                   Inequalities inequalities,
                                                   std::span<const Column> build_columns,
                                                   std::span<const Column> probe_columns,
                                                   const RunContext& context) {
  std::vector<ExprPtr> build_values{inequalities.leading[0].build}, probe_values;
  for (const Inequality& each : inequalities.leading) probe_values.push_back(each.probe);
  if (inequalities.second) {
    build_values.push_back(inequalities.second->build);
    probe_values.push_back(inequalities.second->probe);
  }
  auto index = std::make_unique<RangeIndex>();
  index->inequalities_ = std::move(inequalities);
  index->probe_values_ = compile(probe_values, probe_columns, context);
  Batch entries;
  try {
    entries = index->collect_entries(table, compile(build_values, build_columns, context),
                                     context.tasks());
  } catch (const SqlError& error) {
    if (!error.is_data_error()) throw;
    return nullptr;
  }
  index->sort_entries(std::move(entries), table.size(), context.tasks());
  return index;
}

Batch RangeIndex::collect_entries(const JoinTable& table, const ProgramPtr& values,
                                  const Tasks& tasks) const {
  std::vector<Batch> parts(chunk_count(table.size()));
  tasks.for_each_chunk(table.size(), [&](RowRange chunk) {
    const Batch keys = slice({table.size(), table.keys()}, chunk.begin, chunk.size());
    const Matches keyed = table.index().find(table.coder().encode(keys.columns, keys.size));
    const Selection rows(keyed.size());
    for (uint32_t i = 0; i < keyed.size(); ++i) rows[i] = chunk.begin + keyed.probe_row(i);
    if (rows.empty()) return;
    Batch entries{keyed.size(), {as_vector(rows), as_vector(keyed.build_rows)}};
    Owner valid;
    for (const Vector& computed : Evaluator(values).evaluate(gather(table.rows(), rows))) {
      Vector& column = entries.columns.emplace_back(flatten(computed));
      valid = both_valid(valid, column.validity_memory(), entries.size);
      column.set_validity(nullptr);
    }
    if (valid) {
      entries =
          gather(entries, select_set({static_cast<const uint8_t*>(valid.get()), rows.size()}));
    }
    parts[chunk.index] = std::move(entries);
  });
  std::erase_if(parts, [](const Batch& part) { return part.size == 0; });
  return concatenate(std::move(parts), tasks);
}

void RangeIndex::sort_entries(Batch entries, uint32_t table_size, const Tasks& tasks) {
  key_begins_ = Array<uint32_t>(table_size, 0);
  key_ends_ = Array<uint32_t>(table_size, 0);
  if (entries.size == 0) return;
  static constexpr OrderColumn kOrder[] = {{kKey}, {kLeading}};
  entries = in_order(entries, sort_order(entries, kOrder, tasks), tasks);
  rows_ = with_width(entries.columns[kRow], Physical::kInt32);
  leading_values_ = widened(entries.columns[kLeading], inequalities_.leading);
  const Vector keys = with_width(entries.columns[kKey], Physical::kInt32);
  tasks.for_each_chunk(entries.size, [&, key = keys.data<uint32_t>()](RowRange chunk) {
    for (size_t i = chunk.begin; i < chunk.end; ++i) {
      if (i == 0 || key[i - 1] != key[i]) key_begins_[key[i]] = i;
      if (i + 1 == entries.size || key[i + 1] != key[i]) key_ends_[key[i]] = i + 1;
    }
  });
  if (inequalities_.second) score_entries(entries.columns[kSecond], tasks);
}

void RangeIndex::score_entries(const Vector& values, const Tasks& tasks) {
  const Batch column{values.size(), {values}};
  static constexpr OrderColumn kOrder[] = {{0}};
  const Selection order = sort_order(column, kOrder, tasks);
  second_values_ = widened(in_order(column, order, tasks).columns[0], {&*inequalities_.second, 1});
  const Array<uint32_t> scores(order.size());
  tasks.for_each_chunk(order.size(), [&](RowRange chunk) {
    for (size_t i = chunk.begin; i < chunk.end; ++i) {
      scores[order[i]] = inequalities_.second->build_is_less ? order.size() - 1 - i : i;
    }
  });
  scores_.emplace(scores);
}

void RangeCursor::start(const Batch& input, const Matches& firsts) {
  position_ = unfinished_ = 0;
  quota_ = 1;
  stretches_.resize(index_.rows_.size() == 0 ? 0 : firsts.size());
  if (is_done()) return;
  for (uint32_t i = 0; i < firsts.size(); ++i) {
    const uint32_t key = firsts.build_rows[i];
    stretches_[i] = {firsts.probe_row(i), index_.key_begins_[key], index_.key_ends_[key], 0};
  }
  try {
    narrow(evaluator_.evaluate(input));
  } catch (const SqlError& error) {
    // The batch is paired with all of its keys' rows, and the conditions raise this if it is due.
    if (!error.is_data_error()) throw;
  }
}

void RangeCursor::narrow(const std::vector<Vector>& values) {
  const auto& [leading, second] = index_.inequalities_;
  for (size_t i = 0; i < leading.size(); ++i) {
    apply(leading[i], index_.leading_values_, widened(values[i], leading), stretches_);
  }
  if (!second) return;
  const uint32_t entries = index_.rows_.size();
  const Array<Stretch> passing(stretches_.size());
  for (size_t i = 0; i < passing.size(); ++i) passing[i] = {stretches_[i].probe_row, 0, entries, 0};
  apply(*second, index_.second_values_, widened(values.back(), {&*second, 1}), passing);
  for (size_t i = 0; i < passing.size(); ++i) {
    stretches_[i].least_score = entries - (passing[i].end - passing[i].begin);
  }
}

uint32_t RangeCursor::take(Stretch& stretch, uint32_t most, uint32_t* build_rows) const {
  const auto* rows = index_.rows_.data<uint32_t>();
  if (stretch.least_score == 0) {
    const uint32_t count = std::min(most, stretch.end - stretch.begin);
    const bool backwards = nearest_ && index_.inequalities_.leading[0].build_is_less;
    const uint32_t first =
        backwards ? stretch.end -= count : std::exchange(stretch.begin, stretch.begin + count);
    std::copy_n(rows + first, count, build_rows);
    return count;
  }
  uint32_t count = 0;
  while (count < most) {
    stretch.begin = index_.scores_->find(stretch.begin, stretch.end, stretch.least_score);
    if (stretch.begin == stretch.end) break;
    build_rows[count++] = rows[stretch.begin++];
  }
  return count;
}

Matches RangeCursor::next(uint32_t capacity, const uint8_t* settled) {
  Matches pairs{Selection(capacity), Selection(capacity)};
  uint32_t size = 0;
  for (; position_ < stretches_.size() && size < capacity; ++position_) {
    Stretch& stretch = stretches_[position_];
    if (settled && settled[stretch.probe_row]) continue;
    const uint32_t most = std::min(capacity - size, settled ? quota_ : capacity);
    const uint32_t count = take(stretch, most, pairs.build_rows.data() + size);
    std::fill_n(pairs.probe_rows.data() + size, count, stretch.probe_row);
    size += count;
    if (stretch.begin == stretch.end) continue;
    if (!settled) break;
    stretches_[unfinished_++] = stretch;
  }
  if (position_ == stretches_.size()) {
    stretches_.resize(std::exchange(unfinished_, 0));
    position_ = 0;
    if (!nearest_) quota_ = std::min(4 * quota_, capacity);
  }
  pairs.probe_rows.resize(size);
  pairs.build_rows.resize(size);
  return pairs;
}

}  // namespace swathe
