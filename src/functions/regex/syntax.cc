#include "functions/regex/syntax.h"

#include "functions/row_function.h"
#include "functions/text_reader.h"
#include "functions/unicode.h"

namespace swathe {
namespace {

using enum RegexNode::Kind;
using enum RegexNode::Anchor;
using enum RegexNode::Preference;

constexpr int kDeepestNesting = 100;
constexpr int64_t kLargestCount = 255;

[[noreturn]] void reject(std::string_view reason) {
  throw RowError{ErrorCode::kInvalidRegex, fmt::format("invalid regular expression ({})", reason)};
}

struct Flags {
  bool any_case = false, literal = false, expanded = false;
  bool newline_stops = false;    ///< `.` and `[^x]` do not match it.
  bool newline_anchors = false;  ///< `^` and `$` match beside it.

  /// False if there is no such flag.
  bool set(char flag) {
    switch (flag) {
      case 'c':
      case 'i': any_case = flag == 'i'; return true;
      case 't':
      case 'x': expanded = flag == 'x'; return true;
      case 'q': literal = true; return true;
      case 'b':
      case 'e':
        throw RowError{ErrorCode::kNotSupported,
                       fmt::format("the regular expression flag \"{}\" is not supported", flag)};
      case 'm':
      case 'n':
      case 'p':
      case 's':
      case 'w':
        newline_stops = flag != 's' && flag != 'w';
        newline_anchors = flag != 's' && flag != 'p';
        return true;
      default: return false;
    }
  }
};

RegexNode anchor_node(RegexNode::Anchor anchor) { return {.kind = kAnchor, .anchor = anchor}; }

class Parser {
 public:
  Parser(std::string_view pattern, Flags flags) : rest_(pattern), flags_(flags) {}

  RegexTree parse() && {
    if (!flags_.literal) take_prefixes();
    RegexNode root{kSequence};
    if (flags_.literal) {
      while (!rest_.empty()) root.children.push_back(character_node(take_code_point(rest_)));
    } else {
      root = choice();
    }
    if (!rest_.empty()) reject("parentheses are not balanced");
    return {std::move(root), static_cast<uint32_t>(closed_.size())};
  }

 private:
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  /// Takes the text up to `end`, and that too.
  std::optional<std::string_view> take_until(std::string_view end) {
    const std::string_view taken = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(taken.size());
    return take(end) ? std::optional(taken) : std::nullopt;
  }

  /// Nothing if there are fewer than `least` digits. Sticks above the last code point.
  std::optional<int32_t> take_number(int base, size_t least, size_t most) {
    int32_t value = 0;
    size_t count = 0;
    for (; count < most; ++count, rest_.remove_prefix(1)) {
      const int digit = TextReader::is_digit(peek())    ? peek() - '0'
                        : TextReader::is_letter(peek()) ? (peek() | 0x20) - 'a' + 10
                                                        : base;
      if (digit >= base) break;
      value = std::min(value * base + digit, kLastCodePoint + 1);
    }
    return count >= least ? std::optional(value) : std::nullopt;
  }

  void take_prefixes() {
    flags_.literal = take("***=");
    if (flags_.literal) return;
    take("***:");
    if (!rest_.starts_with("(?") || !TextReader::is_letter(peek(2))) return;
    for (take("(?"); !take(")"); rest_.remove_prefix(1)) {
      if (!flags_.set(peek())) reject("an embedded flag is unknown");
    }
  }

  void skip_blanks() {
    while (flags_.expanded && (TextReader::is_space(peek()) || peek() == '#'))
      peek() == '#' ? void(take_until("\n")) : rest_.remove_prefix(1);
  }
  void skip_comments() {
    for (skip_blanks(); take("(?#"); skip_blanks()) take_until(")");
  }

  RegexNode choice() {
    RegexNode node{kChoice, kLongest};
    do {
      node.children.push_back(sequence());
    } while (take("|"));
    return node.children.size() == 1 ? std::move(node.children[0]) : std::move(node);
  }

  RegexNode sequence() {
    RegexNode node{kSequence};
    for (skip_comments(); !rest_.empty() && peek() != '|' && peek() != ')'; skip_comments()) {
      RegexNode next = atom();
      if (next.kind != kAnchor && next.kind != kLook) next = quantified(std::move(next));
      if (node.preference == kNone) node.preference = next.preference;
      node.children.push_back(std::move(next));
    }
    return node;
  }

  /// A brace is an ordinary character unless a digit follows.
  bool take_count_brace() {
    const std::string_view before = rest_;
    if (!take("{")) return false;
    skip_blanks();
    if (TextReader::is_digit(peek())) return true;
    rest_ = before;
    return false;
  }

  std::optional<uint32_t> take_count() {
    skip_blanks();
    const std::optional<int32_t> count = take_number(10, 1, SIZE_MAX);
    if (count > kLargestCount) reject("a count is above 255");
    skip_blanks();
    return count;
  }

