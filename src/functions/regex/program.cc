#include "functions/regex/program.h"

#include <map>

#include "functions/row_function.h"

namespace swathe {
namespace {

using Step = RegexProgram::Step;
using Set = RegexProgram::Set;
using Start = RegexProgram::Start;

constexpr size_t kMostSteps = 20'000, kMostNodesVisited = 1'000'000;
/// Past this many steps, the search for what can come first gives up and allows anything.
constexpr size_t kMostStepsAhead = 200;

/// The fewest and the most characters that a node takes.
struct Width {
  uint64_t min = 0, max = 0;
};

Width width_of(const RegexNode& node) {
  constexpr uint64_t kLimit = RegexNode::kUnbounded;
  if (node.kind == RegexNode::kSet) return {1, 1};
  if (node.kind == RegexNode::kBackReference) return {0, kLimit};
  if (node.kind == RegexNode::kLook) return {};
  const bool choice = node.kind == RegexNode::kChoice;
  Width all{choice ? kLimit : 0, 0};
  for (const RegexNode& child : node.children) {
    const auto [min, max] = width_of(child);
    all = choice ? Width{std::min(all.min, min), std::max(all.max, max)}
                 : Width{std::min(all.min + min, kLimit), std::min(all.max + max, kLimit)};
  }
  return {std::min(all.min * node.min, kLimit), std::min(all.max * node.max, kLimit)};
}

bool has_one_width(const RegexNode& node) {
  const Width width = width_of(node);
  return width.min == width.max;
}

/// Whether backtracking comes upon the node's ends in the order in which it prefers them.
bool ends_in_order(const RegexNode& node) {
  if (has_one_width(node)) return true;
  if (node.kind == RegexNode::kChoice) return false;
  if (node.kind == RegexNode::kRepeat) return has_one_width(node.children[0]);
  const auto varying = std::ranges::count_if(node.children, std::not_fn(has_one_width));
  return varying <= 1 && std::ranges::all_of(node.children, ends_in_order);
}

void list_groups(const RegexNode& node, std::vector<uint32_t>& groups) {
  if (node.kind == RegexNode::kGroup) groups.push_back(node.group);
  for (const RegexNode& child : node.children) list_groups(child, groups);
}

Set make_set(const CharSet& characters) {
  const auto& runs = characters.runs();
  const bool none_wide = runs.empty() || runs.back().last < 0x80;
  const bool all_wide =
      !none_wide && runs.back().first <= 0x80 && runs.back().last == kLastCodePoint;
  Set set{.characters = &characters, .is_everything = characters.is_everything()};
  set.by_byte.fill(all_wide ? Set::kYes : none_wide ? Set::kNo : Set::kLookUp);
  for (int32_t c = 0; c < 0x80; ++c) set.by_byte[c] = characters.contains(c) ? Set::kYes : Set::kNo;
  std::array<bool, 256> stops{};
  for (size_t byte = 0; byte < 256; ++byte) stops[byte] = set.by_byte[byte] != Set::kYes;
  set.stops = ByteRanges(stops);
  return set;
}

class Compiler {
 public:
  explicit Compiler(RegexProgram& program)
      : program_(program), steps_(program.steps), has_groups_(program.slot_count > 2) {}

  void compile(const RegexNode& node) {
    if (steps_.size() > kMostSteps || ++visited_ > kMostNodesVisited)
      throw RowError{ErrorCode::kInvalidRegex, "the regular expression is too large"};
    switch (node.kind) {
      case RegexNode::kSet: return compile_run(node, 1, 1, false);
      case RegexNode::kSequence: return compile_sequence(node);
      case RegexNode::kChoice: return compile_choice(node);
      case RegexNode::kRepeat: return compile_repeat(node);
      case RegexNode::kGroup:
        if (saves_groups_) add({Step::kSave, 2 * node.group});
        compile(node.children[0]);
        if (saves_groups_) add({Step::kSave, 2 * node.group + 1});
        return;
      case RegexNode::kAnchor: add({.kind = Step::kAnchor, .node = &node}); return;
      case RegexNode::kLook: return compile_look(node);
      case RegexNode::kBackReference: add({.kind = Step::kBackReference, .node = &node}); return;
    }
  }

