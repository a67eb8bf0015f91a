// Which elements of a list, or characters of text, a subscript or a slice names.
#pragma once

#include "kernel/utf8.h"

namespace swathe {

/// Positions that count from zero. The end is not included, and is never before the beginning.
struct Stretch {
  uint32_t begin;
  uint32_t end;
};

/// From `first` to `last`, which count from one, as far as those lie within `size`. With
/// `from_end`, -1 is the last position.
SWATHE_KERNEL Stretch find_stretch(uint32_t size, int64_t first, int64_t last, bool from_end) {
  if (from_end && first < 0) first += int64_t{size} + 1;
  if (from_end && last < 0) last += int64_t{size} + 1;
  const int64_t begin = lesser<int64_t>(greater<int64_t>(first, 1) - 1, size);
  return {uint32_t(begin), uint32_t(greater(begin, lesser<int64_t>(last, size)))};
}

struct TextSlice {
  SWATHE_KERNEL static void apply(const String& x, int64_t first, int64_t last, String& out) {
    const Stretch stretch = find_stretch(count_characters(x), first, last, true);
    const Bytes rest = Bytes(x).from(skip_characters(x, stretch.begin));
    out = rest.first(skip_characters(rest, stretch.end - stretch.begin)).string();
  }

  SWATHE_KERNEL static void apply(const String& x, int64_t position, String& out) {
    apply(x, position, position, out);
  }
};

}  // namespace swathe
