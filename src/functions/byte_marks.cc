#include "functions/byte_marks.h"

#include <cstring>

#include "base/simd.h"

namespace swathe {
namespace {

/// The bytes that one word of marks stands for.
using Block = uint8_t __attribute__((ext_vector_type(64)));
using BlockBits = bool __attribute__((ext_vector_type(64)));

/// A bit for each of 64 bytes that, with only the bits of `mask`, equals `wanted`.
SWATHE_KERNEL uint64_t find_bytes(const char* text, uint8_t wanted, uint8_t mask = 0xff) {
  Block block;
  std::memcpy(&block, text, sizeof block);
  return __builtin_bit_cast(uint64_t, __builtin_convertvector((block & mask) == wanted, BlockBits));
}

/// Whether one occurrence can start within another, as with "aa".
bool may_overlap(Bytes needle) {
  for (uint32_t at = 1; at < needle.size; ++at) {
    if (needle.starts_with(needle.from(at))) return true;
  }
  return false;
}

}  // namespace

bool is_ascii(Bytes text) {
  return vectorized([text] {
    uint8_t seen = 0;
    for (size_t i = 0; i < text.size; ++i) seen |= text.data[i];
    return seen < 0x80;
  });
}

ByteMarks ByteMarks::of_continuations(Bytes text) {
  ByteMarks marks(text.size);
  vectorized([text, words = marks.words_.data()] {
    const size_t whole = text.size / 64;
    for (size_t i = 0; i < whole; ++i) words[i] = find_bytes(text.data + 64 * i, 0x80, 0xc0);
    char rest[64] = {};
    text.from(64 * whole).copy_to(rest);
    words[whole] = find_bytes(rest, 0x80, 0xc0);
  });
  marks.add_up();
  return marks;
}

ByteMarks ByteMarks::of_occurrences(Bytes text, Bytes needle) {
  // Four of the needle's bytes are tested, which for a short one is all of them.
  constexpr uint32_t kTested = 4;
  ByteMarks marks(text.size);
  vectorized([text, needle, words = marks.words_.data(), count = marks.words_.size()] {
    uint32_t places[kTested];
    uint8_t bytes[kTested];
    for (uint32_t k = 0; k < kTested; ++k) {
      places[k] = (needle.size - 1) * k / (kTested - 1);
      bytes[k] = needle.data[places[k]];
    }
    for (size_t i = 0; i < count; ++i) {
      uint64_t word = ~uint64_t{0};
      for (uint32_t k = 0; k < kTested; ++k)
        word &= find_bytes(text.data + 64 * i + places[k], bytes[k]);
      words[i] = word;
    }
  });
  if (needle.size > kTested || may_overlap(needle)) marks.keep_occurrences(text, needle);
  marks.add_up();
  return marks;
}

/// Drops the marks at which only a part of the needle is, or which are within an occurrence.
void ByteMarks::keep_occurrences(Bytes text, Bytes needle) {
  add_up();
  const Array<uint32_t> candidates = places();
  uint32_t end = 0;
  for (const uint32_t at : std::span(candidates.data(), count())) {
    if (at >= end && text.from(at).starts_with(needle)) {
      end = at + needle.size;
    } else {
      words_[at / 64] ^= uint64_t{1} << at % 64;
    }
  }
}

void ByteMarks::add_before(std::span<const uint32_t> places) {
  uint64_t* const words = words_.data();
  for (const uint32_t place : places) words[(place - 1) / 64] |= uint64_t{1} << (place - 1) % 64;
  add_up();
}

void ByteMarks::add_up() {
  vectorized([words = words_.data(), size = words_.size(), counts = counts_.data()] {
    uint32_t count = counts[0] = 0;
    for (size_t i = 0; i < size; ++i) counts[i + 1] = count += std::popcount(words[i]);
  });
}

Array<uint32_t> ByteMarks::places() const {
  // Writing a fixed number for each word, some of them in vain, saves a branch for each mark.
  constexpr uint32_t kAtOnce = 4;
  const uint32_t usual = count() / words_.size() * 3 / 2;
  const Array<uint32_t> places(count() + usual + kAtOnce + 1);
  vectorized([=, words = words_.data(), size = words_.size(), counts = counts_.data(),
              all = places.data()] {
    for (size_t i = 0; i < size; ++i) {
      uint64_t word = words[i];
      uint32_t* next = all + counts[i];
      const uint32_t* const end = next + std::max(usual, counts[i + 1] - counts[i]);
      do {
        for (uint32_t k = 0; k < kAtOnce; ++k, word &= word - 1)
          *next++ = 64 * i + std::countr_zero(word);
      } while (next < end);
    }
  });
  places[count()] = kNotFound;
  return places;
}

}  // namespace swathe
