#include "exec/join/probe.h"

#include <utility>

#include "exec/fused/fuser.h"
#include "exec/fused/predicate.h"
#include "exec/join/fused_probe.h"
#include "vector/key.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Side = JoinColumn::Side;

bool outputs_pairs(JoinKind kind) { return kind <= JoinKind::kFull; }

Vector nulls(const JoinColumn& column, uint32_t size) {
  return Vector::constant(Value::null(column.type), size);
}

Matches keep_pairs(const Matches& pairs, Mask mask) {
  if (count_set(mask) == pairs.size()) return pairs;
  return {pairs.probe_rows.empty() ? select_set(mask) : keep_set(pairs.probe_rows, mask),
          keep_set(pairs.build_rows, mask)};
}

class ProbeLane final : public Step::Lane {
 public:
  ProbeLane(const ProbePlan& plan, FusedLoop* compiled_conditions)
      : plan_(plan),
        table_(*plan.table),
        one_match_settles_(plan.nearest ||
                           (tracks_probe_rows(plan.kind) && !outputs_pairs(plan.kind))),
        goes_by_runs_(plan.key_positions.empty() && !plan.narrowing &&
                      table_.size() >= kShortestRun),
        candidates_(plan.narrowing  ? plan.narrowing->make_cursor()
                    : goes_by_runs_ ? make_run_cursor(table_.size())
                                    : make_word_cursor(table_)) {
    if (plan.conditions) conditions_.emplace(plan.conditions, compiled_conditions);
    if (plan.test) test_.emplace(plan.test);
  }

  void push(Batch batch) override {
    input_ = std::move(batch);
    keys_ = pick_columns(input_, plan_.key_positions).columns;
    tail_is_due_ = tracks_probe_rows(plan_.kind) || plan_.nearest;
    if (tail_is_due_) matched_ = Array<uint8_t>(input_.size, 0);
    if (plan_.test) unknown_ = Array<uint8_t>(input_.size, 0);
    if (plan_.history) merge_with_history();
    if (table_.size() == 0) return;
    const Vector words = table_.coder().encode(keys_, input_.size);
    const bool has_conditions = conditions_ || test_;
    if (!needs_build_rows(plan_.kind, has_conditions) && table_.coder().is_exact()) {
      matched_ = table_.index().contains(words);
      return;
    }
    Matches firsts =
        goes_by_runs_ ? Matches{{}, Selection(input_.size, 0)} : table_.index().find(words);
    if (firsts.size() != 0 && table_.index().duplicates() && !has_conditions &&
        !outputs_pairs(plan_.kind)) {
      firsts = unsettled_by_first_rows(firsts);
    }
    if (firsts.size() != 0) candidates_->start(input_, std::move(firsts));
  }

  bool next(Batch& out) override {
    if (!candidates_->is_done()) {
      const Settled settled{one_match_settles_ ? matched_.data() : nullptr, unknown_.data()};
      const Matches pairs = keep_matching(candidates_->next(plan_.batch_size, settled));
      record(pairs);
      out = outputs_pairs(plan_.kind) && pairs.size() != 0 ? combine(pairs, plan_.output) : Batch{};
      return true;
    }
    if (!std::exchange(tail_is_due_, false)) return false;
    if (plan_.history) merge_with_history();
    if (!tracks_probe_rows(plan_.kind) || (plan_.history && !plan_.history->ends)) return false;
    out = plan_.kind == JoinKind::kMark   ? with_mark()
          : plan_.kind == JoinKind::kSemi ? probe_rows_where(matched_)
                                          : probe_rows_where(inverted(matched_));
    return true;
  }

 private:
  static constexpr uint32_t kShortestRun = 128;

  /// Leaves both with what either knows.
  void merge_with_history() {
    const int64_t first = input_.columns.back().data<int64_t>()[0];
    const auto merge = [first](std::span<uint8_t> here, const Array<uint8_t>& all) {
      for (size_t i = 0; i < here.size(); ++i) here[i] = all[first + i] |= here[i];
    };
    merge(matched_, plan_.history->matched);
    merge(unknown_, plan_.history->unknown);
  }

