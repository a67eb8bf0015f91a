#include "exec/join/candidates.h"

#include <numeric>

#include "vector/prefetch.h"

namespace swathe {
namespace {

class UniqueCursor final : public CandidateCursor {
 public:
  void start(const Batch& /*input*/, Matches firsts) override { pairs_ = std::move(firsts); }
  bool is_done() const override { return pairs_.size() == 0; }
  Matches next(uint32_t /*capacity*/, Settled /*settled*/) override {
    return std::exchange(pairs_, {});
  }

 private:
  Matches pairs_;
};

class ChainCursor final : public StretchCursor {
 public:
  explicit ChainCursor(const uint32_t* duplicates) : duplicates_(duplicates) {}

  void start(const Batch& /*input*/, Matches firsts) override {
    const std::span<Stretch> stretches = reset(firsts.size(), {.first = 8, .growth = 4});
    const uint32_t* rows = firsts.build_rows.data();
    for_each_prefetched(
        firsts.size(), [&](size_t i) { return duplicates_ + rows[i]; },
        [&](size_t i) {
          stretches[i] = {firsts.probe_row(i), rows[i], kNoRow, 0};
          __builtin_prefetch(duplicates_ + std::max(duplicates_[rows[i]] + 1, 1U) - 1);
        });
  }

  Matches next(uint32_t capacity, Settled settled) override {
    return deal(capacity, settled.matched,
                [duplicates = duplicates_](Stretch& chain, uint32_t most, PairWriter& pairs) {
                  uint32_t count = 0;
                  for (; chain.begin != kNoRow && count < most; ++count) {
                    pairs.add(chain.probe_row, std::exchange(chain.begin, duplicates[chain.begin]));
                  }
                  return count;
                });
  }

 private:
  const uint32_t* duplicates_;
};

class RunCursor final : public CandidateCursor {
 public:
  explicit RunCursor(uint32_t build_rows) : build_rows_(build_rows) {}

  void start(const Batch& /*input*/, Matches firsts) override {
    firsts_ = std::move(firsts);
    position_ = build_row_ = 0;
  }

  bool is_done() const override { return position_ == firsts_.size(); }

  Matches next(uint32_t capacity, Settled settled) override {
    const uint32_t probe_row = firsts_.probe_row(position_);
    const bool is_settled = settled.matched && settled.matched[probe_row];
    const uint32_t size = is_settled ? 0 : std::min(capacity, build_rows_ - build_row_);
    const Matches pairs{Selection(size, probe_row), Selection(size)};
    std::iota(pairs.build_rows.begin(), pairs.build_rows.end(), build_row_);
    build_row_ += size;
    if (is_settled || build_row_ == build_rows_) {
      ++position_;
      build_row_ = 0;
    }
    return pairs;
  }

 private:
  const uint32_t build_rows_;
  Matches firsts_;
  uint32_t position_ = 0;
  uint32_t build_row_ = 0;
};

}  // namespace

std::unique_ptr<CandidateCursor> make_word_cursor(const JoinTable& table) {
  const uint32_t* duplicates = table.size() == 0 ? nullptr : table.index().duplicates();
  if (duplicates) return std::make_unique<ChainCursor>(duplicates);
  return std::make_unique<UniqueCursor>();
}

std::unique_ptr<CandidateCursor> make_run_cursor(uint32_t build_rows) {
  return std::make_unique<RunCursor>(build_rows);
}

}  // namespace swathe
