// The 16-byte string: a length, then either up to 12 bytes in place or a prefix and a pointer.
//
// Unused inline bytes are zero, so short strings compare and hash as two words. A long string does
// not own its bytes; the vector that holds it keeps them alive.
#pragma once

#include "kernel/prelude.h"

namespace swathe {

class alignas(8) String {
 public:
  static constexpr uint32_t kInlineSize = 12;

  String() = default;
  SWATHE_KERNEL String(const char* data, uint32_t size) {
    if (size > kInlineSize) {
      head_ = size | uint64_t{load_unaligned<uint32_t>(data)} << 32;
      tail_ = reinterpret_cast<uintptr_t>(data);
    } else if (size >= 4) {
      head_ = size | uint64_t{load_unaligned<uint32_t>(data)} << 32;
      tail_ = load_short(data + 4, size - 4);
    } else {
      head_ = size | load_short(data, size) << 32;
      tail_ = 0;
    }
  }

  SWATHE_KERNEL uint32_t size() const { return static_cast<uint32_t>(head_); }
  SWATHE_KERNEL bool is_inline() const { return size() <= kInlineSize; }
  /// For an inline string this points into the object itself.
  SWATHE_KERNEL const char* data() const {
    return is_inline() ? reinterpret_cast<const char*>(this) + 4
                       : reinterpret_cast<const char*>(tail_);
  }
  /// The length and the first four bytes.
  SWATHE_KERNEL uint64_t head() const { return head_; }
  /// The other eight bytes of an inline string.
  SWATHE_KERNEL uint64_t tail() const { return tail_; }

  SWATHE_KERNEL friend bool operator==(const String& a, const String& b) {
    if (a.head_ != b.head_) return false;
    if (a.tail_ == b.tail_) return true;
    return !a.is_inline() && compare_bytes(a.data(), b.data(), a.size()) == 0;
  }

  /// Bytewise order: negative, zero or positive.
  SWATHE_KERNEL friend int compare(const String& a, const String& b) {
    const uint32_t x = __builtin_bswap32(a.head_ >> 32), y = __builtin_bswap32(b.head_ >> 32);
    if (x != y) return x < y ? -1 : 1;
    const int order = compare_bytes(a.data(), b.data(), a.size() < b.size() ? a.size() : b.size());
    return order != 0 ? order : (a.size() > b.size()) - (a.size() < b.size());
  }

 private:
  /// Up to eight bytes, zero-extended, without reading past them.
  SWATHE_KERNEL static uint64_t load_short(const char* data, uint32_t size) {
    if (size >= 4) {
      return load_unaligned<uint32_t>(data) | uint64_t{load_unaligned<uint32_t>(data + size - 4)}
                                                  << 8 * (size - 4);
    }
    if (size == 0) return 0;
    const auto byte = [data](uint32_t i) { return uint64_t{uint8_t(data[i])} << 8 * i; };
    return byte(0) | byte(size / 2) | byte(size - 1);
  }

  /// The GPU has no memcmp.
  SWATHE_KERNEL static int compare_bytes(const char* a, const char* b, uint32_t size) {
    uint64_t x, y;
    if (size < 8) {
      x = load_short(a, size), y = load_short(b, size);
    } else {
      uint32_t i = 0;
      while (i + 8 < size && load_unaligned<uint64_t>(a + i) == load_unaligned<uint64_t>(b + i)) {
        i += 8;
      }
      if (i + 8 > size) i = size - 8;
      x = load_unaligned<uint64_t>(a + i), y = load_unaligned<uint64_t>(b + i);
    }
    return x == y ? 0 : __builtin_bswap64(x) < __builtin_bswap64(y) ? -1 : 1;
  }

  uint64_t head_;
  uint64_t tail_;
};

}  // namespace swathe
