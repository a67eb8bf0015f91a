#include "api/result_state.h"

#include "api/error.h"
#include "base/cancellation_scope.h"
#include "base/stack.h"
#include "functions/zone.h"

namespace swathe::api {

ResultState::ResultState(std::shared_ptr<const ResultOrigin> origin, RunContext context)
    : origin_(std::move(origin)), zone_(context.settings.timezone), context_(std::move(context)) {
  for (const Field& field : origin_->outcome.schema) {
    columns_.push_back({field.name, field.type.to_string(), field.type.is_numeric()});
  }
  if (!origin_->outcome.open) return;
  const BudgetScope scope(budget());
  const ZoneScope in_zone(zone_);
  const CancellationScope watching(context_.cancellation.get());
  stream_ = origin_->outcome.open(context_);
  pull();
}

ResultState::~ResultState() {
  release_deep(stream_);
  release_deep(origin_);
}

void ResultState::pull() {
  const CancellationScope watching(context_.cancellation.get());
  const ProgressMeter::Scope counting(origin_->session->progress());
  if (std::optional<Batch> batch = with_ample_stack([&] { return stream_->next(); })) {
    ready_.push_back(std::move(*batch));
  } else {
    release_deep(stream_);
    context_ = {};
  }
}

void ResultState::fill(size_t count) {
  if (mutex_.was_abandoned()) {
    throw Error("55000", "another thread was reading the result when the process forked");
  }
  if (failure_) throw Error(*failure_);
  try {
    origin_->session->check_open();
    const BudgetScope scope(budget());
    const ZoneScope in_zone(zone_);
    // Batches that were pulled for a preview must not put off the end of a cancelled statement.
    if (stream_ && taken_count_ != 0 && !ready_.empty()) context_.cancellation->check();
    while (stream_ && ready_.size() < count) pull();
  } catch (const std::exception&) {
    release_deep(stream_);
    ready_.clear();
    failure_ = current_error(*origin_->sql);
    throw Error(*failure_);
  }
}

Batch ResultState::take() {
  Batch batch = std::move(ready_.front());
  ready_.pop_front();
  ++taken_count_;
  return batch;
}

std::optional<Batch> ResultState::next() {
  const std::lock_guard lock(mutex_);
  fill(1);
  return ready_.empty() ? std::nullopt : std::optional(take());
}

ResultState::Upcoming ResultState::next_with_preview(uint64_t known) {
  const std::lock_guard lock(mutex_);
  fill(1);
  Upcoming upcoming{taken_count_};
  if (ready_.empty()) return upcoming;
  if (taken_count_ >= known && stream_ && context_.pool->thread_count() > 1) {
    while (stream_ && stream_->is_ready()) fill(ready_.size() + 1);
    upcoming.pool = context_.pool;
    upcoming.cancellation = context_.cancellation;
  }
  upcoming.batches.assign(ready_.begin(), upcoming.pool ? ready_.end() : ready_.begin() + 1);
  take();
  return upcoming;
}

void ResultState::materialize() {
  const std::lock_guard lock(mutex_);
  fill(SIZE_MAX);
}

}  // namespace swathe::api
