#include "exec/window/wavelet.h"

#include <array>
#include <bit>

#include "base/simd.h"
#include "exec/running_totals.h"

namespace swathe::window {
namespace {

constexpr uint32_t kWordBits = 32;
static_assert(kMorselRows % kWordBits == 0);

}  // namespace

WaveletMatrix::WaveletMatrix(Ranks ranks, const Tasks& tasks) {
  const size_t size = ranks.of_member.size();
  Array<uint32_t> numbers = ranks.of_member, split(size);
  for (int bit = std::bit_width(ranks.limit - 1) - 1; bit >= 0; --bit) {
    const Array<Word> words(size / kWordBits + 1);
    words[size / kWordBits].bits = 0;
    const std::vector<uint32_t> ones = running_totals<uint32_t>(tasks, size, [&](RowRange chunk) {
      return vectorized([=, from = numbers.data(), to = words.data()] {
        uint32_t total = 0;
        for (size_t at = chunk.begin; at < chunk.end; at += kWordBits) {
          const uint32_t count = std::min<size_t>(kWordBits, chunk.end - at);
          uint32_t bits = 0;
          for (uint32_t i = 0; i < count; ++i) bits |= (from[at + i] >> bit & 1) << i;
          to[at / kWordBits] = {bits, total};
          total += std::popcount(bits);
        }
        return total;
      });
    });
    const uint32_t zeros = size - ones.back();
    tasks.for_each_chunk(size, [&](RowRange chunk) {
      for (size_t at = chunk.begin; at < chunk.end; at += kWordBits) {
        words[at / kWordBits].ones_before += ones[chunk.index];
      }
      const uint32_t* from = numbers.data();
      uint32_t* to = split.data();
      uint32_t next_one = zeros + ones[chunk.index], next_zero = chunk.begin - ones[chunk.index];
      for (size_t at = chunk.begin; at < chunk.end; ++at) {
        const uint32_t is_one = from[at] >> bit & 1;
        to[next_zero + ((next_one - next_zero) & -is_one)] = from[at];
        next_one += is_one;
        next_zero += 1 - is_one;
      }
    });
    if (size % kWordBits == 0) words[size / kWordBits].ones_before = ones.back();
    levels_.push_back({words, zeros});
    std::swap(numbers, split);
  }
}

/// All frames take each level together, so that their cache misses overlap.
Array<uint32_t> WaveletMatrix::select(const Frames& frames, std::span<uint32_t> skips) const {
  const Array<uint32_t> found(skips.size(), 0);
  const auto descend = [&]<size_t kPieces>(const Level& level) {
    std::array<uint32_t*, 2 * kPieces> edges;
    for (size_t p = 0; p < kPieces; ++p) {
      edges[2 * p] = frames[p].begin.data();
      edges[2 * p + 1] = frames[p].end.data();
    }
    vectorized([=, words = level.words.data(), all_zeros = level.zeros, numbers = found.data()] {
      for (size_t i = 0; i < skips.size(); ++i) {
        uint32_t ones[2 * kPieces], zeros[2 * kPieces], zeros_inside = 0;
        for (size_t e = 0; e < 2 * kPieces; ++e) {
          const uint32_t at = edges[e][i];
          const Word word = words[at / kWordBits];
          ones[e] = word.ones_before + std::popcount(word.bits & ((1U << at % kWordBits) - 1));
          zeros[e] = at - ones[e];
          zeros_inside += e % 2 == 0 ? -zeros[e] : zeros[e];
        }
        const uint32_t is_one = skips[i] >= zeros_inside;
        numbers[i] = 2 * numbers[i] + is_one;
        skips[i] -= zeros_inside & -is_one;
        for (size_t e = 0; e < 2 * kPieces; ++e) {
          edges[e][i] = zeros[e] + ((all_zeros + ones[e] - zeros[e]) & -is_one);
        }
      }
    });
  };
  for (const Level& level : levels_) {
    switch (frames.size()) {
      case 1: descend.operator()<1>(level); break;
      case 2: descend.operator()<2>(level); break;
      default: descend.operator()<kMostPieces>(level);
    }
  }
  return found;
}

}  // namespace swathe::window
