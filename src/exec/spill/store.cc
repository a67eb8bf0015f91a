// Rows are written morsel by morsel, and morsels put in order at the end, so every partition keeps
// the input's order.
#include "exec/spill/store.h"

#include <numeric>
#include <utility>

#include "base/once.h"
#include "exec/collect.h"
#include "kernel/hash.h"
#include "vector/concatenate.h"
#include "vector/key.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// One batch for each partition, perhaps empty.
std::vector<Batch> split(const Batch& rows, const Router& router) {
  const Selection partitions(rows.size), order(rows.size);
  router.route(rows, partitions.data());
  std::vector<uint32_t> ends(router.count + 1);
  for (const uint32_t partition : partitions) ++ends[partition + 1];
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin());
  uint32_t row = 0;
  for (uint32_t* to = order.data(); const uint32_t partition : partitions) {
    to[ends[partition]++] = row++;
  }
  const Batch sorted = gather(rows, order);
  std::vector<Batch> pieces;
  for (uint32_t begin = 0; const uint32_t end : std::span(ends).first(router.count)) {
    pieces.push_back(end == begin ? Batch{} : slice(sorted, begin, end - begin));
    begin = end;
  }
  return pieces;
}

class StoringSink final : public Sink {
 public:
  /// Without a footprint, nothing stays in memory. Without a router, there is one partition.
  StoringSink(std::optional<Footprint> footprint, const Router* router, const RunContext& context)
      : footprint_(footprint.value_or(Footprint{})),
        router_(router),
        context_(context),
        allowance_(context),
        buffer_bytes_(std::clamp<uint64_t>(allowance_.bytes() / 16 / context.pool->thread_count(),
                                           128 << 10, 4 << 20)),
        overflows_(!footprint) {}

  std::unique_ptr<Lane> make_lane() override { return std::make_unique<StoringLane>(*this); }

  RowsOrPartitions finish() && {
    std::ranges::sort(morsels_, {}, &Morsel::id);
    RowsOrPartitions result;
    if (!overflows_) {
      for (Morsel& morsel : morsels_)
        std::ranges::move(morsel.held, std::back_inserter(result.rows));
      return result;
    }
    std::vector<Morsel*> unwritten;
    for (Morsel& morsel : morsels_) {
      if (!morsel.held.empty()) unwritten.push_back(&morsel);
    }
    context_.tasks().for_each(unwritten.size(), [&](size_t i) { write(*unwritten[i]); });
    result.partitions.resize(router_ ? router_->count : 1);
    for (Morsel& morsel : morsels_) {
      for (auto& [partition, batch] : std::exchange(morsel.written, {})) {
        result.partitions[partition].push_back(std::move(batch));
      }
    }
    return result;
  }

 private:
  struct Morsel {
    MorselId id;
    std::vector<std::pair<uint32_t, StoredBatch>> written;
    std::vector<Batch> held;  ///< These come after the written ones.
  };

  class StoringLane final : public Lane {
   public:
    explicit StoringLane(StoringSink& sink) : sink_(sink) {}

    void begin_morsel(MorselId id, uint32_t /*node*/) override { morsels_.push_back({id}); }

    void consume(Batch batch) override {
      const bool stays = !sink_.overflows_.load(std::memory_order_relaxed);
      if (stays) batch = own_strings(batch);
      const Batch& held = morsels_.back().held.emplace_back(std::move(batch));
      const uint64_t bytes = held_bytes(held);
      unwritten_bytes_ += bytes;
      if (stays && sink_.allowance_.take(sink_.footprint_.of(bytes, held.size))) return;
      if (stays) sink_.overflows_ = true;
      if (unwritten_bytes_ >= sink_.buffer_bytes_) write_all();
    }

    void end_morsel() override {
      if (morsels_.back().held.empty() && morsels_.back().written.empty()) morsels_.pop_back();
      if (sink_.overflows_.load(std::memory_order_relaxed)) write_all();
    }

    void finish() override {
      const std::lock_guard lock(sink_.mutex_);
      std::ranges::move(morsels_, std::back_inserter(sink_.morsels_));
    }

   private:
    void write_all() {
      for (Morsel& morsel : std::span(morsels_).subspan(first_unwritten_)) sink_.write(morsel);
      first_unwritten_ = morsels_.empty() ? 0 : morsels_.size() - 1;
      unwritten_bytes_ = 0;
    }

    StoringSink& sink_;
    std::vector<Morsel> morsels_;
    size_t first_unwritten_ = 0;
    uint64_t unwritten_bytes_ = 0;
  };

