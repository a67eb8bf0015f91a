// A lane gathers candidates, and now and then sorts them and keeps the best. The last of those is a
// threshold: no row after it can be in the result. Lanes share the best threshold so far, which
// soon rules out nearly every row by its first key.
//
// Rows carry their morsel as a last key, so ties keep the input's order on any number of threads.
#include "exec/sort/top.h"

#include <mutex>

#include "base/simd.h"
#include "exec/sort/order.h"
#include "kernel/order.h"
#include "vector/concatenate.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// For each slot of a flat vector, -1, 0 or 1 as it is below, at or above the first row of `bound`.
Array<int8_t> compare_slots(const Vector& values, Vector bound) {
  if (is_integer(values.physical())) {
    bound = bound.repeat(0, 1);
    const Int128 at = bound.range().min;
    if (!values.range().contains(at))
      return {values.size(), int8_t(at < values.range().min ? 1 : -1)};
    bound = with_width(bound, values.physical());
  }
  bound = flatten(bound);
  const Array<int8_t> signs(values.size());
  dispatch_scalar(values.physical(), [&]<class T>() {
    const auto loop = [slots = values.data<T>(), at = *bound.data<T>(), to = signs.data(),
                       size = signs.size()] {
      for (size_t i = 0; i < size; ++i) {
        if constexpr (std::is_same_v<T, String>) {
          to[i] = static_cast<int8_t>(compare(slots[i], at));
        } else {
          to[i] = is_less(at, slots[i]) - is_less(slots[i], at);
        }
      }
    };
    if constexpr (sizeof(T) <= 8) return vectorized(loop);
    loop();
  });
  return signs;
}

/// The same for a dictionary vector as well.
Array<int8_t> compare_values(const Vector& values, const Vector& bound) {
  if (!values.is_dictionary() || values.dictionary()->size() >= values.size()) {
    return compare_slots(flatten(values), bound);
  }
  const Array<int8_t> entries = compare_slots(*values.dictionary(), bound), signs(values.size());
  dispatch_integer(values.slot_physical(), [&]<class Code>() {
    std::ranges::transform(std::span(values.data<Code>(), values.size()), signs.data(),
                           [of = entries.data()](Code code) { return of[code]; });
  });
  return signs;
}

/// The same for any vector, by the place in a sort on `order`.
Array<int8_t> compare_rows(const Vector& column, const Vector& bound, const OrderColumn& order) {
  const Vector values = column.is_constant() ? flatten(column) : column;
  const int8_t null_sign = order.nulls_first ? -1 : 1;
  const bool null_bound = bound.is_null(0);
  const Array<int8_t> signs =
      null_bound ? Array<int8_t>(values.size(), -null_sign) : compare_values(values, bound);
  vectorized([to = signs.data(), size = signs.size(), valid = values.validity(),
              negate = order.descending && !null_bound,
              if_null = int8_t(null_bound ? 0 : null_sign)] {
    if (negate) {
      for (size_t i = 0; i < size; ++i) to[i] = -to[i];
    }
    if (valid) {
      for (size_t i = 0; i < size; ++i) to[i] = valid[i] ? to[i] : if_null;
    }
  });
  return signs;
}

Selection rows_with_sign(const Array<int8_t>& signs, int8_t sign) {
  const Array<uint8_t> mask(signs.size());
  vectorized([=, from = signs.data(), to = mask.data(), size = signs.size()] {
    for (size_t i = 0; i < size; ++i) to[i] = from[i] == sign;
  });
  return count_set(mask) == 0 ? Selection() : select_set(mask);
}

/// The rows that sort before the one row of `threshold`, and those that tie with it up to a nested
/// key.
Selection rows_before(const Batch& batch, const Batch& threshold,
                      std::span<const OrderColumn> order) {
  const auto is_nested = [&](const OrderColumn& key) {
    return batch.columns[key.position].physical() >= Physical::kList;
  };
  if (is_nested(order[0])) return all_rows(batch.size);
  const size_t first = order[0].position;
  const Array<int8_t> signs =
      compare_rows(batch.columns[first], threshold.columns[first], order[0]);
  for (const OrderColumn& key : order.subspan(1)) {
    const Selection tied = rows_with_sign(signs, 0);
    if (tied.empty()) break;
    const Array<int8_t> decided = is_nested(key)
                                      ? Array<int8_t>(tied.size(), -1)
                                      : compare_rows(gather(batch.columns[key.position], tied),
                                                     threshold.columns[key.position], key);
    for (size_t i = 0; i < tied.size(); ++i) signs[tied[i]] = decided[i];
  }
  return rows_with_sign(signs, -1);
}

