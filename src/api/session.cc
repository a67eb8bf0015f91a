#include "api/session.h"

namespace swathe::api {

std::shared_ptr<DatabaseState> Session::database() const {
  const std::lock_guard lock(mutex_);
  if (!database_) throw SqlError(ErrorCode::kConnectionClosed, "the connection is closed");
  return database_;
}

RunContext Session::begin_statement() const {
  std::unique_lock lock(mutex_);
  const Settings settings = settings_;
  lock.unlock();
  // In this order, close() either interrupts the statement or keeps it from starting.
  auto cancellation = std::make_shared<Cancellation>(settings.statement_timeout, &interrupts_);
  RunContext context = database()->make_context(settings);
  context.cancellation = std::move(cancellation);
  return context;
}

void Session::set(std::string_view name, const std::optional<std::string>& value) {
  const std::shared_ptr<DatabaseState> shared = database();
  const std::string text = value ? *value : shared->defaults().get(name);
  if (DatabaseState::is_shared_setting(name)) return shared->set_shared_setting(name, text);
  const std::lock_guard lock(mutex_);
  settings_.set(name, text);
}

void Session::close() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<DatabaseState> released = std::move(database_);
  lock.unlock();
  interrupt();
}

}  // namespace swathe::api
