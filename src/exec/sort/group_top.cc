// Each row gets a score: 64 bits of its first order key, which never fall as the order goes on. A
// lane keeps the lowest scores of each group in a heap, and drops the rows that score above them
// all: those that it can as they arrive, and the others when it has seen everything.
#include "exec/sort/group_top.h"

#include <mutex>

#include "base/simd.h"
#include "exec/aggregate/grouper.h"
#include "exec/collect.h"
#include "exec/sort/ordinal.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr uint64_t kLargestCount = 1024;
/// With more than this in a lane's heaps, their cache misses cost as much as sorting does.
constexpr uint64_t kMostScores = 1 << 20;

template <class T>
int64_t score_of(const T& value) {
  if constexpr (std::is_same_v<T, String>) {
    return static_cast<int64_t>(padded_word(value, 0)) ^ kMin<int64_t>;
  } else if constexpr (sizeof(T) == 16) {
    return static_cast<int64_t>(std::clamp<Int128>(ordinal(value), kMin<int64_t>, kMax<int64_t>));
  } else {
    return ordinal(value);
  }
}

Array<int64_t> scores_of(const Vector& column, const OrderColumn& key) {
  const Vector values = flatten(column);
  const Array<int64_t> scores(values.size());
  int64_t* to = scores.data();
  const size_t size = scores.size();
  dispatch_scalar(values.physical(), [&]<class T>() {
    const auto loop = [=, slots = values.data<T>(), flip = -int64_t{key.descending}] {
      for (size_t i = 0; i < size; ++i) to[i] = score_of(slots[i]) ^ flip;
    };
    if constexpr (sizeof(T) <= 8) return vectorized(loop);
    loop();
  });
  if (const uint8_t* valid = values.validity()) {
    const int64_t if_null = key.nulls_first ? kMin<int64_t> : kMax<int64_t>;
    for (size_t i = 0; i < size; ++i) to[i] = valid[i] ? to[i] : if_null;
  }
  return scores;
}

/// Puts `score` in place of the highest in a max-heap.
void replace_highest(int64_t* heap, size_t size, int64_t score) {
  size_t hole = 0;
  for (size_t child = 1; child < size; child = 2 * hole + 1) {
    child += child + 1 < size && heap[child] < heap[child + 1];
    if (heap[child] <= score) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = score;
}

struct Candidates {
  std::pair<MorselId, size_t> place;  ///< In the input's order.
  Batch rows;
  Array<uint32_t> groups;  ///< Empty if the lane had given up.
};

class GroupTopSink final : public Sink {
 public:
  GroupTopSink(std::span<const OrderColumn> group, OrderColumn key, size_t count,
               bool direct_addressing)
      : group_(group), key_(key), count_(count), direct_addressing_(direct_addressing) {}

  std::unique_ptr<Lane> make_lane() override { return std::make_unique<GroupTopLane>(*this); }

  std::vector<Batch> in_order() && {
    std::ranges::sort(survivors_, {}, &Candidates::place);
    std::vector<Batch> batches;
    for (Candidates& each : survivors_) batches.push_back(std::move(each.rows));
    return batches;
  }

 private:
  class GroupTopLane final : public Lane {
   public:
    explicit GroupTopLane(GroupTopSink& sink)
        : sink_(sink), grouper_(sink.group_.size(), sink.direct_addressing_) {}

    void begin_morsel(MorselId morsel, uint32_t /*node*/) override { morsel_ = morsel; }

    void consume(Batch batch) override {
      Candidates fresh{{morsel_, held_.size()}, std::move(batch)};
      if (heaps_.size() <= kMostScores) {
        std::vector<Vector> keys;
        for (const OrderColumn& key : sink_.group_)
          keys.push_back(fresh.rows.columns[key.position]);
        fresh.groups = grouper_.assign(keys, fresh.rows.size);
        const Array<int64_t> scores = scores_in(fresh.rows);
        offer(fresh.groups, scores);
        // Copying pays only if it frees much.
        drop_beaten(fresh, scores, fresh.rows.size / 4);
      }
      if (fresh.rows.size == 0) return;
      fresh.rows = own_strings(fresh.rows);
      held_.push_back(std::move(fresh));
    }

    void finish() override {
      for (Candidates& each : held_) {
        if (!each.groups.empty()) drop_beaten(each, scores_in(each.rows), each.rows.size - 1);
        each.groups = {};
      }
      std::erase_if(held_, [](const Candidates& each) { return each.rows.size == 0; });
      const std::lock_guard lock(sink_.mutex_);
      std::ranges::move(held_, std::back_inserter(sink_.survivors_));
    }

   private:
    Array<int64_t> scores_in(const Batch& rows) const {
      return scores_of(rows.columns[sink_.key_.position], sink_.key_);
    }

    void offer(Rows groups, std::span<const int64_t> scores) {
      const size_t count = sink_.count_;
      heaps_.resize(grouper_.group_count() * count, kMax<int64_t>);
      int64_t* heaps = heaps_.data();
      if (count == 1) {
        for (size_t i = 0; i < scores.size(); ++i) {
          heaps[groups[i]] = std::min(heaps[groups[i]], scores[i]);
        }
        return;
      }
      for (size_t i = 0; i < scores.size(); ++i) {
        int64_t* heap = heaps + groups[i] * count;
        if (scores[i] < heap[0]) replace_highest(heap, count, scores[i]);
      }
    }

    /// Does nothing if more than `most_kept` rows would be left.
    void drop_beaten(Candidates& some, std::span<const int64_t> scores, uint32_t most_kept) const {
      const Array<uint8_t> keep(scores.size());
      uint8_t* to = keep.data();
      const uint32_t* groups = some.groups.data();
      const int64_t* heaps = heaps_.data();
      for (size_t i = 0, count = sink_.count_; i < scores.size(); ++i) {
        to[i] = scores[i] <= heaps[groups[i] * count];
      }
      const uint32_t kept = count_set(keep);
      if (kept > most_kept) return;
      const Selection rows = select_set(keep), kept_groups(kept);
      some.rows = gather(some.rows, rows);
      for (uint32_t i = 0; i < kept; ++i) kept_groups[i] = groups[rows[i]];
      some.groups = kept_groups;
    }

    GroupTopSink& sink_;
    Grouper grouper_;
    MorselId morsel_;
    Array<int64_t> heaps_;  ///< One after the other, by group.
    std::vector<Candidates> held_;
  };

  const std::span<const OrderColumn> group_;
  const OrderColumn key_;
  const size_t count_;
  const bool direct_addressing_;
  std::mutex mutex_;
  std::vector<Candidates> survivors_;
};

}  // namespace

std::vector<Batch> collect_group_tops(const Pipeline& input, std::span<const OrderColumn> order,
                                      size_t group_keys, uint64_t count,
                                      const RunContext& context) {
  const auto is_nested = [&](const OrderColumn& key) {
    return input.columns[key.position].type.is_nested();
  };
  if (count > kLargestCount || group_keys == order.size() ||
      std::ranges::any_of(order.first(group_keys + 1), is_nested)) {
    return collect(input, context);
  }
  GroupTopSink sink(order.first(group_keys), order[group_keys], count,
                    context.settings.direct_addressing);
  run_pipeline(input, sink, context);
  return std::move(sink).in_order();
}

}  // namespace swathe
