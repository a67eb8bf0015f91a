#include "exec/join/range_index.h"

#include <numeric>
#include <utility>

#include "exec/collect.h"
#include "exec/join/max_tree.h"
#include "exec/sort/order.h"
#include "kernel/order.h"
#include "vector/mask.h"
#include "vector/prefetch.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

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

/// Flat values without NULLs, in that order and in the layout that `reshape` gives a part of them.
Vector in_order(const Vector& values, const Selection& order, const Tasks& tasks,
                const std::function<Vector(const Vector&)>& reshape) {
  Vector all = reshape(values.slice(0, 1)).allocate_like(order.size());
  const size_t width = width_of(all.physical());
  tasks.for_each_chunk(order.size(), [&](RowRange chunk) {
    const Vector part = reshape(gather(values, {order.data() + chunk.begin, chunk.size()}));
    std::copy_n(part.data<char>(), part.size() * width,
                all.mutable_data<char>() + chunk.begin * width);
  });
  return all;
}

Vector as_row_numbers(const Vector& integers) { return with_width(integers, Physical::kInt32); }

/// Cuts each stretch of `sorted` down to the values that satisfy the inequality. The searches take
/// their steps in turn, so that their cache misses overlap.
template <class T>
void bisect(const T* sorted, const T* probes, const Inequality& inequality,
            std::span<Stretch> stretches) {
  const size_t size = stretches.size();
  const Array<uint32_t> firsts(size), counts(size);
  const Array<T> bounds(size);
  uint32_t longest = 0, last = 0;
  for (size_t i = 0; i < size; ++i) {
    firsts[i] = stretches[i].begin;
    counts[i] = stretches[i].end - stretches[i].begin;
    bounds[i] = probes[stretches[i].probe_row];
    longest = std::max(longest, counts[i]);
    last = std::max(last, stretches[i].end);
  }
  constexpr size_t kCacheLine = 64;
  // Without branches, which would go the wrong way half of the time. A search that has ended looks
  // at some value, and stays where it is.
  const auto halve = [=, &longest, firsts = firsts.data(), counts = counts.data(),
                      bounds = bounds.data()](auto lies_before) {
    const auto middle = [=](size_t i) {
      return sorted + std::min(firsts[i] + counts[i] / 2, last - 1);
    };
    for_each_access(size, last / longest * kCacheLine, middle, [=](size_t i) {
      const uint32_t first = firsts[i], count = counts[i], half = count / 2;
      const bool moves = lies_before(*middle(i), bounds[i]);
      firsts[i] = __builtin_unpredictable(moves) ? first + count - half : first;
      counts[i] = half;
    });
  };
  for (; longest != 0; longest /= 2) {
    if (inequality.build_is_less != inequality.strict) {
      halve([](const T& value, const T& bound) { return !is_less(bound, value); });
    } else {
      halve([](const T& value, const T& bound) { return is_less(value, bound); });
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

/// An entry is a build row that can match, with the columns of EntryColumn.
Batch collect_entries(const JoinTable& table, const ProgramPtr& values, const Tasks& tasks) {
  std::vector<Batch> parts(chunk_count(table.size()));
  tasks.for_each_chunk(table.size(), [&](RowRange chunk) {
    const Matches keyed = table.find_own_keys(chunk);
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

class RangeIndex final : public Narrowing {
 public:
  RangeIndex(RangeSearch search, const Batch& entries, uint32_t table_size, const Tasks& tasks)
      : search_(std::move(search)),
        key_begins_(zeroed<uint32_t>(table_size, tasks)),
        key_ends_(zeroed<uint32_t>(table_size, tasks)) {
    if (entries.size == 0) return;
    static constexpr OrderColumn kOrder[] = {{kKey}, {kLeading}};
    const Selection order = sort_order(entries, kOrder, tasks);
    rows_ = in_order(entries.columns[kRow], order, tasks, as_row_numbers);
    leading_values_ = in_order(entries.columns[kLeading], order, tasks, [&](const Vector& part) {
      return widened(part, search_.inequalities.leading);
    });
    find_keys(in_order(entries.columns[kKey], order, tasks, as_row_numbers), tasks);
    if (search_.inequalities.second) {
      score_entries(in_order(entries.columns[kSecond], order, tasks, flatten), tasks);
    }
  }

  std::unique_ptr<CandidateCursor> make_cursor() const override;
  std::string_view name() const override { return "sorted ranges"; }

 private:
  class Cursor;

  void find_keys(const Vector& keys, const Tasks& tasks) {
    tasks.for_each_chunk(keys.size(), [&, key = keys.data<uint32_t>()](RowRange chunk) {
      for (size_t i = chunk.begin; i < chunk.end; ++i) {
        if (i == 0 || key[i - 1] != key[i]) key_begins_[key[i]] = i;
        if (i + 1 == keys.size() || key[i + 1] != key[i]) key_ends_[key[i]] = i + 1;
      }
    });
  }

  void score_entries(const Vector& values, const Tasks& tasks) {
    const Inequality& second = *search_.inequalities.second;
    static constexpr OrderColumn kOrder[] = {{0}};
    const Selection order = sort_order({values.size(), {values}}, kOrder, tasks);
    second_values_ = in_order(values, order, tasks,
                              [&](const Vector& part) { return widened(part, {&second, 1}); });
    const Array<uint32_t> scores(order.size());
    tasks.for_each_chunk(order.size(), [&](RowRange chunk) {
      for (size_t i = chunk.begin; i < chunk.end; ++i) {
        scores[order[i]] = second.build_is_less ? order.size() - 1 - i : i;
      }
    });
    scores_.emplace(scores, tasks);
  }

  const RangeSearch search_;

  // Entries are sorted by key, then by the leading value.
  Vector rows_;
  Vector leading_values_;
  Array<uint32_t> key_begins_;  ///< By the build row that the table's index gives for the key.
  Array<uint32_t> key_ends_;

  Vector second_values_;  ///< In their own order.
  /// An entry's score is the number of those that the second inequality would reject before it.
  std::optional<MaxTree> scores_;
};

/// A stretch is of entries, and its detail is the least score that passes.
class RangeIndex::Cursor final : public StretchCursor {
 public:
  explicit Cursor(const RangeIndex& index)
      : index_(index), search_(index.search_), evaluator_(search_.probe_values) {}

  void start(const Batch& input, Matches firsts) override {
    const std::span<Stretch> stretches = reset(index_.rows_.size() == 0 ? 0 : firsts.size(),
                                               {.first = 1, .growth = search_.nearest ? 1U : 4U});
    if (stretches.empty()) return;
    for (uint32_t i = 0; i < firsts.size(); ++i) {
      const uint32_t key = firsts.build_rows[i];
      stretches[i] = {firsts.probe_row(i), index_.key_begins_[key], index_.key_ends_[key], 0};
    }
    try {
      narrow(evaluator_.evaluate(input), stretches);
    } catch (const SqlError& error) {
      // The batch is paired with all of its keys' rows, and the conditions raise this if it is due.
      if (!error.is_data_error()) throw;
    }
  }

  Matches next(uint32_t capacity, Settled settled) override {
    const Matches found =
        deal(capacity, settled.matched, [&](Stretch& stretch, uint32_t most, PairWriter& pairs) {
          const uint32_t count = take(stretch, most, pairs.build_rows);
          pairs.build_rows += count;
          pairs.probe_rows = std::fill_n(pairs.probe_rows, count, stretch.probe_row);
          return count;
        });
    translate(found.build_rows, {index_.rows_.data<uint32_t>(), index_.rows_.size()});
    return found;
  }

 private:
  void narrow(const std::vector<Vector>& values, std::span<Stretch> stretches) const {
    const auto& [leading, second] = search_.inequalities;
    for (size_t i = 0; i < leading.size(); ++i) {
      apply(leading[i], index_.leading_values_, widened(values[i], leading), stretches);
    }
    if (!second) return;
    const uint32_t entries = index_.rows_.size();
    const Array<Stretch> passing(stretches.size());
    for (size_t i = 0; i < passing.size(); ++i)
      passing[i] = {stretches[i].probe_row, 0, entries, 0};
    apply(*second, index_.second_values_, widened(values.back(), {&*second, 1}), passing);
    for (size_t i = 0; i < passing.size(); ++i) {
      stretches[i].detail = entries - (passing[i].end - passing[i].begin);
    }
  }

  uint32_t take(Stretch& stretch, uint32_t most, uint32_t* entries) const {
    const uint32_t least_score = stretch.detail;
    if (least_score == 0) {
      const uint32_t count = std::min(most, stretch.end - stretch.begin);
      const bool backwards = search_.nearest && search_.inequalities.leading[0].build_is_less;
      const uint32_t first =
          backwards ? stretch.end -= count : std::exchange(stretch.begin, stretch.begin + count);
      std::iota(entries, entries + count, first);
      return count;
    }
    uint32_t count = 0;
    while (count < most) {
      stretch.begin = index_.scores_->find(stretch.begin, stretch.end, least_score);
      if (stretch.begin == stretch.end) break;
      entries[count++] = stretch.begin++;
    }
    return count;
  }

  const RangeIndex& index_;
  const RangeSearch& search_;
  Evaluator evaluator_;
};

std::unique_ptr<CandidateCursor> RangeIndex::make_cursor() const {
  return std::make_unique<Cursor>(*this);
}

}  // namespace

RangeSearch::RangeSearch(Inequalities inequalities, bool nearest,
                         std::span<const Column> probe_columns,
                         std::span<const Column> build_columns, const RunContext& context)
    : inequalities(std::move(inequalities)), nearest(nearest) {
  const auto& [leading, second] = this->inequalities;
  std::vector<ExprPtr> build{leading[0].build}, probe;
  for (const Inequality& each : leading) probe.push_back(each.probe);
  if (second) {
    build.push_back(second->build);
    probe.push_back(second->probe);
  }
  probe_values = compile(probe, probe_columns, context);
  build_values = compile(build, build_columns, context);
}

std::shared_ptr<const Narrowing> make_range_index(const JoinTable& table, const RangeSearch& search,
                                                  const RunContext& context) {
  Batch entries;
  try {
    entries = collect_entries(table, search.build_values, context.tasks());
  } catch (const SqlError& error) {
    if (!error.is_data_error()) throw;
    return nullptr;
  }
  return std::make_shared<RangeIndex>(search, entries, table.size(), context.tasks());
}

}  // namespace swathe