 private:
  uint32_t add(Step step) {
    steps_.push_back(std::move(step));
    return steps_.size() - 1;
  }
  void point_here(uint32_t step) { steps_[step].operand = steps_.size(); }

  void compile_run(const RegexNode& node, uint32_t min, uint32_t max, bool lazy) {
    const auto [known, is_new] = sets_.emplace(&node, program_.sets.size());
    if (is_new) program_.sets.push_back(make_set(node.set));
    add({.kind = Step::kRun, .lazy = lazy, .set = known->second, .min = min, .max = max});
  }

  /// PostgreSQL lets each part, from the left, take as much or as little as it prefers.
  void compile_part(const RegexNode& node) {
    if (!has_groups_ || !saves_groups_ || ends_in_order(node)) return compile(node);
    as_unit(node.preference == RegexNode::kShortest, [&] { compile(node); });
  }

  void as_unit(bool lazy, const std::function<void()>& compile_body) {
    const uint32_t slot = program_.slot_count++;
    program_.has_units = true;
    add({Step::kUnit, slot, lazy});
    compile_body();
    add({Step::kUnitEnd, slot});
  }

  void compile_sequence(const RegexNode& node) {
    // The last part that varies takes whatever is left.
    const auto last = std::find_if_not(node.children.rbegin(), node.children.rend(), has_one_width);
    bool after_literal = false;
    for (const RegexNode& child : node.children) {
      const std::optional<std::string> character = child.set.only_character();
      if (character) {
        if (!after_literal) add({Step::kLiteral});
        steps_.back().literal += *character;
      } else {
        last != node.children.rend() && &child < &*last ? compile_part(child) : compile(child);
      }
      after_literal = character.has_value();
    }
  }

  void compile_choice(const RegexNode& node) {
    std::vector<uint32_t> exits;
    for (const RegexNode& branch : std::span(node.children).first(node.children.size() - 1)) {
      const uint32_t split = add({Step::kSplit});
      compile(branch);
      exits.push_back(add({Step::kJump}));
      point_here(split);
    }
    compile(node.children.back());
    for (const uint32_t exit : exits) point_here(exit);
  }

  void compile_look(const RegexNode& node) {
    const auto longest = static_cast<uint32_t>(width_of(node.children[0]).max);
    const uint32_t look = add({.kind = Step::kLook, .max = longest, .node = &node});
    compile(node.children[0]);
    add({Step::kMatch});
    point_here(look);
  }

  void compile_repeat(const RegexNode& node) {
    const RegexNode& body = node.children[0];
    const bool lazy = node.preference == RegexNode::kShortest;
    if (body.kind == RegexNode::kSet) return compile_run(body, node.min, node.max, lazy);
    std::vector<uint32_t> groups;
    if (saves_groups_) list_groups(body, groups);
    if (groups.empty() || node.min == 0 || program_.has_back_references)
      return compile_loop(body, node.min, node.max, lazy, groups);
    // As in PostgreSQL, the rounds before the last take their share first, and capture nothing.
    if (node.max > 1) {
      saves_groups_ = false;
      as_unit(lazy, [&] {
        compile_loop(body, node.min - 1, node.max - (node.max != RegexNode::kUnbounded), lazy, {});
      });
      saves_groups_ = true;
    }
    compile(body);
  }

  /// Only the last round's `groups` count.
  void compile_loop(const RegexNode& body, uint32_t min, uint32_t max, bool lazy,
                    const std::vector<uint32_t>& groups) {
    const auto round = [&] {
      for (const uint32_t group : groups) add({Step::kClear, 2 * group + 1});
      max == 1 ? compile(body) : compile_part(body);
    };
    for (uint32_t i = 0; i < min; ++i) round();
    const bool may_be_empty = width_of(body).min == 0, endless = max == RegexNode::kUnbounded;
    std::vector<uint32_t> exits;
    // Only a first round may be empty, so an endless loop that could be has that one apart.
    const uint32_t written = endless ? std::max<uint32_t>(min, may_be_empty) + 1 : max;
    for (uint32_t i = min; i < written; ++i) {
      // Between no round and an empty one, it is the body's preference that decides.
      const bool by_body = i == 0 && may_be_empty;
      exits.push_back(add({.kind = Step::kSplit,
                           .lazy = by_body ? body.preference == RegexNode::kShortest : lazy}));
      const bool checked = may_be_empty && i > 0;
      const uint32_t slot = checked ? program_.slot_count++ : 0;
      if (checked) add({Step::kSave, slot});
      round();
      if (checked) add({Step::kProgress, slot});
    }
    if (endless) add({Step::kJump, exits.back()});
    for (const uint32_t exit : exits) point_here(exit);
  }

