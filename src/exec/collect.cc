#include "exec/collect.h"

#include <mutex>

#include "vector/concatenate.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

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
  BatchProducer(std::vector<Batch> batches, uint64_t morsel_rows) : batches_(std::move(batches)) {
    uint64_t rows = morsel_rows;
    for (size_t i = 0; i < batches_.size(); rows += batches_[i++].size) {
      if (rows < morsel_rows) continue;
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

std::vector<Batch> collect(const Pipeline& pipeline, const RunContext& context) {
  Collector collector;
  run_pipeline(pipeline, collector, context);
  return std::move(collector).in_order();
}

Batch concatenate(std::vector<Batch> batches, const Tasks& tasks) {
  if (batches.empty()) return {};
  uint64_t rows = 0;
  for (const Batch& batch : batches) rows += batch.size;
  Batch all{checked_row_count(rows)};
  const size_t task_count = std::min(batches.size(), chunk_count(rows));
  // Going column by column keeps the peak near the data's size.
  while (all.columns.size() < batches[0].columns.size()) {
    std::vector<Vector> parts;
    parts.reserve(batches.size());
    for (Batch& batch : batches) parts.push_back(std::move(batch.columns[all.columns.size()]));
    Concatenation whole(std::move(parts));
    tasks.for_each(task_count, [&](size_t task) {
      const size_t end = (task + 1) * batches.size() / task_count;
      for (size_t part = task * batches.size() / task_count; part < end; ++part) whole.copy(part);
    });
    all.columns.push_back(std::move(whole).finish());
  }
  return all;
}

std::vector<Batch> join_small_batches(std::vector<Batch> batches, const RunContext& context) {
  std::vector<Batch> joined;
  for (size_t first = 0, last = 0; first < batches.size(); first = last) {
    uint32_t rows = batches[last++].size;
    while (last < batches.size() && rows + batches[last].size <= context.settings.batch_size) {
      rows += batches[last++].size;
    }
    joined.push_back(last - first == 1
                         ? std::move(batches[first])
                         : concatenate(std::span(batches).subspan(first, last - first)));
  }
  return joined;
}

std::shared_ptr<const Producer> produce(std::vector<Batch> batches, uint64_t morsel_rows) {
  return std::make_shared<BatchProducer>(std::move(batches), morsel_rows);
}

Pipeline pipeline_over(std::vector<Batch> batches, std::vector<Column> columns) {
  return {{{produce(std::move(batches))}}, std::move(columns)};
}

}  // namespace swathe
