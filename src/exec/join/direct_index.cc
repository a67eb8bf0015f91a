// A join index without hashing: a bitmap of the words that are present, and a running count of its
// bits. A word's rank among them then addresses an array with no gaps. If the build rows are sorted
// and unique, as a table's own key often is, the rank is the row, and there is no array at all.
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/simd.h"
#include "exec/join/index.h"
#include "vector/mask.h"
#include "vector/prefetch.h"

namespace swathe {
namespace {

class DirectIndex final : public JoinIndex {
 public:
  explicit DirectIndex(std::shared_ptr<const KeyBitmap> words) : present_(std::move(words)) {}

  DirectIndex(const Vector& words, const Range& range, bool with_rows, const RunContext& context)
      : present_(std::make_shared<KeyBitmap>(words, range, context)) {
    if (!with_rows) return;
    const uint32_t distinct = count_bits(context);
    gapless_ = distinct == range.span() + 1;
    const bool unique = distinct == words.size();
    const bool ascending = is_ascending(words, Repeats::kAllowed, context);
    if (unique && ascending) return;
    first_rows_ = Array<uint32_t>(distinct);
    if (!unique) duplicates_ = Array<uint32_t>(words.size());
    if (!ascending) {
      link_unsorted(words, context);
      return;
    }
    context.tasks().for_each_chunk(words.size(), [&](RowRange chunk) {
      dispatch_word(words.physical(), [&]<class T>() {
        link_runs(words.data<T>(), words.size(), chunk.begin, chunk.end);
      });
    });
  }

  Matches find(const Vector& words) const override {
    Matches matches;
    if (!gapless_ || words.validity() || !present_->range().contains(words.range())) {
      const Array<uint8_t> found = contains(words);
      const uint32_t count = count_set(found);
      if (count == 0) return matches;
      if (count < words.size()) matches.probe_rows = select_set(found);
    }
    matches.build_rows = ranks_of(words, matches.probe_rows);
    if (!first_rows_.empty()) translate(matches.build_rows, first_rows_);
    return matches;
  }

  Array<uint8_t> contains(const Vector& words) const override {
    const Array<uint8_t> found(words.size(), 1);
    if (words.validity()) std::memcpy(found.data(), words.validity(), words.size());
    if (gapless_) {
      present_->IntegerSet::keep_members(words, 0, found.data());
    } else {
      present_->keep_members(words, 0, found.data());
    }
    return found;
  }

  View view_in_cache() const override {
    const size_t bytes = 12 * present_->words().size() + 4 * first_rows_.size();
    return bytes <= kCacheBytes ? ranks() : View();
  }

  IntegerSetPtr word_set() const override {
    return gapless_ ? std::make_shared<const IntegerSet>(present_->range()) : present_;
  }
  std::string_view name() const override { return bits_before_.empty() ? "bitmap" : "direct"; }

 private:
  RankedWords ranks() const {
    return {present_->words().data(), bits_before_.data(), first_rows_.data(),
            static_cast<uint64_t>(present_->range().min),
            static_cast<uint64_t>(present_->range().span())};
  }

  /// A parallel prefix sum. Returns the total.
  uint32_t count_bits(const RunContext& context) {
    const Array<uint64_t>& words = present_->words();
    bits_before_ = Array<uint32_t>(words.size());
    const auto count = [&](size_t begin, size_t end, uint32_t sum) {
      return vectorized([=, from = words.data(), to = bits_before_.data()]() mutable {
        for (size_t i = begin; i < end; sum += std::popcount(from[i++])) to[i] = sum;
        return sum;
      });
    };
    std::vector<uint32_t> totals(chunk_count(words.size()));
    context.tasks().for_each_chunk(words.size(), [&](RowRange chunk) {
      totals[chunk.index] = count(chunk.begin, chunk.end, 0);
    });
    std::inclusive_scan(totals.begin(), totals.end(), totals.begin());
    context.tasks().for_each_chunk(words.size(), [&](RowRange chunk) {
      if (chunk.begin != 0) count(chunk.begin, chunk.end, totals[chunk.index - 1]);
    });
    return totals.back();
  }

  /// For `rows` of `words`, or all of them if it is empty. They must be present.
  Array<uint32_t> ranks_of(const Vector& words, Rows rows) const {
    const Array<uint32_t> result(rows.empty() ? words.size() : rows.size());
    dispatch_word(words.physical(), [&]<class T>() {
      vectorized([rows, ranks = ranks(), gapless = gapless_, values = words.data<T>(),
                  to = result.data(), size = result.size()] {
        if (gapless && rows.empty()) {
          for (size_t i = 0; i < size; ++i) to[i] = values[i] - ranks.min;
        } else if (gapless) {
          for (size_t i = 0; i < size; ++i) to[i] = values[rows[i]] - ranks.min;
        } else {
#pragma clang loop vectorize(disable)
          for (size_t i = 0; i < size; ++i)
            to[i] = ranks.rank_of(values[rows.empty() ? i : rows[i]]);
        }
      });
    });
    return result;
  }

