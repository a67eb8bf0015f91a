// A LIKE pattern without `_`, compiled into the literal pieces between its `%`s.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernel/utf8.h"

namespace swathe {

struct LikePattern {
  /// Without any `%`, the text must equal the prefix.
  bool exact = true;
  std::string prefix;
  /// To be found in this order, between the prefix and the suffix. None is empty.
  std::vector<std::string> pieces;
  std::string suffix;

  /// Nothing if the pattern has a `_` or is not valid.
  static std::optional<LikePattern> compile(Bytes pattern, Bytes escape);

  /// Writes 1 or 0 for each string.
  void match(std::span<const String> strings, uint8_t* matches) const;
};

}  // namespace swathe
