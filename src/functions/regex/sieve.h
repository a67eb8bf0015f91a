// Tells for a whole batch which rows have a match, by a table of a few states.
//
// There is one look-up for each byte and no branch, and several stretches of the text go side by
// side to hide the look-ups' latency. It says nothing of where a match is.
#pragma once

#include <memory>

#include "functions/packed_text.h"
#include "functions/regex/program.h"

namespace swathe {

/// What is known of a row before it is searched. The first two are as in a mask.
enum Sifted : uint8_t { kHasNoMatch, kHasMatch, kMayHaveMatch };

class RegexSieve {
 public:
  /// Null if the table would be too large, or if the program looks at more than the next character
  /// and the ends of the text.
  static std::unique_ptr<RegexSieve> of(const RegexProgram& program);

  /// Writes a Sifted for each string, unless they do not suit it.
  void sift(std::span<const String> strings, uint8_t* verdicts) const;

 private:
  class Builder;

  /// For each state and byte, the next state times 256. A zero byte leads back to state 0.
  std::vector<uint16_t> moves_;
  /// For each state, what holds if the text ends there.
  std::vector<Sifted> verdicts_;
};

}  // namespace swathe
