// What an expression program did, node by node, in the form that the user wrote it.
#pragma once

#include <array>
#include <optional>

#include "expr/analysis.h"

namespace swathe {

/// How an operand that only some rows reach is evaluated.
enum class Strategy : uint8_t {
  kEager,    ///< On every row.
  kMask,     ///< On every row, with its inputs NULL in the rows that do not reach it.
  kScatter,  ///< On a copy of the rows that reach it.
  kDirect,   ///< As it stands, because every row of the batch reaches it.
};

inline constexpr size_t kStrategyCount = 4;

std::string_view name_of(Strategy strategy);
std::string_view name_of(FailureClass failure);

struct BranchProfile {
  FailureClass failure = FailureClass::kNever;
  /// How many batches took each Strategy. One in which no row reaches the branch takes none.
  std::array<uint64_t, kStrategyCount> batches{};
};

struct ExprProfile {
  /// `plus`, `AND`, `c0` or `3:BIGINT`; for a repeat, the whole call, such as `plus(c0, c1)`.
  std::string name;
  Type type;
  /// Counts from 1 through all trees of a program. A repeat has the number of its original.
  uint32_t number = 0;
  /// A shared subexpression seen before. It has no figures or operands of its own.
  bool repeat = false;
  uint64_t nanoseconds = 0;  ///< Not counting the operands'.
  uint64_t rows = 0;
  uint64_t batches = 0;
  /// Set where a lazily evaluated part begins.
  std::optional<BranchProfile> branch;
  std::vector<ExprProfile> operands;
};

/// Such as `83.77us`.
std::string duration_text(uint64_t nanoseconds);

/// A line for each node, such as `plus [cpu time: 83.77us, rows: 1024] -> BIGINT [#2]`, with an
/// empty line between trees.
std::string to_string(std::span<const ExprProfile> trees);

/// Receives the profile of each program that has one, when the program is destroyed and on the
/// thread that destroys it.
using ProgramObserver = void (*)(std::span<const ExprProfile> trees);

/// Sets the process's one observer, or with null removes it.
void observe_programs(ProgramObserver observer);
ProgramObserver program_observer();
/// Does nothing if there is no observer.
void report_to_observer(const std::function<std::vector<ExprProfile>()>& make_trees) noexcept;

}  // namespace swathe
