#include "functions/regex/regex.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "functions/row_function.h"
#include "vector/mask.h"

namespace swathe {
namespace {

constexpr size_t kCachedPatterns = 32;
constexpr int kSearchesToSkip = 7;
/// About a second's worth of steps.
constexpr int64_t kLastResortBudget = int64_t{1} << 28;

int64_t budget_for_groups(uint32_t match_size) { return 100'000 + 64 * int64_t{match_size}; }

/// Appends the node in RE2's syntax. False if that has no way to say it.
bool write_for_re2(const RegexNode& node, std::string& out) {
  static constexpr std::string_view kAnchors[] = {"\\A", "\\z", "(?m:^)", "(?m:$)"};
  const auto to = std::back_inserter(out);
  if (node.kind == RegexNode::kLook || node.kind == RegexNode::kBackReference) return false;
  if (node.kind == RegexNode::kAnchor) {
    if (node.anchor < std::size(kAnchors)) out += kAnchors[node.anchor];
    return node.anchor < std::size(kAnchors);
  }
  if (node.kind == RegexNode::kSet) {
    out += node.set.runs().empty() ? "[^\\x00-\\x{10ffff}" : "[";
    for (const auto& [first, last] : node.set.runs())
      fmt::format_to(to, "\\x{{{:x}}}-\\x{{{:x}}}", first, last);
    out += ']';
    return true;
  }
  out += node.kind == RegexNode::kGroup ? "(" : "(?:";
  for (const RegexNode& child : node.children) {
    if (node.kind == RegexNode::kChoice && &child != node.children.data()) out += '|';
    if (!write_for_re2(child, out)) return false;
  }
  out += ')';
  if (node.kind == RegexNode::kRepeat) {
    fmt::format_to(to, "{{{},{}}}{}", node.min,
                   node.max == RegexNode::kUnbounded ? "" : std::to_string(node.max),
                   node.preference == RegexNode::kShortest ? "?" : "");
  }
  return true;
}

/// The parts that a match has one after the other.
void list_parts(const RegexNode& node, std::vector<const RegexNode*>& parts) {
  if (node.kind != RegexNode::kSequence && node.kind != RegexNode::kGroup)
    return parts.push_back(&node);
  for (const RegexNode& child : node.children) list_parts(child, parts);
}

/// Keeps the plain characters, and turns all else into `%`.
std::optional<LikePattern> outline_of(const RegexNode& root, bool& decides) {
  std::vector<const RegexNode*> parts;
  list_parts(root, parts);
  const auto is_anchor = [&](size_t i, RegexNode::Anchor anchor) {
    return i < parts.size() && parts[i]->kind == RegexNode::kAnchor && parts[i]->anchor == anchor;
  };
  const bool from_start = is_anchor(0, RegexNode::kTextStart),
             to_end = is_anchor(parts.size() - 1, RegexNode::kTextEnd);
  std::string like = from_start ? "" : "%";
  size_t run = 0, longest_run = 0;
  for (size_t i = from_start; i + to_end < parts.size(); ++i) {
    const RegexNode& part = *parts[i];
    const std::optional<std::string> character = part.set.only_character();
    like += character ? "\\" + *character : "%";
    longest_run = std::max(longest_run, run = character ? run + 1 : 0);
    decides &=
        character || (part.kind == RegexNode::kRepeat && part.min == 0 &&
                      part.max == RegexNode::kUnbounded && part.children[0].set.is_everything());
  }
  if (!to_end) like += '%';
  if (!decides && longest_run < 3) return std::nullopt;
  return LikePattern::compile(Bytes(like.data(), like.size()), Bytes("\\", 1));
}

RegexTree parse(Regex::Syntax syntax, std::string_view pattern, std::string_view options) {
  if (syntax == Regex::kSimilar) return parse_regex(similar_to_regex(pattern, options), "");
  RegexTree tree = parse_regex(pattern, options);
  if (syntax == Regex::kWhole) {
    tree.root = {.kind = RegexNode::kSequence,
                 .children = {{.kind = RegexNode::kAnchor, .anchor = RegexNode::kTextStart},
                              tree.root,
                              {.kind = RegexNode::kAnchor, .anchor = RegexNode::kTextEnd}}};
  }
  return tree;
}

struct CacheEntry {
  Regex::Syntax syntax;
  std::string pattern, options;
  std::unique_ptr<Regex> regex;
};

}  // namespace

Regex& Regex::get(Syntax syntax, std::string_view pattern, std::string_view options) {
  thread_local std::vector<CacheEntry> cache;  // The last one used comes first.
  auto entry = std::ranges::find_if(cache, [&](const CacheEntry& known) {
    return known.pattern == pattern && known.options == options && known.syntax == syntax;
  });
  if (entry == cache.end()) {
    auto regex = std::make_unique<Regex>(parse(syntax, pattern, options));
    if (cache.size() == kCachedPatterns) cache.pop_back();
    cache.push_back({syntax, std::string(pattern), std::string(options), std::move(regex)});
    entry = cache.end() - 1;
  }
  if (entry != cache.begin()) std::rotate(cache.begin(), entry, entry + 1);
  return *cache[0].regex;
}

Regex::Regex(RegexTree tree)
    : tree_(std::move(tree)),
      program_(tree_),
      backtracker_(program_),
      found_(backtracker_.found()) {
  outline_ = outline_of(tree_.root, outline_decides_);
}

Regex::~Regex() = default;

const re2::RE2* Regex::automaton() {
  if (automaton_) return automaton_->get();
  std::unique_ptr<RE2> compiled;
  if (std::string pattern; write_for_re2(tree_.root, pattern)) {
    RE2::Options options(RE2::Quiet);
    options.set_longest_match(true);
    compiled = std::make_unique<RE2>(pattern, options);
    if (!compiled->ok()) compiled = nullptr;
  }
  return automaton_.emplace(std::move(compiled)).get();
}

Array<uint8_t> Regex::sift(std::span<const String> strings) {
  constexpr size_t kRowsBeforeSieve = 256;
  const Array<uint8_t> verdicts(strings.size(), 1);
  if (outline_) outline_->match(strings, verdicts.data());
  if (outline_decides_) return verdicts;
  const size_t open = count_set(verdicts);
  for (uint8_t& verdict : verdicts) verdict *= kMayHaveMatch;
  if (4 * open < strings.size()) return verdicts;
  rows_sifted_ += strings.size();
  if (!sieve_ && rows_sifted_ >= kRowsBeforeSieve) sieve_ = RegexSieve::of(program_);
  if (sieve_ && *sieve_) (*sieve_)->sift(strings, verdicts.data());
  return verdicts;
}

bool Regex::find(std::string_view text, uint32_t from) {
  const bool shortest = tree_.root.preference == RegexNode::kShortest;
  if (!search(text, from, shortest ? MatchGoal::kShortest : MatchGoal::kLongest)) return false;
  // If this runs out of steps, the groups stay as the search left them.
  if (program_.has_units)
    backtracker_.dissect(text, begin(), end(), true, budget_for_groups(end() - begin()));
  return true;
}

bool Regex::search(std::string_view text, uint32_t from, MatchGoal goal) {
  check_cancellation_if_long(text.size() - from);
  if (searches_to_skip_ > 0) {
    --searches_to_skip_;
    return search_with_automaton(text, from, goal);
  }
  // RE2 is quick to say whether there is a match, and slower to say where.
  const int64_t size = text.size() - from;
  auto verdict =
      backtracker_.search(text, from, goal, goal == MatchGoal::kAny ? 12 + size / 8 : 64 + size);
  if (verdict == Backtracker::kGaveUp && automaton()) {
    searches_to_skip_ = kSearchesToSkip;
    return search_with_automaton(text, from, goal);
  }
  if (verdict == Backtracker::kGaveUp)
    verdict = backtracker_.search(text, from, goal, kLastResortBudget);
  if (verdict == Backtracker::kGaveUp)
    throw RowError{ErrorCode::kInvalidRegex, "the regular expression is too complex for this text"};
  return verdict == Backtracker::kMatch;
}

bool Regex::search_with_automaton(std::string_view text, uint32_t from, MatchGoal goal) {
  // RE2 cannot be interrupted, and at worst runs all of its program for each byte.
  const RE2& re2 = *automaton();
  check_cancellation_if_long((text.size() - from) * re2.ProgramSize() / 4);
  const re2::StringPiece whole(text.data(), text.size());
  re2::StringPiece match;
  if (!re2.Match(whole, from, text.size(), RE2::UNANCHORED, &match, goal != MatchGoal::kAny))
    return false;
  if (goal == MatchGoal::kAny) return true;

  const uint32_t begin = match.data() - text.data();
  uint32_t end = begin + match.size();
  // RE2 cannot look for the shortest match, but it can tell whether one ends by a given place.
  for (uint32_t least = begin; goal == MatchGoal::kShortest && least < end;) {
    check_cancellation_if_long(least - begin);
    const uint32_t middle = least + std::min((end - least) / 2, least - begin + 16);
    const bool ends = re2.Match(whole, begin, middle, RE2::ANCHOR_START, nullptr, 0);
    ends ? end = middle : least = middle + 1;
  }
  found_[0] = begin, found_[1] = end;
  if (group_count() == 0 ||
      backtracker_.dissect(text, begin, end, false, budget_for_groups(end - begin)) ==
          Backtracker::kMatch)
    return true;

  std::vector<re2::StringPiece> groups(group_count() + 1);
  re2.Match(whole, begin, end, RE2::ANCHOR_BOTH, groups.data(), static_cast<int>(groups.size()));
  for (size_t i = 1; i < groups.size(); ++i) {
    found_[2 * i] = groups[i].data() ? groups[i].data() - text.data() : kNoPosition;
    found_[2 * i + 1] = found_[2 * i] + groups[i].size();
  }
  return true;
}

}  // namespace swathe
