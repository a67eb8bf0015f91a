#include "functions/packed_text.h"

#include <cstring>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "functions/packed_text.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace swathe::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Moves of a fixed width at offsets that stop at `last` need no branch for the text's size.
template <size_t kWidth>
HWY_INLINE void move_four(const char* from, size_t last, char* to) {
  for (size_t at = 0; at < 4 * kWidth; at += kWidth)
    std::memcpy(to + std::min(at, last), from + std::min(at, last), kWidth);
}

/// Returns the end of the copy, and may write up to PackedText::kZeros bytes past it.
HWY_INLINE char* copy_ahead(const String& string, char* to) {
  const size_t size = string.size();
  const char* const from = __builtin_unpredictable(string.is_inline())
                               ? reinterpret_cast<const char*>(&string) + 4
                               : reinterpret_cast<const char*>(string.tail());
  const hn::CappedTag<uint8_t, 64> lanes;
  const size_t width = hn::Lanes(lanes);
  if (!HWY_MEM_OPS_MIGHT_FAULT && size <= 2 * width) {
    const auto move = [&](size_t at) HWY_ATTR {
      const auto* bytes = reinterpret_cast<const uint8_t*>(from + at);
      hn::StoreU(hn::MaskedLoad(hn::FirstN(lanes, size - at), lanes, bytes), lanes,
                 reinterpret_cast<uint8_t*>(to + at));
    };
    move(0);
    if (size > width) move(width);
  } else if (size <= 32) {
    move_four<8>(from, std::max<size_t>(size, 8) - 8, to);  // An inline string has 12 to read.
  } else if (size <= 128) {
    move_four<32>(from, size - 32, to);
  } else {
    std::memcpy(to, from, size);
  }
  return to + size;
}

void copy_rows(std::span<const TextInput> parts, size_t rows, char* bytes, uint32_t* starts) {
  const TextInput first = parts[0];
  char* next = bytes;
  for (size_t row = 0; row < rows; ++row) {
    starts[row] = next - bytes;
    next = copy_ahead(first[row], next);
    for (const TextInput part : parts.subspan(1)) next = copy_ahead(part[row], next);
    *next++ = 0;
  }
}

}  // namespace swathe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace swathe {

HWY_EXPORT(copy_rows);

namespace {

constexpr size_t kStride = 32;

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
  simd_level();  // Applies any cap before Highway chooses.
  HWY_DYNAMIC_DISPATCH(copy_rows)(parts, rows, packed.data(), packed.starts_.data());
  packed.add_zeros();
  return packed;
}

void PackedText::unpack(String* __restrict strings) const {
  const char* const bytes = data();
  const uint32_t* const starts = starts_.data();
  for (size_t row = 0, rows = row_count(); row < rows; ++row)
    strings[row] = padded_string(bytes + starts[row], starts[row + 1] - 1 - starts[row]);
}

bool PackedText::holds_zeros() const {
  return row_count() != vectorized([text = bytes()] {
           uint32_t zeros = 0;
           for (size_t i = 0; i < text.size; ++i) zeros += text.data[i] == 0;
           return zeros;
         });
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
#endif
