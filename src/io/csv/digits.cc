// Eight characters are read as one word, without a branch. Cells of no more than that are read four
// at a time, and the rest one by one.
#include "io/csv/digits.h"

#include <bit>
#include <cstring>

#include "base/simd.h"

namespace swathe::csv {
namespace {

constexpr uint64_t kOnes = 0x0101010101010101;
/// The scale of a row that has not been read.
constexpr uint8_t kUnread = 255;

using Words = uint64_t __attribute__((ext_vector_type(4)));
using Flags = int64_t __attribute__((ext_vector_type(4)));
using Scales = uint8_t __attribute__((ext_vector_type(4)));

// These two take a word or several, whose bytes are characters less '0'.

/// Sets the top bit of each byte that is no digit, and perhaps of some after it.
template <class W>
SWATHE_KERNEL void find_others(const W& word, W& others) {
  others = (word | (word + 0x76 * kOnes)) & 0x80 * kOnes;
}

struct Extent {
  uint32_t whole = 0;
  uint32_t scale = 0;
  bool has_unread = false;
};

/// `count` is a multiple of four.
SWATHE_KERNEL Extent read_short(const Cell* cells, size_t count, char mark, int64_t* digits,
                                uint8_t* scales) {
  const uint64_t marks = (mark ^ '0') * kOnes;
  Flags most_whole = 0, most_scale = 0, all_read = -1;
  for (size_t row = 0; row < count; row += 4) {
    Words text, size;
    for (int i = 0; i < 4; ++i) {
      text[i] = load_unaligned<uint64_t>(cells[row + i].data);
      size[i] = cells[row + i].size;
    }
    const Flags fits = Flags(size) <= 8;
    const Words negative = Words((text & 0xFF) == '-');
    text = (text >> (negative & 8)) ^ '0' * kOnes;
    size += negative;
    // The last character goes into the top byte.
    Words word = text << (-(size << 3) & 63), others;
    find_others(word, others);
    const Words has_mark = Words(others != 0);
    const Words at_mark = (others << 1) - (others >> 7), before = ((others >> 7) - 1) & has_mark;
    const Words after = ~(before | at_mark);

    Words scale = after & has_mark & kOnes;
    scale += scale >> 32, scale += scale >> 16, scale += scale >> 8;
    scale &= 0xFF;
    const Flags whole = Flags(size - scale + has_mark);
    const Flags has_form = ((((word ^ marks) & at_mark) | (others & (others - 1))) == 0) &
                           (Flags(others) >= 0) & (whole > 0) &
                           ~(((text & 0xFF) == 0) & (whole > 1));
    word = (word & before) << 8 | (word & after);
    join_digits(word);
    const Flags is_read = fits & has_form & ~(Flags(negative) & (word == 0));

    const Flags value = Flags((word ^ negative) - negative) & is_read;
    const Scales written = __builtin_convertvector(Flags(scale) | ~is_read, Scales);
    std::memcpy(digits + row, &value, sizeof value);
    std::memcpy(scales + row, &written, sizeof written);
    most_whole = __builtin_elementwise_max(most_whole, whole & is_read);
    most_scale = __builtin_elementwise_max(most_scale, Flags(scale) & is_read);
    all_read &= is_read;
  }
  return {static_cast<uint32_t>(__builtin_reduce_max(most_whole)),
          static_cast<uint32_t>(__builtin_reduce_max(most_scale)),
          __builtin_reduce_and(all_read) == 0};
}

/// Appends to `value` the digits at the start of `limit` bytes, and returns their number.
SWATHE_KERNEL uint32_t append_digits(const char* text, uint32_t limit, uint64_t& value) {
  for (uint32_t size = 0;;) {
    uint64_t word = load_unaligned<uint64_t>(text + size) ^ '0' * kOnes, others;
    find_others(word, others);
    const uint32_t run = std::min<uint32_t>(std::countr_zero(others) / 8, limit - size);
    word = word << (32 - 4 * run) << (32 - 4 * run);
    join_digits(word);
    value = value * kPowersOfTen<uint64_t>[run] + word;
    size += run;
    if (run < 8 || size == limit) return size;
  }
}

/// Returns false if the cell has another form.
SWATHE_KERNEL bool read_one(const Cell& cell, char mark, int64_t& digits, uint8_t& scale_out,
                            Extent& extent) {
  if (cell.size == 0) return false;
  const bool is_negative = cell.data[0] == '-';
  const char* const text = cell.data + is_negative;
  const uint32_t size = cell.size - is_negative;
  uint64_t value = 0;
  const uint32_t whole = append_digits(text, size, value);
  uint32_t scale = 0, used = whole;
  if (whole + 1 < size && text[whole] == mark) {
    scale = append_digits(text + whole + 1, size - whole - 1, value);
    used += scale + 1;
  }
  const bool starts_with_zero = text[0] == '0';
  if ((used != size) | (whole == 0) | (starts_with_zero & (whole > 1)) |
      (whole - starts_with_zero + scale > kMostDigits) | (is_negative & (value == 0))) {
    return false;
  }
  digits = static_cast<int64_t>(is_negative ? -value : value);
  scale_out = scale;
  extent.whole = std::max(extent.whole, whole), extent.scale = std::max(extent.scale, scale);
  return true;
}

}  // namespace

CommonNumbers::CommonNumbers(CellSpan cells, char mark)
    : digits(cells.size()), scales(cells.size()), others(cells.size()) {
  const bool are_long = cells.empty() || (cells.front().size > 8 && cells.back().size > 8);
  const size_t short_count = are_long ? 0 : cells.size() / 4 * 4;
  std::fill(scales.begin() + short_count, scales.end(), kUnread);
  const auto [extent, other_count] =
      vectorized([=, digits = digits.data(), scales = scales.data(), others = others.data()] {
        Extent extent = read_short(cells.data(), short_count, mark, digits, scales);
        size_t count = 0;
        for (size_t row = extent.has_unread ? 0 : short_count; row < cells.size(); ++row) {
          if (scales[row] != kUnread) continue;
          if (read_one(cells[row], mark, digits[row], scales[row], extent)) continue;
          others[count++] = row;
          digits[row] = 0, scales[row] = 0;
        }
        return std::pair(extent, count);
      });
  others.resize(other_count);
  whole = static_cast<int>(extent.whole), scale = static_cast<int>(extent.scale);
}

}  // namespace swathe::csv
