#include "expr/profile.h"

#include <atomic>

namespace swathe {
namespace {

std::atomic<ProgramObserver> current_observer = nullptr;

/// The strategies taken, with their numbers of batches if there was more than one kind.
std::string branch_text(const BranchProfile& branch) {
  const bool mixed = std::ranges::count(branch.batches, 0) + 1 < std::ssize(branch.batches);
  std::string taken;
  for (size_t i = 0; i < kStrategyCount; ++i) {
    if (branch.batches[i] == 0) continue;
    taken.append(taken.empty() ? "" : " + ").append(name_of(static_cast<Strategy>(i)));
    if (mixed) taken += fmt::format(" x{}", branch.batches[i]);
  }
  return fmt::format(" [fails: {}, strategy: {}]", name_of(branch.failure),
                     taken.empty() ? "not reached" : taken);
}

void print(const ExprProfile& node, size_t depth, std::string& text) {
  text.append(3 * depth, ' ').append(node.name);
  if (node.repeat) {
    text += fmt::format(" -> {} [CSE #{}]", node.type.to_string(), node.number);
  } else {
    text += fmt::format(" [cpu time: {}, rows: {}] -> {} [#{}]", duration_text(node.nanoseconds),
                        node.rows, node.type.to_string(), node.number);
  }
  if (node.branch) text += branch_text(*node.branch);
  text += '\n';
  for (const ExprProfile& operand : node.operands) print(operand, depth + 1, text);
}

}  // namespace

std::string duration_text(uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (time < 1e3) return fmt::format("{}ns", nanoseconds);
  if (time < 1e6) return fmt::format("{:.2f}us", time / 1e3);
  return time < 1e9 ? fmt::format("{:.2f}ms", time / 1e6) : fmt::format("{:.2f}s", time / 1e9);
}

std::string_view name_of(Strategy strategy) {
  constexpr std::string_view kNames[kStrategyCount] = {"eager", "mask", "scatter", "all rows"};
  return kNames[static_cast<size_t>(strategy)];
}

std::string_view name_of(FailureClass failure) {
  constexpr std::string_view kNames[] = {"never", "on non-NULL input", "on any row"};
  return kNames[static_cast<size_t>(failure)];
}

std::string to_string(std::span<const ExprProfile> trees) {
  std::string text;
  for (const ExprProfile& tree : trees) {
    if (!text.empty()) text += '\n';
    print(tree, 0, text);
  }
  return text;
}

void observe_programs(ProgramObserver observer) { current_observer = observer; }

ProgramObserver program_observer() { return current_observer; }

void report_to_observer(const std::function<std::vector<ExprProfile>()>& make_trees) noexcept {
  try {
    if (const ProgramObserver observer = program_observer()) observer(make_trees());
  } catch (const std::exception&) {
    return;  // A report that could not be made is no reason to abort.
  }
}

}  // namespace swathe
