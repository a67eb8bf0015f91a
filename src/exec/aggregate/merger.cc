#include "exec/aggregate/merger.h"

#include <utility>

#include "exec/aggregate/pieces.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Fewer rows than this are not worth sharing out.
constexpr uint32_t kRowsPerMerge = 1 << 14;

/// If all there is are sorted chunks that overlap only at their ends, returns their insides, which
/// are final, and leaves their ends.
std::vector<Batch> take_final_groups(HeldPartials& partials) {
  if (!partials.loose.empty() || !partials.partitioned.empty()) return {};
  if (partials.sorted.size() + partials.distinct.size() == 1) {
    return std::exchange(partials.sorted.empty() ? partials.distinct : partials.sorted, {});
  }
  if (!partials.distinct.empty()) return {};
  std::vector<SortedGroups> chunks(partials.sorted.begin(), partials.sorted.end());
  if (!sort_and_check_apart(chunks)) return {};
  std::vector<Batch> insides;
  for (SortedGroups& chunk : chunks) {
    std::ranges::move(chunk.ends, std::back_inserter(partials.loose));
    insides.push_back(std::move(chunk.inside));
  }
  partials.sorted.clear();
  return insides;
}

/// If the only key fills much of its range, as it does in the workers' arrays, then a part of that
/// range can be merged in a small array.
std::optional<KeyRanges> dense_ranges(const FoldLayout& layout, const HeldPartials& partials) {
  constexpr uint64_t kMostValuesPerGroup = 8;
  if (layout.key_count != 1 || !layout.direct_addressing || !partials.partitioned.empty())
    return std::nullopt;
  Range all = Range::none();
  uint64_t most_groups = 0;
  for (const std::vector<Batch>* kind : {&partials.sorted, &partials.distinct, &partials.loose}) {
    for (const Batch& batch : *kind) {
      const Vector& key = batch.columns[0];
      if (!is_integer(key.physical()) || !key.is_flat() || key.validity()) return std::nullopt;
      all = all.unite(key.range());
      if (kind != &partials.loose) most_groups = std::max<uint64_t>(most_groups, batch.size);
    }
  }
  if (most_groups < kRowsPerMerge || all.span() > kMostValuesPerGroup * most_groups)
    return std::nullopt;
  return KeyRanges(all);
}

/// Its morsels are the final chunks, and then ranges of partitions.
class Merger final : public Producer {
 public:
  Merger(FoldLayout layout, HeldPartials partials, const RunContext& context)
      : layout_(std::move(layout)),
        batch_size_(context.settings.batch_size),
        cancellation_(context.cancellation),
        operation_(context.operation),
        final_(bundle(take_final_groups(partials), 2 * kChunkRows)),
        ranges_(dense_ranges(layout_, partials)),
        partitioned_(std::move(partials.partitioned)) {
    for (std::vector<Batch>* kind : {&partials.sorted, &partials.distinct, &partials.loose}) {
      std::ranges::move(*kind, std::back_inserter(unpartitioned_));
    }
    uint64_t weight = 0;
    for (const Batch& batch : unpartitioned_) weight += weight_of(batch);
    for (size_t i = 0; i < partitioned_.size() && weight < kPartitionCount * kRowsPerMerge; ++i)
      weight += weight_of(partitioned_[i].rows());
    merge_count_ = std::min<uint64_t>((weight + kRowsPerMerge - 1) / kRowsPerMerge,
                                      layout_.key_count == 0 ? 1 : kPartitionCount);
    if (merge_count_ > 1) partition_the_rest(context);
  }

  size_t morsel_count() const override { return final_.size() + merge_count_; }
  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<MergeLane>(*this); }

 private:
  class MergeLane final : public Lane {
   public:
    explicit MergeLane(const Merger& merger) : merger_(merger) {}

    void open(size_t morsel) override {
      groups_.clear();
      chunk_ = position_ = 0;
      const size_t finals = merger_.final_.size();
      if (morsel < finals) {
        groups_ = merger_.final_[morsel];
      } else {
        blaming(merger_.operation_, [&] { merge(morsel - finals); });
      }
    }

    bool next(Batch& out) override {
      if (chunk_ == groups_.size()) return false;
      const Batch& groups = groups_[chunk_];
      out = slice(groups, position_, std::min(merger_.batch_size_, groups.size - position_));
      position_ += out.size;
      if (position_ == groups.size) ++chunk_, position_ = 0;
      return true;
    }

   private:
    void merge(size_t task) {
      const uint32_t begin = kPartitionCount * task / merger_.merge_count_;
      const uint32_t end = kPartitionCount * (task + 1) / merger_.merge_count_;
      std::vector<Batch> pieces = merger_.unpartitioned_;
      const bool has_hashes = pieces.empty() && std::ranges::all_of(merger_.partitioned_,
                                                                    &PartitionedChunk::has_hashes);
      uint64_t row_count = 0;
      for (const PartitionedChunk& chunk : merger_.partitioned_) {
        row_count += pieces.emplace_back(chunk.partitions(begin, end)).size;
        if (has_hashes) pieces.back().columns.push_back(chunk.hashes(begin, end));
        if (merger_.ranges_)
          pieces.back().columns[0].set_range(merger_.ranges_->keys_of(begin, end));
      }
      // A table remembers the range of its keys.
      if (!table_ || merger_.ranges_) table_.emplace(merger_.layout_);
      table_->expect(std::min<uint64_t>(row_count, kChunkRows));
      for (std::vector<Batch>& some : bundle(pieces, 2048)) {
        merger_.cancellation_->check();
        Batch rows = join_pieces(std::move(some));
        // The merger holds all these strings, so the table would gain nothing by copying them.
        for (Vector& column : rows.columns) column = make_durable(std::move(column));
        table_->add(rows, {has_hashes ? rows.columns.back().data<uint64_t>() : nullptr,
                           has_hashes ? rows.size : 0});
      }
      if (table_->group_count() == 0) return;
      for (Vector& column : groups_.emplace_back(table_->take().rows).columns)
        column = make_transient(std::move(column));
    }

    const Merger& merger_;
    std::optional<GroupTable> table_;
    std::vector<Batch> groups_;
    size_t chunk_ = 0;
    uint32_t position_ = 0;
  };

  void partition_the_rest(const RunContext& context) {
    auto bundles = bundle(std::exchange(unpartitioned_, {}), kChunkRows);
    std::vector<std::optional<PartitionedChunk>> chunks(bundles.size());
    context.tasks().for_each(bundles.size(), [&](size_t i) {
      const Batch rows = join_pieces(std::move(bundles[i]));
      if (ranges_) {
        chunks[i].emplace(rows, *ranges_);
      } else {
        chunks[i].emplace(rows, layout_.key_count, layout_.level);
      }
    });
    for (std::optional<PartitionedChunk>& chunk : chunks) partitioned_.push_back(std::move(*chunk));
  }

  const FoldLayout layout_;
  const uint32_t batch_size_;
  const std::shared_ptr<const Cancellation> cancellation_;
  const std::string_view operation_;
  const std::vector<std::vector<Batch>> final_;
  const std::optional<KeyRanges> ranges_;  ///< None if the partitions are by hash.
  std::vector<PartitionedChunk> partitioned_;
  std::vector<Batch> unpartitioned_;  ///< Only if one merge does all.
  size_t merge_count_;
};

}  // namespace

std::shared_ptr<const Producer> make_merger(const FoldLayout& layout, HeldPartials partials,
                                            const RunContext& context) {
  return std::make_shared<Merger>(layout, std::move(partials), context);
}

}  // namespace swathe
