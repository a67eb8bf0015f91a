// What the workers set aside in the first phase of one grouping.
//
// It stays in memory for as long as it is within the allowance. After that all of it is written to
// disk, in hash partitions, but for the insides of sorted chunks, which may need no merging.
#pragma once

#include <deque>
#include <mutex>

#include "exec/aggregate/group_table.h"
#include "exec/aggregate/partition.h"
#include "exec/spill/allowance.h"
#include "exec/spill/stored_batch.h"

namespace swathe {

/// Each kind is in about the input's order, so that collected rows seldom need sorting to be in it.
struct HeldPartials {
  std::vector<Batch> sorted;  ///< Each has distinct keys, whose first is an ascending integer.
  std::vector<Batch> distinct;
  std::vector<Batch> loose;
  std::vector<PartitionedChunk> partitioned;
};

struct SpilledPartials {
  struct Partition {
    StoredRows rows;
    bool has_several_hashes;  ///< If not, no further partitioning can divide it.
  };

  StoredRows final_groups;
  std::vector<Partition> partitions;  ///< None is empty.
};

class Partials {
 public:
  /// As in HeldPartials.
  enum class Kind : uint8_t { kSorted, kDistinct, kLoose, kPartitioned };

  /// Without an allowance, nothing is ever written.
  Partials(const FoldLayout& layout, Allowance* allowance, const RunContext& context)
      : layout_(layout), allowance_(allowance), context_(context) {}

  // These are safe from any thread.

  /// Partitions the rows if their kind says so. `position` is how far the worker has come.
  void add(Kind kind, HashedRows part, int64_t position);
  /// Counts a change in what a worker holds on its own.
  void count_worker(uint64_t bytes_before, uint64_t bytes);
  bool spills() const { return spills_; }

  // When all workers have finished, spills() says which of these has everything.

  HeldPartials take_held();
  SpilledPartials take_spilled();

 private:
  /// Fewer than in memory, so that each piece of a chunk is worth a read of its own.
  static constexpr uint32_t kSpilledPartitions = 64;

  struct Held {
    Kind kind;
    int64_t position;
    Batch rows;
    std::unique_ptr<PartitionedChunk> chunk;  ///< Of those rows, if they are partitioned.
    uint64_t footprint = 0;
  };

  struct Written {
    struct Partition {
      std::deque<std::pair<int64_t, StoredBatch>> pieces;
      std::optional<uint64_t> first_hash;
      std::atomic<bool> has_several_hashes = false;
    };
    struct Inside {
      Range keys;
      int64_t position;
      StoredRows groups;
    };

    Spiller spiller;
    std::array<Partition, kSpilledPartitions> partitions;
    std::vector<Inside> insides;
    std::atomic<bool> all_sorted = true;
  };

  void hold(Held held);
  uint64_t footprint_of(const Held& held) const;
  void write_held();
  void write_sorted(const Batch& groups, int64_t position);
  void partition_and_write(std::span<const Batch> batches, int64_t position);
  void write(const PartitionedChunk& chunk, int64_t position);
  void note_hashes(Written::Partition& partition, const Batch& rows);

  const FoldLayout& layout_;
  Allowance* const allowance_;
  const RunContext& context_;
  std::atomic<bool> spills_ = false;
  std::mutex mutex_;
  std::vector<Held> held_;
  std::unique_ptr<Written> written_;
};

}  // namespace swathe
