#include "exec/pipeline.h"

#include <mutex>
#include <utility>

#include "exec/branch_lane.h"
#include "schedule/morsel_queue.h"
#include "vector/concatenate.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Takes morsels from the queue through a branch into the sink.
class Driver {
 public:
  Driver(const Branch& branch, uint32_t index, Sink& sink, const RunContext& context)
      : index_(index), stages_(branch, context), sink_(sink.make_lane()) {}

  LaneState take_turn(MorselQueue& queue, uint32_t node) {
    if (!in_morsel_) {
      const std::optional<size_t> morsel = queue.claim(node);
      if (!morsel) {
        sink_->finish();
        return LaneState::kDone;
      }
      stages_.open(*morsel);
      sink_->begin_morsel({index_, *morsel}, node);
      in_morsel_ = true;
    }
    for (int i = 0; i < kAdvancesPerTurn && in_morsel_; ++i) {
      Batch batch;
      in_morsel_ = stages_.advance(batch);
      if (!in_morsel_) {
        sink_->end_morsel();
      } else if (batch.size != 0) {
        sink_->consume(std::move(batch));
      }
    }
    return LaneState::kReady;
  }

 private:
  uint32_t index_;
  BranchLane stages_;
  std::unique_ptr<Sink::Lane> sink_;
  bool in_morsel_ = false;
};

void run_branch(const Branch& branch, uint32_t index, Sink& sink, const RunContext& context) {
  const size_t morsels = branch.producer->morsel_count();
  if (morsels == 0) return;
  MorselQueue queue(morsels, context.pool->node_count(),
                    [&](size_t morsel) { return branch.producer->home_node(morsel); });
  std::vector<std::unique_ptr<Driver>> drivers(
      std::min<size_t>(morsels, context.pool->thread_count()));
  const auto step = [&](uint32_t lane, uint32_t node) {
    std::unique_ptr<Driver>& driver = drivers[lane];
    if (!driver) driver = std::make_unique<Driver>(branch, index, sink, context);
    const LaneState state = driver->take_turn(queue, node);
    if (state == LaneState::kDone) driver.reset();
    return state;
  };
  if (morsels > 1) return context.pool->start(drivers.size(), step)->wait();
  // Waking a worker would take longer than most single morsels do.
  while (step(0, 0) != LaneState::kDone) continue;
}

class MapStep final : public Step {
 public:
  explicit MapStep(std::function<Batch(Batch)> map) : map_(std::move(map)) {}

  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<MapLane>(*this); }

 private:
  struct MapLane final : Lane {
    explicit MapLane(const MapStep& step) : step(step) {}

    void push(Batch batch) override { input = std::move(batch); }
    bool next(Batch& out) override {
      if (input.size == 0) return false;
      out = step.map_(std::exchange(input, {}));
      return true;
    }

    const MapStep& step;
    Batch input;
  };

  std::function<Batch(Batch)> map_;
};

class Collector final : public Sink {
 public:
  std::unique_ptr<Lane> make_lane() override { return std::make_unique<CollectingLane>(*this); }

  std::vector<Batch> in_order() && {
    std::ranges::sort(morsels_, {}, &Morsel::id);
    std::vector<Batch> batches;
    for (Morsel& morsel : morsels_) std::ranges::move(morsel.batches, std::back_inserter(batches));
    return batches;
  }

 private:
  struct Morsel {
    MorselId id;
    std::vector<Batch> batches;
  };

  struct CollectingLane final : Lane {
    explicit CollectingLane(Collector& sink) : sink(sink) {}

    void begin_morsel(MorselId id, uint32_t /*node*/) override { morsels.push_back({id}); }
    void consume(Batch batch) override { morsels.back().batches.push_back(own_strings(batch)); }
    void end_morsel() override {
      if (morsels.back().batches.empty()) morsels.pop_back();
    }
    void finish() override {
      const std::lock_guard lock(sink.mutex_);
      std::ranges::move(morsels, std::back_inserter(sink.morsels_));
    }

