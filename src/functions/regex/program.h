// A regular expression, compiled into steps for the backtracking matcher.
#pragma once

#include <array>

#include "functions/regex/byte_ranges.h"
#include "functions/regex/syntax.h"

namespace swathe {

struct RegexProgram {
  /// A CharSet by the first byte of a character.
  struct Set {
    enum Answer : uint8_t { kNo, kYes, kLookUp };

    std::array<Answer, 256> by_byte;
    const CharSet* characters;
    bool is_everything;
    /// The bytes whose answer is not kYes.
    ByteRanges stops;
  };

  /// At least the places at which the steps from some step on can match.
  struct Start {
    std::array<bool, 256> before_byte{};
    bool at_text_end = false;
    /// They can match without taking anything.
    bool anywhere = false;
  };

  struct Step {
    enum Kind : uint8_t {
      kLiteral,   ///< Takes `literal`.
      kRun,       ///< Takes `min` to `max` characters of `set`; `operand` is the Start after it.
      kSplit,     ///< Goes on, and later to `operand`; or the other way round if `lazy`.
      kJump,      ///< To `operand`.
      kSave,      ///< Puts the position into slot `operand`.
      kClear,     ///< Empties slot `operand`.
      kProgress,  ///< Fails if the position is that in slot `operand`.
      kAnchor,
      kLook,  ///< The steps up to `operand` are its body, which takes at most `max` characters.
      kBackReference,
      /// The steps up to a kUnitEnd are a part whose ends do not come in order of preference. To
      /// find groups, each end is tried in turn, and is kept in slot `operand`.
      kUnit,
      kUnitEnd,
      kMatch,
    };

    Kind kind;
    uint32_t operand = 0;
    bool lazy = false;
    /// Of a run: nothing can follow but its longest match.
    bool possessive = false;
    uint32_t set = 0, min = 0, max = 0;
    std::string literal;
    const RegexNode* node = nullptr;
  };

  /// The tree must outlive the program.
  explicit RegexProgram(const RegexTree& tree);

  std::vector<Step> steps;
  std::vector<Set> sets;
  std::vector<Start> starts;
  /// Of a match that does not begin at the start of the text.
  Start later_start;
  ByteRanges later_bytes;  ///< The same as its `before_byte`.
  bool starts_later;
  /// Whether there is an anchor for the start of the text. If not, `later_start` holds there too.
  bool needs_start;
  /// The set of an endless run that every match starts with. If there is no match at one place,
  /// there is none further on in that run either.
  const Set* leading_run = nullptr;
  bool has_back_references = false, has_units = false;
  /// Group g starts at slot 2g and ends at the next. Loops have the slots after those.
  uint32_t slot_count;
};

}  // namespace swathe
