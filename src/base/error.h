// Errors. A user's mistake, or a value that an expression cannot take, is a SqlError. Our own
// mistake is a failed SWATHE_CHECK, which also throws: the engine lives in someone else's process.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace swathe {

/// A range of bytes in the statement's text. An empty one means that the place is unknown.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;

  bool empty() const { return begin == end; }
};

#define SWATHE_ERROR_CODES(X)         \
  X(kNotSupported, "0A000")           \
  X(kParameterCount, "07001")         \
  X(kConnectionClosed, "08003")       \
  X(kMoreThanOneRow, "21000")         \
  X(kTextTooLong, "22001")            \
  X(kOverflow, "22003")               \
  X(kNullNotAllowed, "22004")         \
  X(kInvalidDatetime, "22007")        \
  X(kDatetimeOverflow, "22008")       \
  X(kInvalidTimeZone, "22009")        \
  X(kNegativeLength, "22011")         \
  X(kDivisionByZero, "22012")         \
  X(kInvalidFrameOffset, "22013")     \
  X(kInvalidNtile, "22014")           \
  X(kIntervalOverflow, "22015")       \
  X(kInvalidNthValue, "22016")        \
  X(kInvalidEscapeCharacter, "22019") \
  X(kInvalidRegex, "2201B")           \
  X(kInvalidLogarithm, "2201E")       \
  X(kInvalidPower, "2201F")           \
  X(kInvalidWidthBucket, "2201G")     \
  X(kNegativeLimit, "2201W")          \
  X(kNegativeOffset, "2201X")         \
  X(kInvalidEncoding, "22021")        \
  X(kInvalidArgument, "22023")        \
  X(kInvalidEscape, "22025")          \
  X(kSubscriptOutOfRange, "2202E")    \
  X(kInvalidSample, "2202H")          \
  X(kInvalidText, "22P02")            \
  X(kNotNullViolation, "23502")       \
  X(kUniqueViolation, "23505")        \
  X(kCheckViolation, "23514")         \
  X(kInvalidCursorState, "24000")     \
  X(kActiveTransaction, "25001")      \
  X(kReadOnlyTransaction, "25006")    \
  X(kNoTransaction, "25P01")          \
  X(kFailedTransaction, "25P02")      \
  X(kDependentObjects, "2BP01")       \
  X(kUnknownSchema, "3F000")          \
  X(kSerializationFailure, "40001")   \
  X(kPermissionDenied, "42501")       \
  X(kSyntax, "42601")                 \
  X(kDuplicateColumn, "42701")        \
  X(kAmbiguousColumn, "42702")        \
  X(kUnknownColumn, "42703")          \
  X(kUnknownObject, "42704")          \
  X(kDuplicateObject, "42710")        \
  X(kDuplicateAlias, "42712")         \
  X(kAmbiguousFunction, "42725")      \
  X(kGrouping, "42803")               \
  X(kTypeMismatch, "42804")           \
  X(kWrongObjectType, "42809")        \
  X(kCannotCast, "42846")             \
  X(kUnknownFunction, "42883")        \
  X(kUnknownTable, "42P01")           \
  X(kUnknownParameter, "42P02")       \
  X(kDuplicateTable, "42P07")         \
  X(kInvalidColumnReference, "42P10") \
  X(kInvalidTableDefinition, "42P16") \
  X(kInvalidDefinition, "42P17")      \
  X(kIndeterminateType, "42P18")      \
  X(kInvalidRecursion, "42P19")       \
  X(kWindowing, "42P20")              \
  X(kOutOfMemory, "53200")            \
  X(kLimitExceeded, "54000")          \
  X(kTooComplex, "54001")             \
  X(kInvalidState, "55000")           \
  X(kCancelled, "57014")              \
  X(kIo, "58030")                     \
  X(kFileNotFound, "58P01")           \
  X(kInternal, "XX000")               \
  X(kCorruptData, "XX001")

enum class ErrorCode : uint8_t {
#define SWATHE_NAME(name, state) name,
  SWATHE_ERROR_CODES(SWATHE_NAME)
#undef SWATHE_NAME
};

class SqlError : public std::exception {
 public:
  template <class... Args>
  SqlError(ErrorCode code, Span span, fmt::format_string<Args...> format, Args&&... args)
      : code_(code), span_(span), message_(fmt::format(format, std::forward<Args>(args)...)) {}

  template <class... Args>
  SqlError(ErrorCode code, fmt::format_string<Args...> format, Args&&... args)
      : SqlError(code, Span{}, format, std::forward<Args>(args)...) {}

  /// Adds `did you mean "name"?`, unless the name is empty.
  SqlError with_suggestion(std::string_view name) &&;
  SqlError with_hint(std::string hint) &&;
  /// Points the error at `span`, replacing any earlier place.
  SqlError at(Span span) &&;

  const char* what() const noexcept override { return message_.c_str(); }
  ErrorCode code() const { return code_; }
  std::string_view sqlstate() const;
  Span span() const { return span_; }
  const std::string& hint() const { return hint_; }

  /// True if a row's values caused it. These are the errors that guards protect against.
  bool is_data_error() const;

 private:
  ErrorCode code_;
  Span span_;
  std::string message_;
  std::string hint_;
};

[[noreturn]] void fail_check(const char* condition, const char* file, int line);

#define SWATHE_CHECK(condition)                                                                  \
  (__builtin_expect(!(condition), 0) ? ::swathe::fail_check(#condition, __FILE_NAME__, __LINE__) \
                                     : void())

#define SWATHE_UNREACHABLE() ::swathe::fail_check("unreachable", __FILE_NAME__, __LINE__)

}  // namespace swathe
