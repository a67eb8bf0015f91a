#include "exec/aggregate/partials.h"

#include <utility>

#include "exec/aggregate/pieces.h"
#include "vector/key.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// The share of the weight that the heaviest of `count` pieces has.
double heaviest_share(uint32_t count, const std::function<Batch(uint32_t)>& piece) {
  uint64_t heaviest = 1, all = 1;
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t weight = weight_of(piece(i));
    heaviest = std::max(heaviest, weight);
    all += weight;
  }
  return static_cast<double>(heaviest) / static_cast<double>(all);
}

}  // namespace

void Partials::add(Kind kind, HashedRows part, int64_t position) {
  auto& [rows, hashes] = part;
  if (kind != Kind::kPartitioned) return hold({kind, position, std::move(rows)});
  for (uint32_t begin = 0, size = 0; begin < rows.size; begin += size) {
    context_.cancellation->check();
    size = rows.size - begin > 3 * kChunkRows ? 2 * kChunkRows : rows.size - begin;
    auto chunk = std::make_unique<PartitionedChunk>(slice(rows, begin, size), layout_.key_count,
                                                    layout_.level,
                                                    hashes.empty() ? nullptr : &hashes[begin]);
    hold({kind, position, chunk->rows(), std::move(chunk)});
  }
}

void Partials::count_worker(uint64_t bytes_before, uint64_t bytes) {
  if (!allowance_) return;
  if (bytes <= bytes_before) return allowance_->give_back(bytes_before - bytes);
  if (allowance_->take(bytes - bytes_before)) return;
  {
    const std::lock_guard lock(mutex_);
    if (held_.empty()) return;
  }
  spills_ = true;
  write_held();
}

void Partials::hold(Held held) {
  if (allowance_ && !spills_) {
    held.footprint = footprint_of(held);
    if (!allowance_->take(held.footprint)) spills_ = true;
  }
  {
    const std::lock_guard lock(mutex_);
    held_.push_back(std::move(held));
  }
  if (spills_) write_held();
}

/// Its own memory, and its share of what the workers need while each merges a partition.
uint64_t Partials::footprint_of(const Held& held) const {
  // Sizes are rounded up, and a table's arrays have room to grow.
  const double slack = held.chunk ? 1.125 : 1.5;
  // Lists do not shrink when they are merged, so a large group makes a large partition.
  double share = 1.0 / kPartitionCount;
  if (layout_.collects() && held.chunk) {
    share = heaviest_share(kPartitionCount,
                           [&](uint32_t i) { return held.chunk->partitions(i, i + 1); });
  } else if (layout_.collects()) {
    const uint32_t size = held.rows.size, step = (size + kPartitionCount - 1) / kPartitionCount;
    share = heaviest_share((size + step - 1) / step, [&](uint32_t i) {
      return slice(held.rows, i * step, std::min(step, size - i * step));
    });
  }
  const double at_once = std::min(1.0, share * context_.pool->thread_count());
  const Footprint footprint{slack + 2 * at_once,
                            static_cast<uint32_t>(at_once * WordTable::kBytesPerWord)};
  const uint64_t hash_bytes =
      held.chunk && held.chunk->has_hashes() ? held.rows.size * sizeof(uint64_t) : 0;
  return footprint.of(held_bytes(held.rows) + hash_bytes, held.rows.size);
}

/// Every worker that comes by helps.
void Partials::write_held() {
  while (true) {
    context_.cancellation->check();
    std::unique_lock lock(mutex_);
    if (!written_) written_.reset(new Written{Spiller(context_)});
    if (held_.empty()) return;
    const Held held = std::move(held_.back());
    held_.pop_back();
    lock.unlock();
    if (held.kind != Kind::kSorted) written_->all_sorted = false;
    if (held.kind == Kind::kSorted) {
      write_sorted(held.rows, held.position);
    } else if (held.chunk) {
      write(*held.chunk, held.position);
    } else {
      partition_and_write({&held.rows, 1}, held.position);
    }
    allowance_->give_back(held.footprint);
  }
}