  RegexNode quantified(RegexNode operand) {
    skip_comments();
    RegexNode node{.kind = kRepeat, .max = RegexNode::kUnbounded};
    bool has_range = true;
    if (take("*")) {
      node.min = 0;
    } else if (take("?")) {
      node.min = 0, node.max = 1;
    } else if (take_count_brace()) {
      node.min = *take_count();
      has_range = take(",");
      node.max = has_range ? take_count().value_or(RegexNode::kUnbounded) : node.min;
      if (!take("}")) reject("braces are not balanced");
      if (node.min > node.max) reject("the counts are the wrong way round");
    } else if (!take("+")) {
      return operand;
    }
    node.preference = take("?") ? kShortest : kLongest;
    if (!has_range) node.preference = operand.preference;
    if (node.max == 0) node.preference = kNone;
    node.children.push_back(std::move(operand));
    return node;
  }

  RegexNode atom() {
    if (take("*") || take("+") || take("?") || take_count_brace())
      reject("a quantifier has nothing to repeat");
    if (take("(")) return parenthesized();
    if (take("^")) return anchor_node(flags_.newline_anchors ? kLineStart : kTextStart);
    if (take("$")) return anchor_node(flags_.newline_anchors ? kLineEnd : kTextEnd);
    if (take("[[:<:]]")) return anchor_node(kWordStart);
    if (take("[[:>:]]")) return anchor_node(kWordEnd);
    if (take("[")) return {.kind = kSet, .set = bracket()};
    if (take(".")) return {.kind = kSet, .set = all_but({})};
    return take("\\") ? escape() : character_node(take_code_point(rest_));
  }

  RegexNode parenthesized() {
    if (++depth_ > kDeepestNesting) reject("it is nested too deeply");
    RegexNode node{kLook};
    node.behind = rest_.starts_with("?<");
    node.negated = take("?!") || take("?<!");
    if (!node.negated && !take("?=") && !take("?<="))
      node.kind = take("?:") || look_depth_ > 0 ? kSequence : kGroup;
    if (node.kind == kGroup) closed_.push_back(false), node.group = closed_.size();

    look_depth_ += node.kind == kLook;
    node.children.push_back(choice());
    look_depth_ -= node.kind == kLook;
    if (!take(")")) reject("parentheses are not balanced");
    if (node.kind == kGroup) closed_[node.group - 1] = true;
    if (node.kind != kLook) node.preference = node.children[0].preference;
    --depth_;
    return node;
  }

  RegexNode escape() {
    static constexpr std::pair<std::string_view, RegexNode::Anchor> kAnchors[] = {
        {"A", kTextStart}, {"Z", kTextEnd},  {"m", kWordStart},
        {"M", kWordEnd},   {"y", kWordEdge}, {"Y", kNoWordEdge}};
    for (const auto& [letter, anchor] : kAnchors) {
      if (take(letter)) return anchor_node(anchor);
    }
    if (std::optional<CharSet> set = class_escape()) return {.kind = kSet, .set = std::move(*set)};
    if (const std::optional<uint32_t> group = take_group_number()) {
      if (*group > closed_.size() || !closed_[*group - 1] || look_depth_ > 0)
        reject("a back reference has no group");
      return {.kind = kBackReference, .group = *group, .any_case = flags_.any_case};
    }
    return character_node(character_escape());
  }

  /// Several digits are an octal character, unless there is a group with that number.
  std::optional<uint32_t> take_group_number() {
    if (peek() < '1' || peek() > '9') return std::nullopt;
    const std::string_view before = rest_;
    const uint32_t group = *take_number(10, 1, SIZE_MAX);
    if (group < 10 || group <= closed_.size()) return group;
    rest_ = before;
    return std::nullopt;
  }

  std::optional<CharSet> class_escape() {
    const char letter = peek(), lower = static_cast<char>(letter | 0x20);
    const char* name = lower == 'd' ? "digit" : lower == 's' ? "space" : lower == 'w' ? "word" : "";
    const CharSet* set = CharSet::named(name);
    if (!set) return std::nullopt;
    rest_.remove_prefix(1);
    return letter == lower ? *set : set->inverted();
  }

  int32_t character_escape() {
    static constexpr std::string_view kLetters = "abBefnrtv", kMeanings = "\a\b\\\033\f\n\r\t\v";
    if (rest_.empty()) reject("it ends in a backslash");
    std::optional<int32_t> code;
    if (TextReader::is_digit(peek())) {
      code = take_number(8, 1, peek() < '4' ? 3 : 2);
    } else if (!TextReader::is_letter(peek())) {
      code = take_code_point(rest_);
    } else if (const size_t known = kLetters.find(peek()); known != kLetters.npos) {
      rest_.remove_prefix(1);
      code = kMeanings[known];
    } else if (take("c")) {
      if (!rest_.empty()) code = take_code_point(rest_) & 0x1f;
    } else {
      code = take("u")   ? take_number(16, 4, 4)
             : take("U") ? take_number(16, 8, 8)
             : take("x") ? take_number(16, 1, SIZE_MAX)
                         : std::nullopt;
    }
    if (!code) reject("an escape is unknown");
    return *code;
  }

