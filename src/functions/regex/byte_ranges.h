// A set of bytes to search for. If it is a few ranges, as most are, SIMD does that without a branch
// for each byte.
#pragma once

#include <array>

#include "functions/text_block.h"

namespace swathe {

class ByteRanges {
 public:
  ByteRanges() = default;
  explicit ByteRanges(const std::array<bool, 256>& members) : members_(members) {
    for (size_t byte = 0; byte < 256; ++byte) {
      if (!members[byte]) continue;
      const size_t first = byte;
      while (byte + 1 < 256 && members[byte + 1]) ++byte;
      if (count_ < kMostRanges) ranges_[count_] = {uint8_t(first), uint8_t(byte - first)};
      ++count_;
    }
  }

  /// The place of the first member from `at` on, or the end.
  SWATHE_KERNEL size_t find(std::string_view text, size_t at) const {
    if (count_ > kMostRanges) {
      while (at < text.size() && !members_[static_cast<uint8_t>(text[at])]) ++at;
      return at;
    }
    return find_first(text, at, [this](TextBlock bytes) {
      decltype(bytes == 0) hits = 0;
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < count_; ++i) hits |= bytes - ranges_[i].first <= ranges_[i].span;
      return hits;
    });
  }

 private:
  static constexpr size_t kMostRanges = 6;

  /// Each is in every lane.
  struct Range {
    TextBlock first, span;
  };

  size_t count_ = 0;
  std::array<Range, kMostRanges> ranges_{};
  std::array<bool, 256> members_{};
};

}  // namespace swathe
