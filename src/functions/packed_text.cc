#include "functions/packed_text.h"

#include <cstring>

#include "base/simd.h"

namespace swathe {
namespace {

constexpr size_t kStride = 32;

/// Moves of a fixed size at offsets that stop at the string's end need no branch for its size. An
/// inline string has 12 bytes to read, whatever that is. Returns the end of the copy, and may write
/// 8 bytes past it.
SWATHE_KERNEL char* copy_ahead(const String& string, char* to) {
  const size_t size = string.size();
  const uintptr_t in_place = -uintptr_t{string.is_inline()};
  const auto* from = reinterpret_cast<const char*>(
      ((reinterpret_cast<uintptr_t>(&string) + 4) & in_place) | (string.tail() & ~in_place));
  const auto move = [=]<size_t kWidth>(size_t at, size_t last) {
    std::memcpy(to + std::min(at, last), from + std::min(at, last), kWidth);
  };
  if (size <= kStride) {
    const size_t last = std::max<size_t>(size, 8) - 8;
    for (size_t at = 0; at < kStride; at += 8) move.operator()<8>(at, last);
  } else if (size <= 4 * kStride) {
    for (size_t at = 0; at < 4 * kStride; at += kStride)
      move.operator()<kStride>(at, size - kStride);
  } else {
    std::memcpy(to, from, size);
  }
  return to + size;
}

/// Returns the end of the copy. It may read and write kStride bytes more.
SWATHE_KERNEL char* copy_padded(const char* from, size_t size, char* to) {
  std::memcpy(to, from, kStride);
  if (size > kStride) std::memcpy(to, from, size);
  return to + size;
}

size_t total_size(TextInput input, size_t rows) {
  if (input.step == 0) return rows * input[0].size();
  return vectorized([strings = input.strings, rows] {
    size_t size = 0;
    for (size_t row = 0; row < rows; ++row) size += strings[row].size();
    return size;
  });
}

}  // namespace

PackedText::PackedText(size_t rows, size_t size) : bytes_(size + kZeros), starts_(rows + 1) {
  starts_[rows] = size;
}

void PackedText::add_zeros() const { std::memset(data() + bytes().size, 0, kZeros); }

std::optional<PackedText> PackedText::pack(std::span<const TextInput> parts, size_t rows,
                                           size_t longest_mean) {
  size_t size = 0;
  for (const TextInput part : parts) size += total_size(part, rows);
  if (size > rows * longest_mean || size + rows > kLargestSize) return std::nullopt;
  check_cancellation_if_long(size / 128);
  PackedText packed(rows, size + rows);
  const auto copy_rows = [rows, bytes = packed.data(), starts = packed.starts_.data()](auto copy) {
    vectorized([=] {
      char* next = bytes;
      for (size_t row = 0; row < rows; ++row) {
        starts[row] = next - bytes;
        next = copy(row, next);
        *next++ = 0;
      }
    });
  };
  if (parts.size() == 1) {
    copy_rows([only = parts[0]](size_t row, char* to) { return copy_ahead(only[row], to); });
  } else {
    copy_rows([parts](size_t row, char* to) {
      for (const TextInput part : parts) to = copy_ahead(part[row], to);
      return to;
    });
  }
  packed.add_zeros();
  return packed;
}

void PackedText::unpack(String* __restrict strings) const {
  const char* const bytes = data();
  const uint32_t* const starts = starts_.data();
  for (size_t row = 0, rows = row_count(); row < rows; ++row)
    strings[row] = padded_string(bytes + starts[row], starts[row + 1] - 1 - starts[row]);
}

bool PackedText::can_find(Bytes needle) {
  return needle.size > 0 && needle.size <= ByteMarks::kLongestNeedle &&
         !std::memchr(needle.data, 0, needle.size);
}

std::optional<PackedText> PackedText::replace(Bytes from, Bytes to) const {
  const ByteMarks marks = find(from);
  if (marks.count() == 0) return *this;
  const int64_t growth = int64_t{to.size} - from.size;
  const size_t size = bytes().size + growth * marks.count();
  if (size > kLargestSize) return std::nullopt;

  PackedText result(row_count(), size);
  const Array<uint32_t> places = marks.places();
  const Array<char> padded_to(to.size + kStride, 0);
  to.copy_to(padded_to.data());
  vectorized([&, text = bytes(), skipped = from.size, added = Bytes(padded_to.data(), to.size)] {
    for (uint32_t row = 0, rows = row_count(); row < rows; ++row)
      result.starts_[row] = begin(row) + growth * marks.count_before(begin(row));
    char* next = result.data();
    uint32_t done = 0;
    for (const uint32_t at : std::span(places.data(), marks.count())) {
      next = copy_padded(added.data, added.size, copy_padded(text.data + done, at - done, next));
      done = at + skipped;
    }
    text.from(done).copy_to(next);
  });
  result.add_zeros();
  return result;
}

}  // namespace swathe