    Collector& sink;
    std::vector<Morsel> morsels;
  };

  std::mutex mutex_;
  std::vector<Morsel> morsels_;
};

class BatchProducer final : public Producer {
 public:
  explicit BatchProducer(std::vector<Batch> batches) : batches_(std::move(batches)) {
    uint64_t rows = kMorselRows;
    for (size_t i = 0; i < batches_.size(); rows += batches_[i++].size) {
      if (rows < kMorselRows) continue;
      starts_.push_back(i);
      rows = 0;
    }
    starts_.push_back(batches_.size());
  }

  size_t morsel_count() const override { return starts_.size() - 1; }
  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<BatchLane>(*this); }

 private:
  struct BatchLane final : Lane {
    explicit BatchLane(const BatchProducer& producer) : producer(producer) {}

    void open(size_t morsel) override {
      position = producer.starts_[morsel];
      end = producer.starts_[morsel + 1];
    }
    bool next(Batch& out) override {
      if (position == end) return false;
      out = producer.batches_[position++];
      return true;
    }

    const BatchProducer& producer;
    size_t position = 0;
    size_t end = 0;
  };

  std::vector<Batch> batches_;
  std::vector<size_t> starts_;  ///< Each morsel's first batch.
};

}  // namespace

std::vector<ColumnId> Pipeline::layout() const {
  std::vector<ColumnId> ids;
  for (const Column& column : columns) ids.push_back(column.id);
  return ids;
}

size_t Pipeline::position_of(ColumnId id) const {
  const auto found = std::ranges::find(columns, id, &Column::id);
  SWATHE_CHECK(found != columns.end());
  return found - columns.begin();
}

void Pipeline::add_step(const std::shared_ptr<const Step>& step, std::vector<Column> output) {
  for (Branch& branch : branches) branch.steps.push_back(step);
  columns = std::move(output);
}

std::shared_ptr<const Step> make_map_step(std::function<Batch(Batch)> map) {
  return std::make_shared<MapStep>(std::move(map));
}

void run_pipeline(const Pipeline& pipeline, Sink& sink, const RunContext& context) {
  for (uint32_t i = 0; i < pipeline.branches.size(); ++i) {
    run_branch(pipeline.branches[i], i, sink, context);
  }
}

std::vector<Batch> collect(const Pipeline& pipeline, const RunContext& context) {
  Collector collector;
  run_pipeline(pipeline, collector, context);
  return std::move(collector).in_order();
}

// Going column by column keeps the peak near the size of the data.
Batch concatenate(std::vector<Batch> batches, const RunContext& context) {
  if (batches.empty()) return {};
  uint64_t rows = 0;
  for (const Batch& batch : batches) rows += batch.size;
  Batch all{checked_row_count(rows)};
  const size_t tasks = std::min(batches.size(), rows / kMorselRows + 1);
  while (all.columns.size() < batches[0].columns.size()) {
    std::vector<Vector> parts;
    parts.reserve(batches.size());
    for (Batch& batch : batches) parts.push_back(std::move(batch.columns[all.columns.size()]));
    Concatenation column(std::move(parts));
    context.pool->for_each(tasks, [&](size_t task) {
      context.cancellation->check();
      const size_t end = batches.size() * (task + 1) / tasks;
      for (size_t part = batches.size() * task / tasks; part < end; ++part) column.copy(part);
    });
    all.columns.push_back(std::move(column).finish());
  }
  return all;
}

void for_each_range(size_t size, const RunContext& context,
                    const std::function<void(size_t, size_t)>& task) {
  context.pool->for_each((size + kMorselRows - 1) / kMorselRows, [&](size_t i) {
    context.cancellation->check();
    task(i * kMorselRows, std::min(size, (i + 1) * kMorselRows));
  });
}

Pipeline pipeline_over(std::vector<Batch> batches, std::vector<Column> columns) {
  return {{{std::make_shared<BatchProducer>(std::move(batches))}}, std::move(columns)};
}

}  // namespace swathe
