// String's constructor without its branches, which text of mixed lengths would mispredict.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "vector/vector.h"

namespace swathe {

/// What to keep of each part of a String, by its size; the last is for all that are not inline.
struct StringMasks {
  uint64_t prefix;
  uint64_t tail;
  uint64_t pointer;
};

inline constexpr auto kStringMasks = [] {
  const auto low_bytes = [](int count) {
    return count >= 8 ? ~uint64_t{0} : (uint64_t{1} << 8 * std::max(count, 0)) - 1;
  };
  std::array<StringMasks, String::kInlineSize + 2> masks{};
  for (int size = 0; size <= int{String::kInlineSize}; ++size) {
    masks[size] = {low_bytes(std::min(size, 4)), low_bytes(size - 4), 0};
  }
  masks.back() = {low_bytes(4), 0, low_bytes(8)};
  return masks;
}();

/// Reads 12 bytes whatever the size, so they must be there.
SWATHE_KERNEL String padded_string(const char* data, uint32_t size) {
  const StringMasks& keep = kStringMasks[std::min(size, String::kInlineSize + 1)];
  return std::bit_cast<String>(Bytes16{{size | (load_unaligned<uint32_t>(data) & keep.prefix) << 32,
                                        (load_unaligned<uint64_t>(data + 4) & keep.tail) |
                                            (reinterpret_cast<uintptr_t>(data) & keep.pointer)}});
}

}  // namespace swathe