void Partials::write_sorted(const Batch& groups, int64_t position) {
  if (!written_->all_sorted) return partition_and_write({&groups, 1}, position);
  const SortedGroups sorted(groups);
  partition_and_write(sorted.ends, position);
  Written::Inside inside{sorted.keys, position};
  for (const std::vector<Batch>& one : bundle({&sorted.inside, 1}, context_.settings.batch_size)) {
    context_.cancellation->check();
    for (const Batch& batch : one) inside.groups.push_back(written_->spiller.write(batch));
  }
  const std::lock_guard lock(mutex_);
  written_->insides.push_back(std::move(inside));
}

void Partials::partition_and_write(std::span<const Batch> batches, int64_t position) {
  for (std::vector<Batch>& some : bundle(batches, 2 * kChunkRows)) {
    context_.cancellation->check();
    write({join_pieces(std::move(some)), layout_.key_count, layout_.level}, position);
  }
}

void Partials::write(const PartitionedChunk& chunk, int64_t position) {
  constexpr uint32_t kWidth = kPartitionCount / kSpilledPartitions;
  std::vector<Batch> pieces;
  std::vector<Written::Partition*> partitions;
  for (uint32_t i = 0; i < kSpilledPartitions; ++i) {
    Batch piece = chunk.partitions(i * kWidth, (i + 1) * kWidth);
    if (piece.size == 0) continue;
    note_hashes(*partitions.emplace_back(&written_->partitions[i]), piece);
    pieces.push_back(std::move(piece));
  }
  StoredRows stored = written_->spiller.write(pieces);
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < stored.size(); ++i)
    partitions[i]->pieces.emplace_back(position, std::move(stored[i]));
}

void Partials::note_hashes(Written::Partition& partition, const Batch& rows) {
  if (partition.has_several_hashes) return;
  const auto hashes = hash_rows(std::span(rows.columns).first(layout_.key_count), rows.size);
  const auto [least, greatest] = std::ranges::minmax(hashes);
  const std::lock_guard lock(mutex_);
  if (!partition.first_hash) partition.first_hash = least;
  if (least != greatest || least != partition.first_hash) partition.has_several_hashes = true;
}

HeldPartials Partials::take_held() {
  std::ranges::sort(held_, {}, &Held::position);
  HeldPartials all;
  for (Held& held : std::exchange(held_, {})) {
    switch (held.kind) {
      case Kind::kSorted: all.sorted.push_back(std::move(held.rows)); break;
      case Kind::kDistinct: all.distinct.push_back(std::move(held.rows)); break;
      case Kind::kLoose: all.loose.push_back(std::move(held.rows)); break;
      case Kind::kPartitioned: all.partitioned.push_back(std::move(*held.chunk)); break;
    }
  }
  return all;
}

SpilledPartials Partials::take_spilled() {
  SpilledPartials all;
  std::vector<Written::Inside>& insides = written_->insides;
  if (written_->all_sorted && sort_and_check_apart(insides)) {
    for (Written::Inside& inside : insides)
      std::ranges::move(inside.groups, std::back_inserter(all.final_groups));
  } else {
    context_.tasks().for_each(insides.size(), [&](size_t i) {
      const Tasks alone{nullptr, *context_.cancellation};
      partition_and_write(load(std::move(insides[i].groups), alone), insides[i].position);
    });
  }
  for (Written::Partition& partition : written_->partitions) {
    context_.cancellation->check();
    if (partition.pieces.empty()) continue;
    auto pieces = std::move(partition.pieces);
    std::ranges::sort(pieces, {}, [](const auto& piece) { return piece.first; });
    StoredRows rows;
    rows.reserve(pieces.size());
    for (auto& [position, piece] : pieces) rows.push_back(std::move(piece));
    all.partitions.push_back({std::move(rows), partition.has_several_hashes});
  }
  return all;
}

}  // namespace swathe
