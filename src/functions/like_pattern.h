// A LIKE pattern, compiled into the literal pieces between its wildcards.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernel/utf8.h"

namespace swathe {

struct LikePattern {
  /// Without any wildcard, the text must equal the prefix.
  bool exact = true;
  std::string prefix;
  /// To be found in this order, between the prefix and the suffix. None is empty.
  std::vector<std::string> pieces;
  std::string suffix;
  /// A `_` counts as a `%` here. If there was one, this is the pattern that a match must also pass.
  std::string full_pattern;
  std::string escape;

  /// Nothing if the pattern is not valid.
  static std::optional<LikePattern> compile(Bytes pattern, Bytes escape);

  /// Writes 1 or 0 for each string.
  void match(std::span<const String> strings, uint8_t* matches) const;
};

}  // namespace swathe
