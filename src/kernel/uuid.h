// A UUID as the integer that stands for it, as its 16 bytes and as text.
#pragma once

#include "kernel/scalar.h"
#include "kernel/string.h"

namespace swathe {

/// Flipping the first bit makes signed integers sort as the bytes do.
inline constexpr UInt128 kUuidFlip = UInt128{1} << 127;

SWATHE_KERNEL Int128 load_uuid(const void* bytes) {
  const auto half = [bytes](int at) {
    return __builtin_bswap64(load_unaligned<uint64_t>(static_cast<const char*>(bytes) + at));
  };
  return Int128((UInt128{half(0)} << 64 | half(8)) ^ kUuidFlip);
}

SWATHE_KERNEL void store_uuid(Int128 uuid, void* bytes) {
  const UInt128 bits = UInt128(uuid) ^ kUuidFlip;
  const uint64_t halves[] = {__builtin_bswap64(uint64_t(bits >> 64)),
                             __builtin_bswap64(uint64_t(bits))};
  __builtin_memcpy(bytes, halves, sizeof halves);
}

struct UuidToText {
  static constexpr uint32_t kSize = 36;

  SWATHE_KERNEL static void write(Int128 uuid, char* to) {
    uint8_t bytes[16];
    store_uuid(uuid, bytes);
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      if (i >= 4 && i <= 10 && i % 2 == 0) *to++ = '-';
      *to++ = "0123456789abcdef"[bytes[i] >> 4];
      *to++ = "0123456789abcdef"[bytes[i] & 15];
    }
  }

  SWATHE_KERNEL static void apply(Int128 uuid, String& out, auto& arena) {
    char* text = arena.allocate(kSize);
    write(uuid, text);
    out = String(text, kSize);
  }
};

/// 32 digits, perhaps in braces, with or without a hyphen after any group of four.
struct UuidFromText {
  SWATHE_KERNEL static Fault apply(const String& text, Int128& out) {
    const char *next = text.data(), *end = next + text.size();
    if (text.size() >= 2 && next[0] == '{' && end[-1] == '}') ++next, --end;
    UInt128 bits = 0;
    for (int digit = 0; digit < 32; ++digit) {
      if (digit > 0 && digit % 4 == 0 && next < end && *next == '-') ++next;
      if (next == end) return Fault::kInvalidText;
      const uint32_t number = uint8_t(*next) - '0', letter = (uint8_t(*next) | 0x20) - 'a';
      if (number > 9 && letter > 5) return Fault::kInvalidText;
      bits = bits << 4 | (number <= 9 ? number : letter + 10);
      ++next;
    }
    out = Int128(bits ^ kUuidFlip);
    return fault_if(next != end, Fault::kInvalidText);
  }
};

struct UuidToBytes {
  SWATHE_KERNEL static void apply(Int128 uuid, String& out, auto& arena) {
    char* bytes = arena.allocate(sizeof uuid);
    store_uuid(uuid, bytes);
    out = String(bytes, sizeof uuid);
  }
};

struct UuidFromBytes {
  SWATHE_KERNEL static Fault apply(const String& bytes, Int128& out) {
    if (bytes.size() != sizeof out) return Fault::kInvalidText;
    out = load_uuid(bytes.data());
    return Fault::kNone;
  }
};

}  // namespace swathe
