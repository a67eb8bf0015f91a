// A compiled regular expression, which finds the matches that PostgreSQL would.
//
// The backtracker has the first try, on a budget in proportion to the text. Where that runs out,
// RE2 takes over, so the time stays linear. RE2 has no back references, look-around or Unicode word
// edges: a pattern with those stays with the backtracker, and fails if it takes too long.
//
// Each thread has its own copies, since RE2 takes a lock for every match.
#pragma once

#include <memory>

#include "functions/like_pattern.h"
#include "functions/regex/backtracker.h"
#include "functions/regex/sieve.h"

namespace re2 {
class RE2;
}

namespace swathe {

class Regex {
 public:
  /// kWhole is kPosix for matches of the whole text.
  enum Syntax : uint8_t { kPosix, kWhole, kSimilar };

  /// From this thread's cache, and good until it next asks. For SIMILAR TO, `options` is the escape
  /// character, and otherwise the flags. Throws a RowError if either is not valid.
  static Regex& get(Syntax syntax, std::string_view pattern, std::string_view options);

  explicit Regex(RegexTree tree);
  ~Regex();

  bool is_global() const { return tree_.global; }
  uint32_t group_count() const { return tree_.group_count; }
  /// Whether every search is sure to finish.
  bool is_linear() { return automaton() != nullptr; }

  bool matches(std::string_view text) { return search(text, 0, MatchGoal::kAny); }
  /// Finds the first match that starts at byte `from` or later.
  bool find(std::string_view text, uint32_t from);
  /// Of the last match, which is group 0. Only a group that `took_part` has a place.
  bool took_part(uint32_t group) const {
    return group <= group_count() && end(group) != kNoPosition;
  }
  uint32_t begin(uint32_t group = 0) const { return found_[2 * group]; }
  uint32_t end(uint32_t group = 0) const { return found_[2 * group + 1]; }

  /// A Sifted for each string, in much less time than it takes to search them.
  Array<uint8_t> sift(std::span<const String> strings);

 private:
  bool search(std::string_view text, uint32_t from, MatchGoal goal);
  bool search_with_automaton(std::string_view text, uint32_t from, MatchGoal goal);
  /// Null if RE2 cannot do this pattern.
  const re2::RE2* automaton();

  RegexTree tree_;
  RegexProgram program_;
  Backtracker backtracker_;
  std::span<uint32_t> found_;
  std::optional<std::unique_ptr<re2::RE2>> automaton_;
  /// After the backtracker has given up, this many searches go straight to RE2.
  int searches_to_skip_ = 0;
  /// A LIKE pattern that all text with a match fits, if there is a useful one.
  std::optional<LikePattern> outline_;
  /// Whether all text that fits the outline has a match.
  bool outline_decides_ = true;
  /// Made once so many rows have been sifted that it is likely to pay.
  std::optional<std::unique_ptr<RegexSieve>> sieve_;
  size_t rows_sifted_ = 0;
};

}  // namespace swathe
