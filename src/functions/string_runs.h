// Long strings mostly lie back to back in memory, so that one sweep with SIMD can serve many.
#pragma once

#include <span>

#include "kernel/string.h"

namespace swathe {

/// Rows whose long strings ascend in memory. The first is long; inline ones may be among the rest.
struct StringRun {
  size_t first_row, end_row;
  /// All of these bytes can be read, though some belong to none of the strings.
  const char *begin, *end;
};

/// Where a long string ends. For an inline one it is 0, which is before any place in a run.
SWATHE_KERNEL uintptr_t end_of(const String& string) {
  return (string.tail() + string.size()) & -uintptr_t{!string.is_inline()};
}

/// Calls `take` with runs that between them hold every long string.
SWATHE_KERNEL void for_each_run(std::span<const String> strings, auto take) {
  // Lengths and inline strings lie between a file's long strings. A gap this small is on their
  // pages, so it can be read.
  constexpr uintptr_t kLargestGap = 32;
  size_t row = 0;
  while (row < strings.size() && strings[row].is_inline()) ++row;
  while (row < strings.size()) {
    const size_t first = row;
    uintptr_t end = end_of(strings[row]);
    for (++row; row < strings.size(); ++row) {
      const String& string = strings[row];
      // One branch, which mixed lengths do not mispredict.
      if (((string.tail() - end) & -uintptr_t{!string.is_inline()}) > kLargestGap) break;
      end = end_of(string) > end ? end_of(string) : end;
    }
    take(StringRun{first, row, strings[first].data(), reinterpret_cast<const char*>(end)});
  }
}

}  // namespace swathe
