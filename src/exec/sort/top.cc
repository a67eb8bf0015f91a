// A lane gathers candidates, and now and then sorts them and keeps the best. The last of those is a
// threshold: no row after it can be in the result. Lanes share the best threshold so far, which
// soon rules out nearly every row by its first key. If even the best are too much for a lane to
// hold, they become a run on disk.
//
// Rows carry their morsel as a last key, so ties keep the input's order on any number of threads.
#include "exec/sort/top.h"

#include <utility>

#include "exec/sort/cutoff.h"
#include "exec/sort/threshold.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Of the column that holds a row's morsel.
Type place_type() { return Type::decimal(Type::kMaxPrecision, 0); }

Batch last_keys(const SortJob& job, const Batch& rows) {
  return own_strings(gather(job.keys_of(rows), std::array{rows.size - 1}));
}

class TopSink final : public Sink {
 public:
  TopSink(SortJob job, const RunContext& context)
      : job_(std::move(job)),
        context_(context),
        sizes_(Allowance(context).bytes(), context),
        runs_(job_, sizes_, context),
        key_order_(job_.order_of_keys()) {}

  std::unique_ptr<Lane> make_lane() override { return std::make_unique<TopLane>(*this); }

  Sorted finish() && {
    if (runs_.empty()) return {job_.sort(std::move(finalists_), context_.tasks())};
    for (const Batch& finalist : finalists_) write({finalist});
    finalists_.clear();
    return {{}, Merge::of(std::move(runs_).finish(), job_, sizes_, context_)};
  }

 private:
  class TopLane final : public Lane {
   public:
    /// Goes on from a lane that has finished, so that many branches leave no more than one does.
    explicit TopLane(TopSink& sink) : sink_(sink) {
      const std::lock_guard lock(sink.mutex_);
      if (sink.finalists_.empty()) return;
      hold(std::move(sink.finalists_.back()));
      sink.finalists_.pop_back();
    }

    void begin_morsel(MorselId morsel, uint32_t /*node*/) override {
      const Int128 number = Int128{morsel.branch} << 64 | morsel.index;
      const Cutoff* cutoff = sink_.job_.cutoff.get();
      const Int128 place = cutoff && cutoff->is_reversed() ? -number : number;
      morsel_ = Vector::constant(Value::integer(place_type(), place), 1);
    }

    void consume(Batch batch) override {
      batch.columns.push_back(morsel_.slice(0, batch.size));
      if (const std::shared_ptr<const Batch> threshold = sink_.threshold()) {
        batch = keep_before(batch, *threshold, sink_.job_.order, Ties::kDrop);
        if (batch.size == 0) return;
      }
      // Where most of a batch is surplus, its keys alone tell which rows are worth copying.
      const bool is_large = batch.size >= most_held();
      if (is_large) batch = sink_.best_of({batch});
      hold(own_strings(batch));
      // A batch of a row or two costs far more memory than its rows do.
      const bool fragmented = candidates_.size() > kMostBatches + sink_.job_.wanted / 16;
      if (is_large || fragmented || held_ >= most_held() || weight_ > sink_.sizes_.lane) {
        keep_best();
      }
    }

    /// A tight threshold spares the next morsel's scan, and a few rows are quickly sorted.
    void end_morsel() override {
      const uint64_t wanted = sink_.job_.wanted;
      if (wanted <= kSlackRows && held_ >= wanted && held_ > kept_) keep_best();
    }

    void finish() override {
      if (!candidates_.empty()) keep_best();
      const std::lock_guard lock(sink_.mutex_);
      std::ranges::move(candidates_, std::back_inserter(sink_.finalists_));
    }

   private:
    static constexpr uint32_t kSlackRows = 256;
    static constexpr uint32_t kMostBatches = 32;

    uint64_t most_held() const { return 2 * sink_.job_.wanted + kSlackRows; }

    void hold(Batch rows) {
      held_ += rows.size;
      weight_ += sink_.job_.weight_held(rows);
      candidates_.push_back(std::move(rows));
    }

    void keep_best() {
      const SortJob& job = sink_.job_;
      const Batch best = sink_.best_of(std::exchange(candidates_, {}));
      held_ = kept_ = weight_ = 0;
      if (best.size == job.wanted) {
        sink_.offer_threshold(last_keys(job, best));
      }
      if (job.weight_held(best) > sink_.sizes_.lane / 2) return sink_.write({best});
      hold(own_strings(best));
      kept_ = held_;
    }

    TopSink& sink_;
    Vector morsel_;
    std::vector<Batch> candidates_;
    uint64_t held_ = 0;
    uint64_t kept_ = 0;  ///< Those of the rows held that have been sorted.
    uint64_t weight_ = 0;
  };

  Batch best_of(std::vector<Batch> batches) const {
    const SortedBatch best = job_.sort_run(std::move(batches), {nullptr, *context_.cancellation});
    return best.read(0, best.size());
  }

  /// Rows that tie are from one morsel, and so are written in their order.
  void write(const SortedBatch& best) {
    runs_.write({run_count_++, 0}, best);
    if (const std::shared_ptr<const Batch> keys = runs_.threshold()) offer_threshold(*keys);
  }

  std::shared_ptr<const Batch> threshold() {
    const std::lock_guard lock(mutex_);
    return threshold_;
  }

  void offer_threshold(Batch keys) {
    const std::lock_guard lock(mutex_);
    if (threshold_ && keep_before(*threshold_, keys, key_order_, Ties::kDrop).size == 1) return;
    threshold_ = std::make_shared<const Batch>(std::move(keys));
    if (job_.cutoff) job_.cutoff->set(threshold_->columns[0]);
  }

  const SortJob job_;
  const RunContext& context_;
  const SortSizes sizes_;
  RunWriter runs_;
  std::atomic<uint64_t> run_count_ = 0;
  const std::vector<OrderColumn> key_order_;

  std::mutex mutex_;
  std::shared_ptr<const Batch> threshold_;
  std::vector<Batch> finalists_;
};

}  // namespace

Sorted sort_top(const Pipeline& input, SortJob job, const RunContext& context) {
  job.order.push_back({input.columns.size()});
  TopSink sink(std::move(job), context);
  run_pipeline(input, sink, context);
  return std::move(sink).finish();
}

void settle_cutoff(const Pipeline& input, const SortJob& job, const RunContext& context) {
  const Sorted sorted = sort_top(input, job, context);
  if (sorted.merge) return;
  const uint32_t count = std::min<uint64_t>(job.wanted, sorted.whole.size());
  std::vector<uint64_t> morsels;
  if (count > 0) {
    const Batch best = sorted.whole.read(0, count);
    for (uint32_t row = 0; row < count; ++row) {
      const Int128 place = best.columns.back().value(place_type(), row).as_integer();
      morsels.push_back(place < 0 ? -place : place);
    }
    job.cutoff->set(last_keys(job, best).columns[0]);
  }
  job.cutoff->settle(std::move(morsels));
}

}  // namespace swathe