  /// Without conditions, the build rows of one key all match or none does. So a join that outputs
  /// no pairs is done with a probe row whose first candidate matches, if that has been marked
  /// before.
  Matches unsettled_by_first_rows(const Matches& firsts) {
    Array<uint8_t> settled =
        table_.coder().is_exact() ? Array<uint8_t>(firsts.size(), 1) : compare_keys(firsts);
    for (uint32_t i = 0; i < firsts.size(); ++i) {
      if (!settled[i]) continue;
      if (tail_is_due_) {
        matched_[firsts.probe_row(i)] = 1;
      } else {
        settled[i] = !mark(firsts.build_rows[i]);
      }
    }
    return keep_pairs(firsts, inverted(settled));
  }

  /// False if the row was marked already. Reading first leaves its cache line shared.
  bool mark(uint32_t build_row) const {
    const std::atomic_ref flag(plan_.matched[build_row]);
    if (flag.load(std::memory_order_relaxed)) return false;
    flag.store(1, std::memory_order_relaxed);
    return true;
  }

  Array<uint8_t> compare_keys(const Matches& pairs) const {
    const Array<uint8_t> equal(pairs.size(), 1);
    for (size_t k = 0; k < keys_.size(); ++k) {
      const Vector built = gather(table_.keys()[k], pairs.build_rows);
      clear_where_different(fetch_probe(keys_[k], pairs), built, equal.data());
    }
    return equal;
  }

  Matches keep_matching(Matches pairs) {
    if (pairs.size() != 0 &&
        (!table_.coder().is_exact() || (plan_.narrowing && plan_.narrowing->mixes_keys()))) {
      pairs = keep_pairs(pairs, compare_keys(pairs));
    }
    if (pairs.size() != 0 && conditions_) {
      const Vector passed = conditions_->test(combine(pairs, plan_.pair_columns));
      pairs = keep_pairs(pairs, {passed.data<uint8_t>(), pairs.size()});
    }
    if (pairs.size() == 0 || !test_) return pairs;
    const Vector outcome = test_->evaluate(combine(pairs, plan_.pair_columns))[0];
    if (outcome.validity()) {
      for (uint32_t i = 0; i < pairs.size(); ++i) {
        unknown_[pairs.probe_row(i)] |= outcome.is_null(i);
      }
    }
    return keep_pairs(pairs, true_mask(outcome));
  }

  void record(const Matches& pairs) {
    if (tail_is_due_) {
      for (uint32_t i = 0; i < pairs.size(); ++i) matched_[pairs.probe_row(i)] = 1;
    }
    if (plan_.matched.empty()) return;
    for (const uint32_t row : pairs.build_rows) mark(row);
  }

  static Vector fetch_probe(const Vector& column, const Matches& pairs) {
    return pairs.probe_rows.empty() ? column : gather(column, pairs.probe_rows);
  }

  Batch combine(const Matches& pairs, std::span<const JoinColumn> columns) const {
    Batch batch{pairs.size()};
    batch.columns.reserve(columns.size());
    const uint32_t first = pairs.build_rows[0];
    const bool is_run = goes_by_runs_ && pairs.build_rows[batch.size - 1] - first + 1 == batch.size;
    for (const auto& [side, position, type] : columns) {
      if (side == Side::kProbe) {
        const Vector& column = input_.columns[position];
        batch.columns.push_back(is_run ? column.repeat(pairs.probe_row(0), batch.size)
                                       : fetch_probe(column, pairs));
      } else {
        batch.columns.push_back(is_run ? table_.rows().columns[position].slice(first, batch.size)
                                       : table_.fetch(position, pairs.build_rows));
      }
    }
    return batch;
  }

  Batch probe_rows_where(Mask mask) const {
    Batch batch{count_set(mask)};
    if (batch.size == 0) return batch;
    const Matches rows{batch.size == input_.size ? Selection() : select_set(mask)};
    for (const JoinColumn& column : plan_.output) {
      batch.columns.push_back(column.side == Side::kProbe
                                  ? fetch_probe(input_.columns[column.position], rows)
                                  : nulls(column, batch.size));
    }
    return batch;
  }

  Batch with_mark() const {
    Vector mark = Vector::booleans(matched_);
    const bool key_may_be_unknown =
        plan_.key_is_test && plan_.build_has_rows && (plan_.build_has_null || keys_[0].validity());
    if (plan_.test || key_may_be_unknown) {
      const Array<uint8_t> known(input_.size);
      for (uint32_t i = 0; i < input_.size; ++i) {
        const bool unknown = plan_.test ? unknown_[i] : plan_.build_has_null || keys_[0].is_null(i);
        known[i] = matched_[i] || !unknown;
      }
      mark.set_validity(known.memory());
    }
    Batch batch{input_.size};
    for (const JoinColumn& column : plan_.output) {
      batch.columns.push_back(column.side == Side::kMark ? mark : input_.columns[column.position]);
    }
    return batch;
  }

