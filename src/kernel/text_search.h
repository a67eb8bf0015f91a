// Functions that measure text, search it or return a part of it. None of them allocates.
// Positions count characters, from 1.
#pragma once

#include "kernel/utf8.h"

namespace swathe {

struct Length {
  static constexpr FunctionInfo kInfo{.name = "length",
                                      .summary = "The number of characters.",
                                      .example = "length('naïve')",
                                      .result = "5"};

  SWATHE_KERNEL static void apply(const String& x, int32_t& out) {
    out = int32_t(count_characters(x));
  }
};

struct OctetLength {
  static constexpr FunctionInfo kInfo{.name = "octet_length",
                                      .summary = "The number of bytes.",
                                      .example = "octet_length('naïve')",
                                      .result = "6"};

  SWATHE_KERNEL static void apply(const String& x, int32_t& out) { out = int32_t(x.size()); }
};

struct Substring {
  static constexpr FunctionInfo kInfo{
      .name = "substring",
      .summary = "The characters from a position on: all, or a number of them.",
      .example = "substring('swathe' FROM 2 FOR 3)",
      .result = "wat"};

  SWATHE_KERNEL static void apply(const String& x, int64_t start, String& out) {
    const Bytes text(x);
    out = text.from(skip_characters(text, greater<int64_t>(start, 1) - 1)).string();
  }
  SWATHE_KERNEL static Fault apply(const String& x, int64_t start, int64_t count, String& out) {
    if (count < 0) return Fault::kNegativeLength;
    if (start < 1) count = greater<int64_t>(count + start, 1) - 1, start = 1;
    // The first four bytes are in the String itself, which saves following its pointer.
    const auto prefix = uint32_t(x.head() >> 32);
    if (count <= 5 - start && x.size() >= 4 && (prefix & kHighBits) == 0) {
      const uint64_t bytes = uint64_t{prefix} >> 8 * (start - 1) & ((uint64_t{1} << 8 * count) - 1);
      const uint64_t words[2] = {uint64_t(count) | bytes << 32, 0};
      out = __builtin_bit_cast(String, words);
    } else {
      const Bytes text(x), rest = text.from(skip_characters(text, start - 1));
      out = rest.first(skip_characters(rest, count)).string();
    }
    return Fault::kNone;
  }
};

struct Left {
  static constexpr FunctionInfo kInfo{.name = "left",
                                      .summary = "The first n characters, or all but the last -n.",
                                      .example = "left('swathe', -2)",
                                      .result = "swat"};

  SWATHE_KERNEL static void apply(const String& x, int64_t count, String& out) {
    Substring::apply(x, 1, count >= 0 ? count : greater<int64_t>(count + count_characters(x), 0),
                     out);
  }
};

struct Right {
  static constexpr FunctionInfo kInfo{.name = "right",
                                      .summary = "The last n characters, or all but the first -n.",
                                      .example = "right('swathe', 3)",
                                      .result = "the"};

  SWATHE_KERNEL static void apply(const String& x, int64_t count, String& out) {
    // A few characters are found sooner from the end.
    if (constexpr int64_t kFew = 16; count >= 0 && count <= kFew) {
      const Bytes text(x);
      uint32_t at = text.size;
      while (count > 0 && at > 0) count -= !is_continuation(text.data[--at]);
      out = text.from(at).string();
      return;
    }
    const int64_t skipped =
        count >= 0 ? count_characters(x) - count : -greater<int64_t>(count, kMin<int32_t>);
    Substring::apply(x, skipped + 1, out);
  }
};

struct Position {
  static constexpr FunctionInfo kInfo{.name = "strpos",
                                      .summary =
                                          "Where the second text first occurs in the first, or 0. "
                                          "`position(b IN a)` is `strpos(a, b)`.",
                                      .example = "strpos('swathe', 'the')",
                                      .result = "4"};

  SWATHE_KERNEL static void apply(const String& x, const String& needle, int32_t& out) {
    const uint32_t at = Bytes(x).find(needle);
    out = at == kNotFound ? 0 : int32_t(count_characters(Bytes(x).first(at))) + 1;
  }
};

struct StartsWith {
  static constexpr FunctionInfo kInfo{.name = "starts_with",
                                      .summary = "Tests for a prefix.",
                                      .example = "starts_with('swathe', 'sw')",
                                      .result = "true"};

