// Reads PostgreSQL's regular expressions, and the patterns of SIMILAR TO, into a tree.
//
// Flags are gone from the tree: they only decide what its sets and anchors are. A mistake in a
// pattern is thrown as a RowError.
#pragma once

#include "functions/regex/char_set.h"

namespace swathe {

struct RegexNode {
  enum Kind : uint8_t { kSet, kSequence, kChoice, kRepeat, kGroup, kAnchor, kLook, kBackReference };
  enum Anchor : uint8_t {
    kTextStart,
    kTextEnd,
    kLineStart,
    kLineEnd,
    kWordStart,
    kWordEnd,
    kWordEdge,
    kNoWordEdge,
  };
  enum Preference : uint8_t { kNone, kLongest, kShortest };
  static constexpr uint32_t kUnbounded = UINT32_MAX;

  Kind kind;
  /// Of the matches that start at one place, which this node takes. The root's decides the match.
  Preference preference = kNone;
  std::vector<RegexNode> children;
  CharSet set;
  uint32_t min = 1, max = 1;  ///< Of a repeat.
  uint32_t group = 0;         ///< From 1, for a group or a back reference.
  Anchor anchor = kTextStart;
  bool behind = false, negated = false;  ///< Of a look-around.
  bool any_case = false;                 ///< Of a back reference.
};

struct RegexTree {
  RegexNode root;
  uint32_t group_count = 0;
  /// The flag `g` was given.
  bool global = false;
};

RegexTree parse_regex(std::string_view pattern, std::string_view flags);

/// The regular expression that means the same as `SIMILAR TO pattern ESCAPE escape`.
std::string similar_to_regex(std::string_view pattern, std::string_view escape);

}  // namespace swathe