  const ProbePlan& plan_;
  const JoinTable& table_;
  const bool one_match_settles_;
  const bool goes_by_runs_;
  const std::unique_ptr<CandidateCursor> candidates_;
  std::optional<Predicate> conditions_;
  std::optional<Evaluator> test_;

  Batch input_;
  std::vector<Vector> keys_;
  Array<uint8_t> matched_;
  Array<uint8_t> unknown_;  ///< Whether the test has been NULL for a probe row.
  bool tail_is_due_ = false;
};

class ProbeStep final : public Step {
 public:
  explicit ProbeStep(std::shared_ptr<const ProbePlan> plan,
                     std::shared_ptr<FusedLoop> conditions = nullptr)
      : plan_(std::move(plan)), conditions_(std::move(conditions)) {}

  std::unique_ptr<Lane> make_lane() const override {
    return std::make_unique<ProbeLane>(*plan_, conditions_.get());
  }

  bool fuse(Fuser& fuser) const override {
    if (plan_->test)
      fuser.leave_uncompiled("the comparison of this ANY or IN subquery cannot be compiled");
    if (plan_->conditions && !fuser.can_compile(*plan_->conditions)) return false;
    if (fuse_probe(*plan_, fuser)) return true;
    if (!plan_->conditions) return false;
    fuser.replace(std::make_shared<ProbeStep>(plan_, fuser.make_test(plan_->conditions)));
    return true;
  }

 private:
  std::shared_ptr<const ProbePlan> plan_;
  std::shared_ptr<FusedLoop> conditions_;
};

class RemainderLane final : public Producer::Lane {
 public:
  explicit RemainderLane(const ProbePlan& plan) : plan_(plan) {}

  void open(size_t morsel) override {
    position_ = morsel * kMorselRows;
    end_ = std::min<size_t>(position_ + kMorselRows, plan_.matched.size());
  }

  bool next(Batch& out) override {
    if (position_ == end_) return false;
    const Mask matched(plan_.matched.data() + position_,
                       std::min<size_t>(plan_.batch_size, end_ - position_));
    const Selection rows =
        plan_.kind == JoinKind::kRightSemi ? select_set(matched) : select_set(inverted(matched));
    for (uint32_t& row : rows) row += position_;
    position_ += matched.size();
    out = {static_cast<uint32_t>(rows.size())};
    for (const JoinColumn& column : plan_.output) {
      out.columns.push_back(column.side == Side::kBuild ? plan_.table->fetch(column.position, rows)
                                                        : nulls(column, out.size));
    }
    return true;
  }

 private:
  const ProbePlan& plan_;
  size_t position_ = 0;
  size_t end_ = 0;
};

class Remainder final : public Producer {
 public:
  explicit Remainder(std::shared_ptr<const ProbePlan> plan) : plan_(std::move(plan)) {}

  size_t morsel_count() const override { return chunk_count(plan_->matched.size()); }
  std::unique_ptr<Lane> make_lane() const override {
    return std::make_unique<RemainderLane>(*plan_);
  }

 private:
  std::shared_ptr<const ProbePlan> plan_;
};

}  // namespace

bool has_remainder(JoinKind kind) {
  return kind == JoinKind::kRight || kind == JoinKind::kFull || kind == JoinKind::kRightSemi ||
         kind == JoinKind::kRightAnti;
}

bool tracks_probe_rows(JoinKind kind) {
  return kind == JoinKind::kLeft || kind == JoinKind::kFull || kind == JoinKind::kSemi ||
         kind == JoinKind::kAnti || kind == JoinKind::kMark;
}

bool needs_build_rows(JoinKind kind, bool has_conditions) {
  return has_conditions || outputs_pairs(kind) || has_remainder(kind);
}

std::shared_ptr<const Step> make_probe_step(std::shared_ptr<const ProbePlan> plan) {
  return std::make_shared<ProbeStep>(std::move(plan));
}

std::shared_ptr<const Producer> make_remainder(std::shared_ptr<const ProbePlan> plan) {
  return std::make_shared<Remainder>(std::move(plan));
}

}  // namespace swathe
