// The bitwise operators, and integers written in other bases. `bits` is the width of the SQL type.
#pragma once

#include "kernel/scalar.h"
#include "kernel/string.h"

namespace swathe {

struct BitAnd {
  static constexpr FunctionInfo kInfo{.name = "bit_and_operator",
                                      .summary = "`&`: the bits that are set in both.",
                                      .example = "12 & 10",
                                      .result = "8"};

  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T a, T b, T& out) {
    out = a & b;
  }
};

struct BitOr {
  static constexpr FunctionInfo kInfo{.name = "bit_or_operator",
                                      .summary = "`\\|`: those that are set in either.",
                                      .example = "12 | 10",
                                      .result = "14"};

  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T a, T b, T& out) {
    out = a | b;
  }
};

struct BitXor {
  static constexpr FunctionInfo kInfo{.name = "bit_xor_operator",
                                      .summary = "`#`: those that are set in just one.",
                                      .example = "12 # 10",
                                      .result = "6"};

  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T a, T b, T& out) {
    out = a ^ b;
  }
};

struct BitNot {
  static constexpr FunctionInfo kInfo{
      .name = "bit_not", .summary = "`~`: flips every bit.", .example = "~5", .result = "-6"};

  template <SignedInteger T>
  SWATHE_KERNEL static void apply(T x, T& out) {
    out = ~x;
  }
};

SWATHE_KERNEL int64_t shift_count(int64_t count, int64_t bits) { return count & ((bits - 1) | 31); }
SWATHE_KERNEL uint64_t low_bits(int64_t x, int64_t bits) {
  return uint64_t(x) << (64 - bits) >> (64 - bits);
}

struct ShiftLeft {
  static constexpr FunctionInfo kInfo{.name = "shift_left",
                                      .summary =
                                          "`<<`: drops the bits that leave the type. The count is "
                                          "taken modulo 32, or 64 for BIGINT.",
                                      .example = "1 << 4",
                                      .result = "16"};

  SWATHE_KERNEL static void apply(int64_t x, int64_t count, int64_t bits, int64_t& out) {
    out = int64_t(uint64_t(x) << shift_count(count, bits) << (64 - bits)) >> (64 - bits);
  }
};

struct ShiftRight {
  static constexpr FunctionInfo kInfo{.name = "shift_right",
                                      .summary = "`>>`: keeps the sign.",
                                      .example = "-16 >> 2",
                                      .result = "-4"};

  SWATHE_KERNEL static void apply(int64_t x, int64_t count, int64_t bits, int64_t& out) {
    out = x >> shift_count(count, bits);
  }
};

struct BitCount {
  static constexpr FunctionInfo kInfo{.name = "bit_count",
                                      .summary = "How many bits are set in an integer or in bytes.",
                                      .example = "bit_count(7)",
                                      .result = "3"};

  SWATHE_KERNEL static void apply(int64_t x, int64_t bits, int64_t& out) {
    out = __builtin_popcountll(low_bits(x, bits));
  }
  SWATHE_KERNEL static void apply(const String& x, int64_t& out) {
    out = 0;
    for (uint32_t i = 0; i < x.size(); ++i) out += __builtin_popcount(uint8_t(x.data()[i]));
  }
};

/// For 0 to 15, in lower case.
SWATHE_KERNEL char hex_digit(uint32_t x) { return char(x + (x < 10 ? '0' : 'a' - 10)); }

template <int kBitsPerDigit>
struct ToBase {
  SWATHE_KERNEL static void apply(int64_t x, int64_t bits, String& out, auto& arena) {
    uint64_t rest = low_bits(x, bits);
    const uint32_t size = (63 - __builtin_clzll(rest | 1)) / kBitsPerDigit + 1;
    char* digits = arena.allocate(size);
    for (uint32_t i = size; i-- > 0; rest >>= kBitsPerDigit)
      digits[i] = hex_digit(rest % (1 << kBitsPerDigit));
    out = String(digits, size);
  }
};

struct ToHex : ToBase<4> {
  static constexpr FunctionInfo kInfo{
      .name = "to_hex",
      .summary = "In base 16. A negative number is in two's complement.",
      .example = "to_hex(255)",
      .result = "ff"};
};

struct ToOctal : ToBase<3> {
  static constexpr FunctionInfo kInfo{
      .name = "to_oct", .summary = "In base 8.", .example = "to_oct(64)", .result = "100"};
};

struct ToBinary : ToBase<1> {
  static constexpr FunctionInfo kInfo{
      .name = "to_bin", .summary = "In base 2.", .example = "to_bin(5)", .result = "101"};
};

}  // namespace swathe
