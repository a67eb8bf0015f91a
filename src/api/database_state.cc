#include "api/database_state.h"

#include <utility>

#include "base/names.h"
#include "memory/pool.h"

namespace swathe::api {

DatabaseState::DatabaseState(const Settings& defaults)
    : defaults_(defaults),
      budget_(MemoryBudget::create(defaults.memory_limit)),
      shared_(defaults),
      pool_(std::make_shared<WorkerPool>(defaults.threads, defaults.pin_threads)),
      catalog_(std::make_shared<const Catalog>()) {}

DatabaseState::~DatabaseState() {
  catalog_.reset();
  pool_.reset();
  trim_pool();
}

std::shared_ptr<const Catalog> DatabaseState::catalog() const {
  const std::lock_guard lock(mutex_);
  return catalog_;
}

bool DatabaseState::is_shared_setting(std::string_view name) {
  return same_name(name, "threads") || same_name(name, "pin_threads") ||
         same_name(name, "memory_limit");
}

void DatabaseState::set_shared_setting(std::string_view name, std::string_view value) {
  std::shared_ptr<WorkerPool> retired;  // Joins its threads after the lock is released.
  const std::lock_guard lock(mutex_);
  Settings next = shared_;
  next.set(name, value);
  if (next.threads != shared_.threads || next.pin_threads != shared_.pin_threads) {
    retired = std::exchange(pool_, std::make_shared<WorkerPool>(next.threads, next.pin_threads));
  }
  budget_->set_limit(next.memory_limit);
  shared_ = next;
}

RunContext DatabaseState::make_context(Settings settings) const {
  const std::lock_guard lock(mutex_);
  settings.threads = shared_.threads;
  settings.pin_threads = shared_.pin_threads;
  settings.memory_limit = shared_.memory_limit;
  return {.settings = settings, .pool = pool_};
}

WriteTurn::WriteTurn(DatabaseState& database, const Cancellation& cancellation)
    : database_(database) {
  constexpr std::chrono::milliseconds kCheckInterval(10);
  std::unique_lock lock(database_.mutex_);
  while (database_.writing_) {
    cancellation.check();
    database_.turn_ended_.wait_for(lock, kCheckInterval);
  }
  database_.writing_ = true;
}

WriteTurn::~WriteTurn() {
  const std::lock_guard lock(database_.mutex_);
  database_.writing_ = false;
  database_.turn_ended_.notify_one();
}

void WriteTurn::publish(Catalog catalog) {
  // The old catalog is freed after the lock is released: that may run a foreign library's code.
  auto next = std::make_shared<const Catalog>(std::move(catalog));
  const std::lock_guard lock(database_.mutex_);
  database_.catalog_.swap(next);
}

}  // namespace swathe::api
