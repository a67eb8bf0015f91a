// A connection's state: its settings, its hold on the database, and its interrupts.
#pragma once

#include "api/database_state.h"

namespace swathe::api {

class Session {
 public:
  explicit Session(std::shared_ptr<DatabaseState> database)
      : budget_(database->budget()),
        settings_(database->defaults()),
        database_(std::move(database)) {}

  MemoryBudget* budget() const { return budget_.get(); }

  /// These four throw once the session is closed.
  std::shared_ptr<DatabaseState> database() const;
  void check_open() const { database(); }
  /// Starts a statement's clock. The session must outlive the context.
  RunContext begin_statement() const;
  /// With no value, restores the default.
  void set(std::string_view name, const std::optional<std::string>& value);

  /// Watches for interrupts from now on.
  Cancellation watch(std::chrono::milliseconds timeout = {}) const {
    return Cancellation(timeout, &interrupts_);
  }
  void interrupt() noexcept { ++interrupts_; }
  void close();

 private:
  const std::shared_ptr<MemoryBudget> budget_;
  std::atomic<uint64_t> interrupts_ = 0;

  mutable std::mutex mutex_;
  Settings settings_;
  std::shared_ptr<DatabaseState> database_;  ///< Null once closed.
};

}  // namespace swathe::api
