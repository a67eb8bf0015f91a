// Changes of letter case and accents. These need Unicode's tables, so they are not freestanding
// kernels.
#pragma once

#include "functions/loop.h"

namespace swathe {

enum class LetterCase : uint8_t { kUpper, kLower };

/// False, with the text half changed, if some character would change its size.
bool change_case_in_place(std::span<char> text, LetterCase wanted);

struct Upper {
  static constexpr FunctionInfo kInfo{
      .name = "upper", .summary = "In capitals.", .example = "upper('café')", .result = "CAFÉ"};

  static void apply(const String& x, String& out, TextArena& arena);
};

struct Lower {
  static constexpr FunctionInfo kInfo{.name = "lower",
                                      .summary = "In small letters.",
                                      .example = "lower('ÉCOLE')",
                                      .result = "école"};

  static void apply(const String& x, String& out, TextArena& arena);
};

struct Initcap {
  static constexpr FunctionInfo kInfo{
      .name = "initcap",
      .summary = "With a capital at the start of each word, and no others.",
      .example = "initcap('éCOLE normale')",
      .result = "École Normale"};

  static void apply(const String& x, String& out, TextArena& arena);
};

struct StripAccents {
  static constexpr FunctionInfo kInfo{.name = "strip_accents",
                                      .summary = "Without the marks on its letters.",
                                      .example = "strip_accents('Crème brûlée')",
                                      .result = "Creme brulee"};

  static void apply(const String& x, String& out, TextArena& arena);
};

struct Normalize {
  static constexpr FunctionInfo kInfo{
      .name = "normalize",
      .summary = "In Unicode's normal form `'NFC'`, or else `'NFD'`, `'NFKC'` or `'NFKD'`.",
      .example = "normalize('e' || chr(769)) = 'é'",
      .result = "true"};

  static void apply(const String& x, String& out, TextArena& arena);
  static Fault apply(const String& x, const String& form, String& out, TextArena& arena);
};

}  // namespace swathe