  /// A buffer's worth at a time.
  void write(Morsel& morsel) {
    std::vector<Batch> held = std::exchange(morsel.held, {}), buffer;
    uint64_t bytes = 0;
    for (size_t i = 0; i < held.size(); ++i) {
      bytes += held_bytes(buffer.emplace_back(std::move(held[i])));
      if (bytes < buffer_bytes_ && i + 1 < held.size()) continue;
      context_.cancellation->check();
      write_buffer(std::exchange(buffer, {}), morsel);
      bytes = 0;
    }
  }

  void write_buffer(std::vector<Batch> buffer, Morsel& morsel) {
    if (router_) {
      const Batch rows = buffer.size() == 1 ? buffer[0] : concatenate(std::span(buffer));
      buffer.clear();
      buffer = split(rows, *router_);
    } else {
      buffer = join_small_batches(std::move(buffer), context_);
    }
    std::vector<uint32_t> partitions;
    for (uint32_t i = 0; i < buffer.size(); ++i) {
      if (buffer[i].size != 0) partitions.push_back(router_ ? i : 0);
    }
    std::erase_if(buffer, [](const Batch& batch) { return batch.size == 0; });
    spiller_is_made_.run([&] { spiller_.emplace(context_); });
    for (size_t i = 0; StoredBatch & batch : spiller_->write(buffer)) {
      morsel.written.emplace_back(partitions[i++], std::move(batch));
    }
  }

  const Footprint footprint_;
  const Router* router_;
  const RunContext& context_;
  Allowance allowance_;
  const uint64_t buffer_bytes_;
  std::atomic<bool> overflows_;
  Once spiller_is_made_;
  std::optional<Spiller> spiller_;
  std::mutex mutex_;
  std::vector<Morsel> morsels_;
};

StoredRows as_stored_rows(RowsOrPartitions result) {
  if (!result.partitions.empty()) return std::move(result.partitions[0]);
  StoredRows rows;
  rows.reserve(result.rows.size());
  for (Batch& batch : result.rows) rows.emplace_back(std::move(batch));
  return rows;
}

}  // namespace

StoredRows store(const Pipeline& pipeline, const RunContext& context, Footprint footprint) {
  StoringSink sink(footprint, nullptr, context);
  run_pipeline(pipeline, sink, context);
  return as_stored_rows(std::move(sink).finish());
}

StoredRows store(BatchStream& stream, const RunContext& context) {
  StoringSink sink(Footprint{}, nullptr, context);
  const std::unique_ptr<Sink::Lane> lane = sink.make_lane();
  lane->begin_morsel({}, 0);
  // The rounds of a recursion may have a row each.
  std::vector<Batch> loose;
  uint64_t loose_rows = 0;
  for (bool more = true; more;) {
    std::optional<Batch> batch = stream.next();
    more = batch.has_value();
    if (more) loose_rows += batch->size;
    if (more)
      loose.push_back(loose_rows < context.settings.batch_size ? own_strings(*batch) : *batch);
    if (more && loose_rows < context.settings.batch_size) continue;
    for (Batch& joined : join_small_batches(std::exchange(loose, {}), context)) {
      lane->consume(std::move(joined));
    }
    loose_rows = 0;
  }
  lane->end_morsel();
  lane->finish();
  return as_stored_rows(std::move(sink).finish());
}

Router hash_router(std::vector<size_t> key_positions, uint32_t level, uint32_t count) {
  const auto route = [positions = std::move(key_positions), seed = hash_word(level + 1), count](
                         const Batch& batch, uint32_t* partitions) {
    std::vector<Vector> keys;
    for (const size_t position : positions) keys.push_back(batch.columns[position]);
    for (const uint64_t hash : hash_rows(keys, batch.size)) {
      *partitions++ = (hash_word(hash + seed) >> 32) * count >> 32;
    }
  };
  return {count, route};
}

Partitions partition(const Pipeline& pipeline, const Router& router, const RunContext& context) {
  StoringSink sink(std::nullopt, &router, context);
  run_pipeline(pipeline, sink, context);
  return std::move(sink).finish().partitions;
}

RowsOrPartitions collect_or_partition(const Pipeline& pipeline, Footprint footprint,
                                      const Router& router, const RunContext& context) {
  StoringSink sink(footprint, &router, context);
  run_pipeline(pipeline, sink, context);
  return std::move(sink).finish();
}

}  // namespace swathe
