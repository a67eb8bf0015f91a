// The input is held and sorted once, by partition and order. Its places are then cut into morsels
// without regard to partitions, and the calls are computed as the next pipeline asks for batches.
#include "exec/window/window.h"

#include "exec/collect.h"
#include "exec/window/calls.h"
#include "exec/window/whole_partitions.h"

namespace swathe {
namespace {

using window::PreparedCall;
using window::SortedRows;
using window::Stretch;

PreparedCall prepare(const WindowCall& call, SortedRows& rows, const Tasks& tasks) {
  switch (call.function) {
    case WindowFunction::kAggregate: return window::prepare_aggregate(call, rows, tasks);
    case WindowFunction::kLag:
    case WindowFunction::kLead: return window::prepare_neighbour(call, rows, tasks);
    case WindowFunction::kFirstValue:
    case WindowFunction::kLastValue:
    case WindowFunction::kNthValue: return window::prepare_frame_value(call, rows, tasks);
    default: return window::prepare_ranking(call, rows, tasks);
  }
}

class WindowProducer final : public Producer {
 public:
  WindowProducer(std::vector<Batch> batches, const Pipeline& input, const Window& window,
                 std::span<const Column> output, const RunContext& context)
      : rows_(std::move(batches), input, window, context.tasks()),
        batch_size_(context.settings.batch_size) {
    for (const Column& column : output) {
      const auto call = std::ranges::find(window.calls, column.id,
                                          [](const WindowCall& each) { return each.column.id; });
      const auto pass_on = [this, id = column.id](Stretch stretch) {
        return rows_.read(id, stretch);
      };
      columns_.push_back(call == window.calls.end() ? pass_on
                                                    : prepare(*call, rows_, context.tasks()));
    }
  }

  size_t morsel_count() const override { return chunk_count(rows_.size()); }
  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<WindowLane>(*this); }

 private:
  class WindowLane final : public Lane {
   public:
    explicit WindowLane(const WindowProducer& producer)
        : producer_(producer), columns_(producer.columns_) {}

    void open(size_t morsel) override {
      next_ = morsel * kMorselRows;
      left_ = std::min(kMorselRows, producer_.rows_.size() - next_);
    }

    bool next(Batch& out) override {
      if (left_ == 0) return false;
      const Stretch stretch{next_, std::min(left_, producer_.batch_size_)};
      out = {stretch.size};
      for (const PreparedCall& column : columns_) out.columns.push_back(column(stretch));
      next_ += stretch.size;
      left_ -= stretch.size;
      return true;
    }

   private:
    const WindowProducer& producer_;
    std::vector<PreparedCall> columns_;
    uint32_t next_ = 0;
    uint32_t left_ = 0;
  };

  SortedRows rows_;
  std::vector<PreparedCall> columns_;
  uint32_t batch_size_;
};

}  // namespace

Pipeline run_window(const Pipeline& input, const Window& window, std::vector<Column> output,
                    const RunContext& context) {
  Window needed = window;
  std::erase_if(needed.calls, [&](const WindowCall& call) {
    return std::ranges::find(output, call.column.id, &Column::id) == output.end();
  });
  if (needed.calls.empty()) return input;
  std::vector<Batch> batches = collect(input, context);
  if (batches.empty()) return {{}, std::move(output)};
  if (window::has_only_whole_partitions(needed)) {
    if (context.profile) context.profile->note("grouped, without sorting");
    return window::join_partition_totals(pipeline_over(std::move(batches), input.columns), needed,
                                         std::move(output), context);
  }
  const auto producer =
      std::make_shared<WindowProducer>(std::move(batches), input, needed, output, context);
  return {{{producer}}, std::move(output)};
}

}  // namespace swathe