  CharSet bracket() {
    const bool negated = take("^");
    std::vector<CharSet::Run> runs;
    CharSet classes;
    const auto at_dash = [&] { return peek() == '-' && peek(1) != ']'; };
    for (bool first = true; first || !take("]"); first = false) {
      if (!first && at_dash()) reject("a range is not valid");
      if (const std::optional<CharSet> set = bracket_class()) {
        classes = classes.united(*set);
        continue;
      }
      const int32_t from = bracket_character();
      int32_t to = from;
      if (at_dash() && take("-")) to = bracket_class() ? -1 : bracket_character();
      if (from > to) reject("a range is not valid");
      if (from <= kLastCodePoint) runs.push_back({from, std::min(to, kLastCodePoint)});
    }
    const CharSet set = with_cases(CharSet(std::move(runs))).united(classes);
    return negated ? all_but(set) : set;
  }

  std::optional<CharSet> bracket_class() {
    if (take("[:")) {
      const std::string_view name = take_until(":]").value_or("");
      const bool is_cased = name == "lower" || name == "upper";
      const CharSet* set = CharSet::named(is_cased && flags_.any_case ? "alpha" : name);
      if (!set) reject("a character class is unknown");
      return *set;
    }
    const std::string_view before = rest_;
    std::optional<CharSet> set = take("\\") ? class_escape() : std::nullopt;
    if (!set) rest_ = before;
    return set;
  }

  int32_t bracket_character() {
    if (rest_.empty()) reject("brackets are not balanced");
    if (take("\\")) {
      if (take_group_number()) reject("a back reference is in brackets");
      return character_escape();
    }
    const char* end = take("[.") ? ".]" : take("[=") ? "=]" : nullptr;
    if (!end) return take_code_point(rest_);
    const int32_t code = rest_.empty() ? 0 : take_code_point(rest_);
    if (!take(end)) reject("a collating element is not one character");
    return code;
  }

  CharSet with_cases(const CharSet& set) const { return flags_.any_case ? set.in_any_case() : set; }
  CharSet all_but(const CharSet& set) const {
    return (flags_.newline_stops ? set.united({'\n', '\n'}) : set).inverted();
  }
  RegexNode character_node(int32_t code) const {
    return {.kind = kSet, .set = code > kLastCodePoint ? CharSet() : with_cases({code, code})};
  }

  std::string_view rest_;
  Flags flags_;
  std::vector<bool> closed_;  ///< For each group so far.
  int depth_ = 0, look_depth_ = 0;
};

}  // namespace

RegexTree parse_regex(std::string_view pattern, std::string_view flags) {
  Flags parsed;
  for (const char flag : flags) {
    if (flag != 'g' && !parsed.set(flag))
      throw RowError{ErrorCode::kInvalidArgument, "a regular expression flag is unknown"};
  }
  RegexTree tree = Parser(pattern, parsed).parse();
  tree.global = flags.find('g') != flags.npos;
  return tree;
}

std::string similar_to_regex(std::string_view pattern, std::string_view escape) {
  if (count_characters(bytes_of(escape)) > 1)
    throw RowError{ErrorCode::kInvalidEscape, "the escape must be one character or none"};
  // Two escaped quotes mark the part that SUBSTRING returns. The part before it is the shortest.
  static constexpr std::string_view kAtQuote[] = {"){1,1}?(", "){1,1}(?:"};
  std::string regex = "^(?:";
  size_t quotes = 0, bracket_start = 0;
  int brackets = 0;
  while (!pattern.empty()) {
    const std::string_view c = take_character(pattern);
    if (c == escape) {
      if (pattern.empty()) break;
      const std::string_view next = take_character(pattern);
      if (next != "\"" || brackets > 0) {
        regex.append("\\").append(next);
      } else if (quotes < std::size(kAtQuote)) {
        regex += kAtQuote[quotes++];
      } else {
        throw RowError{ErrorCode::kInvalidEscape, "a pattern can have at most two escaped quotes"};
      }
    } else if (brackets > 0) {
      const std::string_view inside = std::string_view(regex).substr(bracket_start);
      brackets += (c == "[") - (c == "]" && !inside.empty() && inside != "^");
      regex += c == "\\" ? "\\\\" : c;
    } else {
      if (c.find_first_of("\\.^$") != c.npos) regex += '\\';
      regex += c == "%" ? ".*" : c == "_" ? "." : c == "(" ? "(?:" : c;
      if (c == "[") brackets = 1, bracket_start = regex.size();
    }
  }
  return regex + ")$";
}

}  // namespace swathe