  SWATHE_KERNEL static void apply(const String& x, const String& prefix, bool& out) {
    out = Bytes(x).starts_with(prefix);
  }
};

struct EndsWith {
  static constexpr FunctionInfo kInfo{.name = "ends_with",
                                      .summary = "Tests for a suffix.",
                                      .example = "ends_with('swathe', 'sw')",
                                      .result = "false"};

  SWATHE_KERNEL static void apply(const String& x, const String& suffix, bool& out) {
    out = Bytes(x).ends_with(suffix);
  }
};

struct Contains {
  static constexpr FunctionInfo kInfo{.name = "contains",
                                      .summary = "Tests for a substring.",
                                      .example = "contains('swathe', 'at')",
                                      .result = "true"};

  SWATHE_KERNEL static void apply(const String& x, const String& needle, bool& out) {
    out = Bytes(x).find(needle) != kNotFound;
  }
};

template <bool kLeading, bool kTrailing>
struct TrimEnds {
  SWATHE_KERNEL static void apply(const String& x, String& out) { apply(x, String(" ", 1), out); }

  SWATHE_KERNEL static void apply(const String& x, const String& characters, String& out) {
    Bytes text(x);
    Pace pace;
    for (; kLeading && text.size > 0; pace.add(characters.size())) {
      const uint32_t size = character_size(text);
      if (Bytes(characters).find(text.first(size)) == kNotFound) break;
      text = text.from(size);
    }
    for (; kTrailing && text.size > 0; pace.add(characters.size())) {
      uint32_t last = text.size - 1;
      while (last > 0 && is_continuation(text.data[last])) --last;
      if (Bytes(characters).find(text.from(last)) == kNotFound) break;
      text = text.first(last);
    }
    out = text.string();
  }
};

struct Trim : TrimEnds<true, true> {
  static constexpr FunctionInfo kInfo{
      .name = "btrim",
      .summary = "Removes spaces, or the given characters, from both ends.",
      .example = "trim(BOTH 'xy' FROM 'xyhixx')",
      .result = "hi"};
};

struct LeftTrim : TrimEnds<true, false> {
  static constexpr FunctionInfo kInfo{.name = "ltrim",
                                      .summary = "The same, from the start.",
                                      .example = "ltrim('007', '0')",
                                      .result = "7"};
};

struct RightTrim : TrimEnds<false, true> {
  static constexpr FunctionInfo kInfo{.name = "rtrim",
                                      .summary = "The same, from the end.",
                                      .example = "rtrim('1.500', '0')",
                                      .result = "1.5"};
};

struct SplitPart {
  static constexpr FunctionInfo kInfo{
      .name = "split_part",
      .summary = "The nth part between delimiters. A negative n counts from the end.",
      .example = "split_part('a,b,c', ',', -1)",
      .result = "c"};

  SWATHE_KERNEL static Fault apply(const String& x, const String& delimiter, int64_t n,
                                   String& out) {
    if (n == 0) return Fault::kInvalidArgument;
    Pace pace;
    const auto next = [&](Bytes text) {
      pace.add();
      return delimiter.size() == 0 ? kNotFound : text.find(delimiter);
    };
    if (n < 0) {
      n += 2;
      for (Bytes rest(x); next(rest) != kNotFound; ++n)
        rest = rest.from(next(rest) + delimiter.size());
    }
    Bytes rest(x);
    for (; n > 1 && next(rest) != kNotFound; --n) rest = rest.from(next(rest) + delimiter.size());
    out = rest.first(n == 1 ? lesser(next(rest), rest.size) : 0).string();
    return Fault::kNone;
  }
};

struct Ascii {
  static constexpr FunctionInfo kInfo{.name = "ascii",
                                      .summary = "The code point of the first character.",
                                      .example = "ascii('é')",
                                      .result = "233"};

  SWATHE_KERNEL static void apply(const String& x, int32_t& out) {
    const Bytes text(x);
    const uint32_t size = text.size == 0 ? 0 : lesser(character_size(text), 4U);
    out = size == 0 ? 0 : text.data[0] & (size == 1 ? 0xff : 0x7f >> size);
    for (uint32_t i = 1; i < size; ++i) out = out << 6 | (text.data[i] & 0x3f);
  }
};

}  // namespace swathe
