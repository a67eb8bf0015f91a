#include "api/transaction.h"

#include <utility>

#include "base/session_clock.h"

namespace swathe::api {

Transaction::Transaction(std::shared_ptr<DatabaseState> database, TransactionMode mode)
    : database_(std::move(database)), mode_(mode), start_time_(microseconds_since_epoch()) {}

Transaction::~Transaction() { database_->end_turn(this, nullptr); }

void Transaction::check_open() const {
  if (state_ == State::kOpen) return;
  if (state_ == State::kEnded) {
    throw SqlError(ErrorCode::kNoTransaction, "the transaction ended while the statement ran");
  }
  throw SqlError(ErrorCode::kFailedTransaction,
                 "current transaction is aborted, and commands are ignored until its end")
      .with_hint("an earlier statement failed; run ROLLBACK");
}

void Transaction::check_usable() {
  const std::lock_guard lock(mutex_);
  check_open();
}

std::shared_ptr<const Catalog> Transaction::catalog() {
  const std::lock_guard lock(mutex_);
  check_open();
  if (!catalog_ && mode_.keeps_snapshot) catalog_ = database_->catalog();
  return catalog_ ? catalog_ : database_->catalog();
}

std::shared_ptr<const Catalog> Transaction::catalog_to_change() {
  if (state_ != State::kOpen) database_->end_turn(this, nullptr);
  check_open();
  if (std::exchange(has_written_, true)) return catalog_;
  if (!catalog_) return catalog_ = database_->catalog();
  if (catalog_ == database_->catalog()) return catalog_;
  state_ = State::kFailed;
  database_->end_turn(this, nullptr);
  throw SqlError(ErrorCode::kSerializationFailure,
                 "another transaction has committed since this one took its snapshot")
      .with_hint("roll back and try again");
}

void Transaction::write(const Cancellation& cancellation,
                        const std::function<void(Catalog&)>& change) {
  catalog();  // Fails early, and takes the snapshot before any waiting.
  if (mode_.read_only) {
    throw SqlError(ErrorCode::kReadOnlyTransaction, "a read-only transaction cannot write");
  }
  database_->take_turn(this, cancellation);
  for (;;) {
    // Catalogs are freed after the lock is released: that may run a foreign library's code.
    std::shared_ptr<const Catalog> before;
    std::shared_ptr<Catalog> next;
    std::unique_lock lock(mutex_);
    before = catalog_to_change();
    lock.unlock();
    next = std::make_shared<Catalog>(*before);
    change(*next);
    lock.lock();
    check_open();
    if (catalog_ != before) continue;
    catalog_ = next;
    return;
  }
}

bool Transaction::end(State state, bool publish) {
  std::shared_ptr<const Catalog> own, replaced;  // Freed last, as above.
  const std::lock_guard lock(mutex_);
  if (state_ != State::kOpen) return false;
  state_ = state;
  own = std::move(catalog_);
  replaced = database_->end_turn(this, publish && has_written_ ? own : nullptr);
  return true;
}

}  // namespace swathe::api
