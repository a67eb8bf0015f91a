#include "exec/stream.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "base/waiting.h"
#include "exec/branch_lane.h"
#include "exec/parts.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Runs a branch of one morsel on the caller's thread.
class InlineStream final : public BatchStream {
 public:
  explicit InlineStream(const BranchRun& run) : lane_(run) { lane_.open(0); }

  std::optional<Batch> next() override {
    const BranchLane::Turn turn(lane_);
    for (Batch batch; lane_.advance(batch);) {
      if (batch.size != 0) return batch;
    }
    return std::nullopt;
  }

 private:
  BranchLane lane_;
};

/// Runs a branch on the workers. They take its morsels in order, each into a buffer of its own, and
/// pause when that is full or they are too far ahead.
class ParallelStream final : public BatchStream {
 public:
  ParallelStream(const BranchRun& run, size_t morsels, const RunContext& context)
      : run_(run),
        context_(context),
        morsel_count_(morsels),
        lanes_(std::min<size_t>(morsels, context.pool->thread_count())),
        job_(context.pool->start(lanes_.size(), [this](uint32_t lane, uint32_t /*node*/) {
          return take_turn(lanes_[lane]);
        })) {}

  ~ParallelStream() override {
    stopping_ = true;
    job_.reset();
  }

  std::optional<Batch> next() override {
    while (ready_.empty()) {
      if (!take_from_first_buffer()) return std::nullopt;
      job_->resume();
    }
    context_.cancellation->check();
    Batch batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

  bool is_ready() const override { return !ready_.empty(); }

 private:
  static constexpr size_t kBufferBytes = 4 << 20;
  static constexpr size_t kBytesPerVector = 256;
  static constexpr size_t kMorselsPerLane = 8;

  struct Buffer {
    std::deque<Batch> batches;
    size_t bytes = 0;
    bool complete = false;
    std::exception_ptr error;
  };

  struct Lane {
    std::unique_ptr<BranchLane> stages;
    Buffer* buffer = nullptr;  ///< Of the morsel in progress.
  };

  /// Waits for batches or for the morsel's end. False when no morsel is left.
  bool take_from_first_buffer() {
    // Throws in a forked child, where the workers are gone and the mutex may be locked for good.
    job_->resume();
    std::unique_lock lock(mutex_);
    if (buffers_.empty() && claimed_ == morsel_count_) return false;
    const auto has_news = [&] {
      return failure_ ||
             (!buffers_.empty() && (buffers_[0].complete || !buffers_[0].batches.empty()));
    };
    const OperatorScope waiting = OperatorScope::waiting(context_.profile);
    // Other queries' long steps may keep the workers from this one's, which would check.
    while (!news_.wait_for(lock, kCheckInterval, has_news)) context_.cancellation->check();
    if (failure_) std::rethrow_exception(failure_);
    Buffer& first = buffers_.front();
    ready_.swap(first.batches);
    buffered_bytes_ -= std::exchange(first.bytes, 0);
    if (!first.complete || (first.error && !ready_.empty())) return true;
    if (first.error) std::rethrow_exception(first.error);
    buffers_.pop_front();
    return true;
  }

  LaneState take_turn(Lane& lane) {
    std::optional<size_t> morsel;
    {
      const std::lock_guard lock(mutex_);
      if (lane.buffer) {
        if (lane.buffer->bytes >= kBufferBytes) return LaneState::kPaused;
      } else if (claimed_ == morsel_count_) {
        return LaneState::kDone;
      } else if (buffers_.size() >= kMorselsPerLane * lanes_.size() ||
                 buffered_bytes_ >= 2 * kBufferBytes * lanes_.size()) {
        return LaneState::kPaused;
      } else {
        if (!add_buffer(lane)) return LaneState::kDone;
        morsel = claimed_++;
      }
    }
    try {
      if (!lane.stages) lane.stages = std::make_unique<BranchLane>(run_);
      if (morsel) lane.stages->open(*morsel);
      fill_buffer(lane);
      return LaneState::kReady;
    } catch (...) {
      complete(lane, std::current_exception());
      return LaneState::kDone;
    }
  }

  /// Under the mutex. If it threw, the job would stop and leave the caller waiting.
  bool add_buffer(Lane& lane) {
    try {
      lane.buffer = &buffers_.emplace_back();
    } catch (const std::bad_alloc&) {
      failure_ = std::current_exception();
      news_.notify_one();
    }
    return lane.buffer != nullptr;
  }

  void fill_buffer(Lane& lane) {
    const BranchLane::Turn turn(*lane.stages);
    for (int i = 0; i < kAdvancesPerTurn && !stopping_; ++i) {
      Batch batch;
      if (!lane.stages->advance(batch)) return complete(lane, nullptr);
      if (batch.size == 0) continue;
      const size_t bytes = estimate_bytes(batch) + kBytesPerVector * (batch.columns.size() + 1);
      const std::lock_guard lock(mutex_);
      Buffer& buffer = *lane.buffer;
      buffer.batches.push_back(std::move(batch));
      buffer.bytes += bytes;
      buffered_bytes_ += bytes;
      if (&buffer == &buffers_.front()) news_.notify_one();
      if (buffer.bytes >= kBufferBytes) return;
    }
  }

  void complete(Lane& lane, std::exception_ptr error) {
    const std::lock_guard lock(mutex_);
    Buffer& buffer = *std::exchange(lane.buffer, nullptr);
    buffer.complete = true;
    buffer.error = std::move(error);
    if (&buffer == &buffers_.front()) news_.notify_one();
  }

  const BranchRun& run_;
  const RunContext& context_;
  const size_t morsel_count_;
  std::deque<Batch> ready_;  ///< The caller's alone.
  std::vector<Lane> lanes_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  std::condition_variable news_;
  std::deque<Buffer> buffers_;  ///< One for each morsel that is claimed and not yet delivered.
  size_t buffered_bytes_ = 0;
  size_t claimed_ = 0;
  std::exception_ptr failure_;  ///< One that has no buffer to wait in.

  std::unique_ptr<Job> job_;  ///< Last, since it starts at once.
};

class PipelineStream final : public BatchStream {
 public:
  PipelineStream(Pipeline pipeline, RunContext context)
      : pipeline_(std::move(pipeline)), context_(std::move(context)) {}

