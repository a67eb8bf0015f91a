// Changes of letter case. These need Unicode's tables, so they are not freestanding kernels.
#pragma once

#include "functions/loop.h"

namespace swathe {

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

}  // namespace swathe