  RegexProgram& program_;
  std::vector<Step>& steps_;
  std::map<const RegexNode*, uint32_t> sets_;
  bool has_groups_, saves_groups_ = true;
  size_t visited_ = 0;
};

/// With `later`, leaves out what needs the start of the text.
Start start_of(const RegexProgram& program, uint32_t first, bool later) {
  Start start;
  std::vector<uint32_t> reached{first};
  const auto reach = [&](uint32_t at) {
    if (std::ranges::find(reached, at) == reached.end()) reached.push_back(at);
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    const uint32_t at = reached[i];
    const Step& step = program.steps[at];
    if (step.kind == Step::kBackReference || i > kMostStepsAhead) {
      start.before_byte.fill(true);
      start.anywhere = start.at_text_end = true;
      break;
    }
    switch (step.kind) {
      case Step::kLiteral: start.before_byte[static_cast<uint8_t>(step.literal[0])] = true; break;
      case Step::kRun:
        for (size_t byte = 0; byte < 256; ++byte)
          start.before_byte[byte] |= program.sets[step.set].by_byte[byte] != Set::kNo;
        if (step.min == 0) reach(at + 1);
        break;
      case Step::kSplit: reach(at + 1), reach(step.operand); break;
      case Step::kJump:
      case Step::kLook: reach(step.operand); break;
      case Step::kMatch: start.anywhere = true; break;
      case Step::kAnchor:
        if (step.node->anchor == RegexNode::kTextEnd) {
          start.at_text_end = true;
        } else if (step.node->anchor != RegexNode::kTextStart || !later) {
          reach(at + 1);
        }
        break;
      default: reach(at + 1);
    }
  }
  // No match starts within a character.
  std::fill(start.before_byte.begin() + 0x80, start.before_byte.begin() + 0xc0, false);
  return start;
}

bool has_back_reference(const RegexNode& node) {
  return node.kind == RegexNode::kBackReference ||
         std::ranges::any_of(node.children, has_back_reference);
}

}  // namespace

RegexProgram::RegexProgram(const RegexTree& tree)
    : has_back_references(has_back_reference(tree.root)), slot_count(2 * tree.group_count + 2) {
  Compiler(*this).compile(tree.root);
  steps.push_back({Step::kMatch});
  for (uint32_t at = 0; at < steps.size(); ++at) {
    Step& step = steps[at];
    if (step.kind != Step::kRun || step.min == step.max) continue;
    step.operand = starts.size();
    const Start& next = starts.emplace_back(start_of(*this, at + 1, false));
    step.possessive = !next.anywhere;
    for (size_t byte = 0; byte < 256; ++byte)
      step.possessive &= !next.before_byte[byte] || sets[step.set].by_byte[byte] == Set::kNo;
  }
  const Step& first = *std::ranges::find_if(
      steps, [](const Step& step) { return step.kind != Step::kSave && step.kind != Step::kUnit; });
  if (first.kind == Step::kRun && first.max == RegexNode::kUnbounded && !has_back_references)
    leading_run = &sets[first.set];
  later_start = start_of(*this, 0, true);
  needs_start = std::ranges::any_of(steps, [](const Step& step) {
    return step.kind == Step::kAnchor && step.node->anchor == RegexNode::kTextStart;
  });
  later_bytes = ByteRanges(later_start.before_byte);
  starts_later = later_start.anywhere || later_start.at_text_end ||
                 std::ranges::count(later_start.before_byte, true) > 0;
}

}  // namespace swathe
