#include "base/error.h"

namespace swathe {

SqlError SqlError::with_suggestion(std::string_view name) && {
  if (!name.empty()) hint_ = fmt::format("did you mean \"{}\"?", name);
  return std::move(*this);
}

SqlError SqlError::with_hint(std::string hint) && {
  hint_ = std::move(hint);
  return std::move(*this);
}

SqlError SqlError::at(Span span) && {
  span_ = span;
  return std::move(*this);
}

std::string_view SqlError::sqlstate() const {
  static constexpr std::string_view kStates[] = {
#define SWATHE_STATE(name, state) state,
      SWATHE_ERROR_CODES(SWATHE_STATE)
#undef SWATHE_STATE
  };
  return kStates[static_cast<size_t>(code_)];
}

bool SqlError::is_data_error() const {
  // Once a statement is bound, these three can only come from a value, such as a format pattern.
  return sqlstate().starts_with("21") || sqlstate().starts_with("22") ||
         code_ == ErrorCode::kSyntax || code_ == ErrorCode::kNotSupported ||
         code_ == ErrorCode::kLimitExceeded;
}

void fail_check(const char* condition, const char* file, int line) {
  throw SqlError(ErrorCode::kInternal, "internal error: {} ({}:{})", condition, file, line)
      .with_hint("this is a bug in swathe; please report it with the query");
}

}  // namespace swathe
