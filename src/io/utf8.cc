// Whether a byte may stand where it does depends only on the three before it, so one vector loop
// checks all of a long text without finding where its characters start.
#include "io/utf8.h"

#include <arrow/util/utf8.h>

#include "base/simd.h"
#include "kernel/prelude.h"

namespace swathe {
namespace {

/// Below this, Arrow's state machine is done before a vector loop has begun.
constexpr size_t kLeastForVectors = 192;
/// Text is taken in stretches, so that those of plain ASCII can be passed over.
constexpr size_t kStretch = 4096;

/// Of a byte `c` that follows `third`, `second` and `first`, which is the nearest.
SWATHE_KERNEL bool is_misplaced(uint8_t third, uint8_t second, uint8_t first, uint8_t c) {
  const uint8_t continues = (c & 0xc0) == 0x80;
  const uint8_t must_continue = (first >= 0xc0) | (second >= 0xe0) | (third >= 0xf0);
  const uint8_t is_unused = ((c & 0xfe) == 0xc0) | (c >= 0xf5);
  const uint8_t is_overlong = ((first == 0xe0) & (c < 0xa0)) | ((first == 0xf0) & (c < 0x90));
  const uint8_t is_surrogate = (first == 0xed) & (c >= 0xa0);
  const uint8_t is_too_large = (first == 0xf4) & (c >= 0x90);
  return (continues ^ must_continue) | is_unused | is_overlong | is_surrogate | is_too_large;
}

/// The same for text whose bytes are all below 0xe0, as in most alphabets.
SWATHE_KERNEL bool is_misplaced_in_pairs(uint8_t first, uint8_t c) {
  return (((c & 0xc0) == 0x80) ^ (first >= 0xc0)) | ((c & 0xfe) == 0xc0);
}

/// Checks all but the first three of the bytes.
bool any_misplaced(const uint8_t* bytes, size_t size) {
  return vectorized([bytes, size] {
    uint8_t highest = 0, found = 0;
    for (size_t i = 0; i < size; ++i) highest = bytes[i] > highest ? bytes[i] : highest;
    if (highest < 0x80) return false;
    // Hidden from the compiler, which would otherwise shuffle each vector out of the last.
    const uint8_t *third = bytes, *second = bytes + 1, *first = bytes + 2;
    asm("" : "+r"(third), "+r"(second), "+r"(first));
    if (highest < 0xe0) {
      for (size_t i = 0; i + 3 < size; ++i) found |= is_misplaced_in_pairs(first[i], bytes[i + 3]);
    } else {
      for (size_t i = 0; i + 3 < size; ++i) {
        found |= is_misplaced(third[i], second[i], first[i], bytes[i + 3]);
      }
    }
    return found != 0;
  });
}

}  // namespace

bool is_utf8(std::string_view text) {
  if (text.size() < kLeastForVectors) {
    [[maybe_unused]] static const bool kReady = (arrow::util::InitializeUTF8(), true);
    return arrow::util::ValidateUTF8(text);
  }
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const uint8_t* const end = bytes + text.size();
  if (is_misplaced(0, 0, 0, bytes[0]) || is_misplaced(0, 0, bytes[0], bytes[1]) ||
      is_misplaced(0, bytes[0], bytes[1], bytes[2]) || is_misplaced(end[-3], end[-2], end[-1], 0)) {
    return false;
  }
  for (size_t at = 0; at < text.size(); at += kStretch) {
    if (any_misplaced(bytes + at, std::min(kStretch + 3, text.size() - at))) return false;
  }
  return true;
}

}  // namespace swathe