class TopSink final : public Sink {
 public:
  TopSink(std::vector<OrderColumn> order, uint32_t count, const Cancellation& cancellation)
      : order_(std::move(order)), count_(count), cancellation_(cancellation) {}

  std::unique_ptr<Lane> make_lane() override { return std::make_unique<TopLane>(*this); }

  Batch finish(WorkerPool& pool) const {
    return finalists_.empty() ? Batch() : best_of(concatenate(finalists_), &pool);
  }

 private:
  class TopLane final : public Lane {
   public:
    explicit TopLane(TopSink& sink) : sink_(sink) {}

    void begin_morsel(MorselId morsel, uint32_t /*node*/) override {
      const Int128 place = Int128{morsel.branch} << 64 | morsel.index;
      morsel_ = Vector::constant(Value::integer(Type::decimal(Type::kMaxPrecision, 0), place), 1);
    }

    void consume(Batch batch) override {
      batch.columns.push_back(morsel_.slice(0, batch.size));
      if (const std::shared_ptr<const Batch> threshold = sink_.threshold()) {
        const Selection rows = rows_before(batch, *threshold, sink_.order_);
        if (rows.empty()) return;
        if (rows.size() < batch.size) batch = gather(batch, rows);
      }
      held_ += batch.size;
      // Where most of a batch is surplus, its keys alone tell which rows are worth copying.
      if (batch.size >= most_held()) batch = sink_.best_of(batch, nullptr);
      candidates_.push_back(own_strings(batch));
      // A batch of a row or two costs far more memory than its rows do.
      const bool fragmented = candidates_.size() > kMostBatches + sink_.count_ / 16;
      if (held_ >= most_held() || fragmented) keep_best();
    }

    void finish() override {
      if (candidates_.empty()) return;
      keep_best();
      const std::lock_guard lock(sink_.mutex_);
      sink_.finalists_.push_back(std::move(candidates_[0]));
    }

   private:
    static constexpr uint32_t kSlackRows = 256;
    static constexpr uint32_t kMostBatches = 32;

    uint64_t most_held() const { return 2 * uint64_t{sink_.count_} + kSlackRows; }

    void keep_best() {
      const Batch best = own_strings(sink_.best_of(concatenate(candidates_), nullptr));
      if (best.size == sink_.count_) sink_.offer_threshold(slice(best, best.size - 1, 1));
      held_ = best.size;
      candidates_ = {best};
    }

    TopSink& sink_;
    Vector morsel_;
    std::vector<Batch> candidates_;
    uint64_t held_ = 0;
  };

  Batch best_of(const Batch& all, WorkerPool* pool) const {
    const Selection rows = sort_order(all, order_, {pool, cancellation_});
    return gather(all, Rows(rows).first(std::min(count_, all.size)));
  }

  std::shared_ptr<const Batch> threshold() {
    const std::lock_guard lock(mutex_);
    return threshold_;
  }

  void offer_threshold(Batch row) {
    const std::lock_guard lock(mutex_);
    if (threshold_ && rows_before(*threshold_, row, order_).size() == 1) return;
    threshold_ = std::make_shared<const Batch>(std::move(row));
  }

  const std::vector<OrderColumn> order_;
  const uint32_t count_;
  const Cancellation& cancellation_;
  std::mutex mutex_;
  std::shared_ptr<const Batch> threshold_;
  std::vector<Batch> finalists_;
};

}  // namespace

Batch run_top(const Pipeline& input, std::span<const OrderColumn> order, uint32_t count,
              const RunContext& context) {
  std::vector<OrderColumn> then_morsel(order.begin(), order.end());
  then_morsel.push_back({input.columns.size()});
  TopSink sink(std::move(then_morsel), count, *context.cancellation);
  run_pipeline(input, sink, context);
  Batch best = sink.finish(*context.pool);
  best.columns.resize(input.columns.size());
  return best;
}

}  // namespace swathe
