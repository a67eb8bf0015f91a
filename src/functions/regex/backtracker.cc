#include "functions/regex/backtracker.h"

#include <algorithm>
#include <utility>

#include "functions/unicode.h"

namespace swathe {
namespace {

using Set = RegexProgram::Set;

constexpr size_t kDeepestStack = size_t{1} << 20, kMostVisitedBits = size_t{1} << 28;
constexpr size_t kFirstStack = 64, kLargestKeptStack = 4096;
constexpr int64_t kStepsPerCheck = kLongWork;

}  // namespace

Backtracker::Backtracker(const RegexProgram& program)
    : program_(program),
      slots_(program.slot_count),
      found_(program.slot_count),
      stack_(kFirstStack) {}

void Backtracker::begin(std::string_view text, bool by_units, int64_t budget) {
  planned_unit_ = 0;
  text_ = text, by_units_ = by_units, budget_ = budget, depth_ = 0;
  check_below_ = budget - kStepsPerCheck;
  std::ranges::fill(slots_, kNoPosition);
  // With units or back references, what can follow a place depends on the way there.
  const size_t bits = program_.steps.size() * (text.size() + 1);
  const bool remembers = !by_units && !program_.has_back_references && bits <= kMostVisitedBits;
  remember_below_ = remembers ? budget - 2000 - static_cast<int64_t>(bits / 32) : INT64_MIN;
}

inline void Backtracker::end() {
  if (!visited_.empty()) visited_ = {};
  if (stack_.size() > kLargestKeptStack) stack_ = std::vector<Choice>(kFirstStack);
}

inline void Backtracker::check_cancellation_when_due() {
  if (budget_ >= check_below_) return;
  check_below_ = budget_ - kStepsPerCheck;
  try {
    check_cancellation();
  } catch (...) {
    end();
    throw;
  }
}

Backtracker::Verdict Backtracker::search(std::string_view text, uint32_t from, MatchGoal goal,
                                         int64_t budget) {
  begin(text, false, budget);
  const Window window{0, std::ssize(text), goal};
  const RegexProgram::Start& later = program_.later_start;
  bool matched = false;
  for (uint32_t start = from; budget_ >= 0; ++start) {
    if (start > 0 || !program_.needs_start) {
      if (!program_.starts_later || start > text.size()) break;
      if (!later.anywhere) start = program_.later_bytes.find(text, start);
      if (!may_start(later, start, window)) continue;
    }
    if ((matched = match_at(start, window))) break;
    if (program_.leading_run) start = end_of_run(*program_.leading_run, start);
  }
  end();
  return verdict(matched);
}

Backtracker::Verdict Backtracker::dissect(std::string_view text, uint32_t begin, uint32_t end,
                                          bool by_units, int64_t budget) {
  this->begin(text, by_units, budget);
  const bool matched = match_at(begin, {end, end, MatchGoal::kAny});
  this->end();
  return verdict(matched);
}

inline bool Backtracker::match_at(uint32_t start, Window window) {
  window.low = std::max<int64_t>(window.low, start);
  if (!explore(0, start, window)) return false;
  found_[0] = start;
  return true;
}

/// Follows every path from a step until no better match can be found.
bool Backtracker::explore(uint32_t at, uint32_t position, Window window) {
  const size_t base = depth_;
  bool matched = false;
  do {
    check_cancellation_when_due();
    if (!follow(at, position, window) || position < window.low || position > window.high) continue;
    matched = true;
    if (!window.is_look) {
      for (size_t slot = 2; slot < slots_.size(); ++slot) found_[slot] = slots_[slot];
      found_[1] = position;
    }
    if (window.goal == MatchGoal::kLongest) window.low = int64_t{position} + 1;
    if (window.goal == MatchGoal::kShortest) window.high = int64_t{position} - 1;
    if (window.goal == MatchGoal::kAny || window.low > window.high) break;
  } while (budget_ >= 0 && backtrack(base, at, position, window));
  depth_ = base;
  return matched;
}

/// Takes the first choice at each step. True if that leads to the end of the program.
inline bool Backtracker::follow(uint32_t at, uint32_t& position, const Window& window) {
  for (const Step* const steps = program_.steps.data(); --budget_ >= 0; ++at) {
    const Step& step = steps[at];
    switch (step.kind) {
      case Step::kLiteral:
        if (text_.size() - position < step.literal.size()) return false;
        for (const char c : step.literal) {
          if (text_[position++] != c) return false;
        }
        break;
      case Step::kRun:
        if (!is_first_visit(at, position, window) || !take_run(at, position, window)) return false;
        break;
      case Step::kSplit:
        if (!is_first_visit(at, position, window)) return false;
        push({Choice::kResume, step.lazy ? at + 1 : step.operand, position});
        if (step.lazy) at = step.operand - 1;
        break;
      case Step::kJump: at = step.operand - 1; break;
      case Step::kSave:
      case Step::kClear:
        push({Choice::kRestoreSlot, step.operand, slots_[step.operand]});
        slots_[step.operand] = step.kind == Step::kSave ? position : kNoPosition;
        break;
      case Step::kProgress:
        if (slots_[step.operand] == position) return false;
        break;
      case Step::kAnchor:
        if (!is_at(step.node->anchor, position)) return false;
        break;
      case Step::kLook:
        if (!looks_right(at, position)) return false;
        at = step.operand - 1;
        break;
      case Step::kBackReference:
        if (!take_back_reference(*step.node, position)) return false;
        break;
      case Step::kUnit:
        if (!by_units_ || planned_unit_ != 0 || window.is_look) break;
        plan_unit(at, position, window);
        return false;
      case Step::kUnitEnd:
        if (!by_units_ || window.is_look) break;
        if (planned_unit_ == step.operand) unit_ends_.push_back(position);
        if (planned_unit_ == 0 ? slots_[step.operand] != position : planned_unit_ == step.operand)
          return false;
        break;
      case Step::kMatch: return true;
    }
  }
  return false;
}

inline bool Backtracker::backtrack(size_t base, uint32_t& at, uint32_t& position,
                                   const Window& window) {
  while (depth_ > base) {
    const Choice choice = stack_[--depth_];
    if (choice.kind == Choice::kRestoreSlot) {
      slots_[choice.index] = choice.position;
    } else if (choice.kind == Choice::kResume) {
      at = choice.index, position = choice.position;
      if (position <= window.high) return true;
    } else if (choice.kind == Choice::kEnterUnit) {
      const uint32_t slot = program_.steps[choice.index].operand;
      push({Choice::kRestoreSlot, slot, std::exchange(slots_[slot], choice.limit)});
      at = choice.index + 1, position = choice.position;
      return true;
    } else if (resume_run(choice, position, window)) {
      at = choice.index + 1;
      return true;
    }
  }
  return false;
}

/// Moves the end of a run on to the next place at which what follows may match.
bool Backtracker::resume_run(Choice run, uint32_t& position, const Window& window) {
  const Step& step = program_.steps[run.index];
  const uint32_t before = run.position;
  bool moved = true;
  do {
    if (run.kind == Choice::kShortenRun) {
      if ((moved = run.position > run.limit)) --run.position;
    } else {
      const uint32_t size = size_if_in(program_.sets[step.set], run.position);
      run.position += size;
      moved = size > 0 && run.limit-- > 0 && run.position <= window.high;
    }
  } while (moved && !may_start(program_.starts[step.operand], run.position, window));
  budget_ -= std::abs(int64_t{before} - run.position) / 8;
  if (moved) push(run), position = run.position;
  return moved;
}

inline bool Backtracker::take_run(uint32_t at, uint32_t& position, const Window& window) {
  const Step& step = program_.steps[at];
  const Set& set = program_.sets[step.set];
  for (uint32_t count = 0; count < step.min; ++count) {
    const uint32_t size = size_if_in(set, position);
    if (size == 0) return false;
    position += size;
  }
  if (step.min == step.max) return true;
  if (step.lazy && !step.possessive) {
    push({Choice::kLengthenRun, at, position, step.max - step.min});
    return may_start(program_.starts[step.operand], position, window);
  }

  const uint32_t shortest = position;
  uint32_t end = position, size;
  if (step.max != RegexNode::kUnbounded) {
    for (uint32_t count = step.min; count < step.max && (size = size_if_in(set, end)); ++count)
      end += size;
  } else {
    end = end_of_run(set, end);
    if (!set.is_everything) budget_ -= (end - shortest) / 8;
  }
  position = end;
  if (!step.possessive && end > shortest) push({Choice::kShortenRun, at, end, shortest});
  return true;
}

bool Backtracker::take_back_reference(const RegexNode& node, uint32_t& position) {
  const uint32_t begin = slots_[2 * node.group], end = slots_[2 * node.group + 1];
  if (end == kNoPosition) return false;
  std::string_view wanted = text_.substr(begin, end - begin), rest = text_.substr(position);
  for (; !wanted.empty(); --budget_) {
    if (rest.empty()) return false;
    const int32_t a = take_code_point(wanted), b = take_code_point(rest);
    if (a != b && !(node.any_case && to_lower(a) == to_lower(b))) return false;
  }
  position = text_.size() - rest.size();
  return true;
}

/// Leaves a choice for each end that the unit can have, with the best on top.
void Backtracker::plan_unit(uint32_t at, uint32_t position, const Window& window) {
  const Step& step = program_.steps[at];
  unit_ends_.clear();
  planned_unit_ = step.operand;
  explore(at + 1, position, {position, window.high, MatchGoal::kAny});
  planned_unit_ = 0;
  std::ranges::sort(unit_ends_);
  unit_ends_.erase(std::ranges::unique(unit_ends_).begin(), unit_ends_.end());
  if (step.lazy) std::ranges::reverse(unit_ends_);
  for (const uint32_t end : unit_ends_) push({Choice::kEnterUnit, at, position, end});
}

bool Backtracker::looks_right(uint32_t at, uint32_t position) {
  const Step& step = program_.steps[at];
  const int64_t high = step.node->behind ? position : text_.size();
  const Window window{position, high, MatchGoal::kAny, true};
  bool matched = explore(at + 1, position, window);
  if (step.node->behind) {
    for (uint32_t count = 0; !matched && count < step.max && position > 0 && budget_ >= 0; ++count)
      matched = explore(at + 1, position = previous(position), window);
  }
  return matched != step.node->negated;
}

bool Backtracker::is_at(RegexNode::Anchor anchor, uint32_t position) const {
  const bool first = position == 0, last = position == text_.size();
  switch (anchor) {
    case RegexNode::kTextStart: return first;
    case RegexNode::kTextEnd: return last;
    case RegexNode::kLineStart: return first || text_[position - 1] == '\n';
    case RegexNode::kLineEnd: return last || text_[position] == '\n';
    default: break;
  }
  const auto is_word = [&](uint32_t at) {
    std::string_view rest = text_.substr(at);
    return rest[0] == '_' || is_alphanumeric(take_code_point(rest));
  };
  const bool before = !first && is_word(previous(position)), after = !last && is_word(position);
  if (anchor == RegexNode::kWordStart) return !before && after;
  if (anchor == RegexNode::kWordEnd) return before && !after;
  return (before != after) == (anchor == RegexNode::kWordEdge);
}

inline bool Backtracker::may_start(const RegexProgram::Start& start, uint32_t position,
                                   const Window& window) const {
  const bool may_end = start.anywhere && position >= window.low && position <= window.high;
  if (position == text_.size()) return may_end || start.at_text_end;
  return start.before_byte[byte(position)] || (may_end && !is_continuation(text_[position]));
}

/// A look-around has to answer each time that it is asked, so it is not remembered.
inline bool Backtracker::is_first_visit(uint32_t at, uint32_t position, const Window& window) {
  if (budget_ >= remember_below_ || window.is_look) return true;
  const size_t steps = program_.steps.size(), bit = position * steps + at;
  if (visited_.empty()) visited_ = Array<uint64_t>(steps * (text_.size() + 1) / 64 + 1, 0);
  uint64_t& word = visited_[bit / 64];
  const uint64_t mask = uint64_t{1} << bit % 64;
  return (std::exchange(word, word | mask) & mask) == 0;
}

/// The bytes in the character at `position`, or 0 if there is none or it is not in the set.
inline uint32_t Backtracker::size_if_in(const Set& set, uint32_t position) const {
  if (position == text_.size()) return 0;
  const Set::Answer answer = set.by_byte[byte(position)];
  if (byte(position) < 0x80 || answer == Set::kNo) return answer;
  std::string_view rest = text_.substr(position);
  const int32_t code = take_code_point(rest);
  const bool is_in = answer == Set::kYes || set.characters->contains(code);
  return is_in ? text_.size() - rest.size() - position : 0;
}

inline uint32_t Backtracker::end_of_run(const Set& set, uint32_t position) const {
  if (set.is_everything) return text_.size();
  for (uint32_t size = 1; size > 0; position += size) {
    position = set.stops.find(text_, position);
    size = size_if_in(set, position);
  }
  return position;
}

uint32_t Backtracker::previous(uint32_t position) const {
  do {
    --position;
  } while (position > 0 && is_continuation(text_[position]));
  return position;
}

inline void Backtracker::push(Choice choice) {
  if (depth_ == stack_.size()) [[unlikely]] {
    if (depth_ == kDeepestStack) return void(budget_ = -1);
    stack_.resize(2 * depth_);
  }
  stack_[depth_++] = choice;
}

}  // namespace swathe