  template <class T>
  void link_runs(const T* values, size_t size, size_t begin, size_t end) {
    uint32_t rank = ranks().rank_of(values[begin]);
    if (begin == 0) first_rows_[0] = 0;
    for (size_t row = begin; row < end; ++row) {
      const bool last = row + 1 == size;
      const bool continues = !last && values[row] == values[row + 1];
      duplicates_[row] = continues ? row + 1 : kNoRow;
      if (!continues && !last) first_rows_[++rank] = row + 1;
    }
  }

  struct RankedRows {
    Selection rows;
    Array<uint32_t> ranks;
  };

  RankedRows rank_rows(const Vector& all_words, RowRange chunk) const {
    const Vector words = all_words.slice(chunk.begin, chunk.size());
    const Selection rows =
        words.validity() ? select_set({words.validity(), words.size()}) : all_rows(words.size());
    if (rows.empty()) return {};
    const Array<uint32_t> ranks = ranks_of(words, rows);
    for (uint32_t& row : rows) row += chunk.begin;
    return {rows, ranks};
  }

  /// With few workers, each reads all rows and links those in its own stretch of ranks. That costs
  /// less than atomic writes to cache lines that they all share.
  void link_unsorted(const Vector& words, const RunContext& context) {
    constexpr size_t kMostOwners = 4;
    const Tasks tasks = context.tasks();
    if (!duplicates_.empty()) {
      tasks.for_each_chunk(first_rows_.size(), [&](RowRange chunk) {
        std::fill(first_rows_.data() + chunk.begin, first_rows_.data() + chunk.end, kNoRow);
      });
    }
    std::vector<RankedRows> chunks(chunk_count(words.size()));
    const size_t owners = std::min<size_t>(context.pool->thread_count(), chunks.size());
    const bool by_owners = owners > 1 && owners <= kMostOwners;
    tasks.for_each_chunk(words.size(), [&](RowRange chunk) {
      const RankedRows ranked = rank_rows(words, chunk);
      if (by_owners) {
        chunks[chunk.index] = ranked;
      } else {
        link(ranked, owners > 1);
      }
    });
    if (!by_owners) return;
    tasks.for_each(owners, [&](size_t owner) {
      const size_t ranks = first_rows_.size(), head_start = chunks.size() * owner / owners;
      for (size_t i = 0; i < chunks.size(); ++i) {
        context.cancellation->check();
        // Owners go through different chunks at a time, to keep apart in `duplicates_` too.
        link(with_ranks_in(chunks[(head_start + i) % chunks.size()], ranks * owner / owners,
                           ranks * (owner + 1) / owners),
             false);
      }
    });
  }

  static RankedRows with_ranks_in(const RankedRows& all, uint32_t begin, uint32_t end) {
    const Array<uint8_t> within(all.ranks.size());
    vectorized([=, ranks = all.ranks.data(), mask = within.data(), size = within.size()] {
      for (size_t i = 0; i < size; ++i) mask[i] = ranks[i] - begin < end - begin;
    });
    return {keep_set(all.rows, within), keep_set(all.ranks, within)};
  }

  /// `shared` if other threads may be linking rows of the same ranks.
  void link(const RankedRows& ranked, bool shared) {
    const Rows rows = ranked.rows, ranks = ranked.ranks;
    const auto first_of = [&](size_t i) { return &first_rows_[ranks[i]]; };
    for_each_prefetched(rows.size(), first_of, [&](size_t i) {
      uint32_t& first = *first_of(i);
      if (duplicates_.empty()) {
        first = rows[i];
      } else {
        duplicates_[rows[i]] =
            shared ? std::atomic_ref(first).exchange(rows[i], std::memory_order_relaxed)
                   : std::exchange(first, rows[i]);
      }
    });
  }

  std::shared_ptr<const KeyBitmap> present_;
  Array<uint32_t> bits_before_;
  Array<uint32_t> first_rows_;  ///< By rank. Empty if the rank is the row.
  bool gapless_ = false;        ///< Every word in the range is present.
};

}  // namespace

std::unique_ptr<JoinIndex> make_direct_index(const Vector& words, const Range& range,
                                             bool with_rows, const RunContext& context) {
  return std::make_unique<DirectIndex>(words, range, with_rows, context);
}

std::unique_ptr<JoinIndex> make_bitmap_index(std::shared_ptr<const KeyBitmap> words) {
  return std::make_unique<DirectIndex>(std::move(words));
}

}  // namespace swathe