  std::optional<Batch> next() override {
    while (true) {
      if (current_) {
        if (std::optional<Batch> batch = current_->next()) return batch;
        current_.reset();
        run_.reset();
      }
      const Branch* branch = cursor_.next();
      if (!branch) return std::nullopt;
      const size_t morsels = branch->producer->morsel_count();
      if (morsels != 0) run_.emplace(*branch, morsels, context_);
      if (morsels == 1) current_ = std::make_unique<InlineStream>(*run_);
      if (morsels > 1) current_ = std::make_unique<ParallelStream>(*run_, morsels, context_);
    }
  }

  bool is_ready() const override { return current_ && current_->is_ready(); }

 private:
  const Pipeline pipeline_;
  const RunContext context_;
  BranchCursor cursor_{pipeline_};
  std::optional<BranchRun> run_;
  std::unique_ptr<BatchStream> current_;
};

class LimitStream final : public BatchStream {
 public:
  LimitStream(std::unique_ptr<BatchStream> input, uint64_t offset, uint64_t count)
      : input_(std::move(input)), offset_(offset), count_(count) {}

  std::optional<Batch> next() override {
    while (count_ != 0) {
      const std::optional<Batch> batch = input_->next();
      if (!batch) break;
      const auto skipped = static_cast<uint32_t>(std::min<uint64_t>(offset_, batch->size));
      const auto taken = static_cast<uint32_t>(std::min<uint64_t>(count_, batch->size - skipped));
      offset_ -= skipped;
      count_ -= taken;
      if (count_ == 0) input_.reset();
      if (taken != 0) return slice(*batch, skipped, taken);
    }
    return std::nullopt;
  }

  bool is_ready() const override { return offset_ == 0 && input_ && input_->is_ready(); }

 private:
  std::unique_ptr<BatchStream> input_;
  uint64_t offset_;
  uint64_t count_;
};

class LazyProducer final : public Producer {
 public:
  explicit LazyProducer(std::unique_ptr<BatchStream> stream) : stream_(std::move(stream)) {}

  size_t morsel_count() const override { return 1; }
  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<LazyLane>(*stream_); }

 private:
  struct LazyLane final : Lane {
    explicit LazyLane(BatchStream& stream) : stream(stream) {}

    void open(size_t /*morsel*/) override {}
    bool next(Batch& out) override {
      out = stream.next().value_or(Batch{});
      return out.size != 0;
    }

    BatchStream& stream;
  };

  std::unique_ptr<BatchStream> stream_;
};

}  // namespace

std::shared_ptr<const Producer> produce_lazily(std::unique_ptr<BatchStream> stream) {
  return std::make_shared<LazyProducer>(std::move(stream));
}

std::unique_ptr<BatchStream> stream_pipeline(Pipeline pipeline, const RunContext& context) {
  return std::make_unique<PipelineStream>(std::move(pipeline), context);
}

std::unique_ptr<BatchStream> limit_stream(std::unique_ptr<BatchStream> input, uint64_t offset,
                                          std::optional<uint64_t> count) {
  return std::make_unique<LimitStream>(std::move(input), offset, count.value_or(UINT64_MAX));
}

}  // namespace swathe
