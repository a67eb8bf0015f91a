// Functions that edit text, or measure the edits between two texts.
#pragma once

#include "kernel/binary.h"
#include "kernel/text_search.h"

namespace swathe {

template <bool kInBytes>
struct Overlay {
  SWATHE_KERNEL static Fault apply(const String& x, const String& part, int64_t start, String& out,
                                   auto& arena) {
    return apply(x, part, start, kInBytes ? part.size() : count_characters(part), out, arena);
  }

  SWATHE_KERNEL static Fault apply(const String& x, const String& part, int64_t start,
                                   int64_t count, String& out, auto& arena) {
    if (start < 1) return Fault::kNegativeLength;
    int32_t end;
    if (__builtin_add_overflow(start, count, &end)) return Fault::kOverflow;
    const auto skip = [&](int64_t n) {
      return kInBytes ? skip_bytes(x, n) : skip_characters(x, n);
    };
    const Bytes before = Bytes(x).first(skip(start - 1)),
                after = Bytes(x).from(skip(int64_t{end} - 1));
    const size_t size = size_t{before.size} + part.size() + after.size;
    char* bytes = arena.allocate(size);
    after.copy_to(Bytes(part).copy_to(before.copy_to(bytes)));
    out = String(bytes, uint32_t(size));
    return Fault::kNone;
  }
};

struct TextOverlay : Overlay<false> {
  static constexpr FunctionInfo kInfo{
      .name = "overlay",
      .summary = "Puts new text in place of some characters, by default as many as it has.",
      .example = "overlay('swathe' PLACING 'oo' FROM 2 FOR 2)",
      .result = "soothe"};
};

struct Translate {
  static constexpr FunctionInfo kInfo{
      .name = "translate",
      .summary =
          "Replaces each character that is in the second text by the one at its place in the "
          "third, or drops it if that is too short.",
      .example = "translate('1,234.5', '.,', ',')",
      .result = "1234,5"};

  SWATHE_KERNEL static void apply(const String& x, const String& from, const String& to,
                                  String& out, auto& arena) {
    if (count_characters(from) == from.size() && count_characters(to) == to.size()) {
      out = by_bytes(x, from, to, arena.allocate(x.size()));
      return;
    }
    size_t size = 0;
    by_characters(x, from, to, [&](Bytes character) { size += character.size; });
    char *bytes = arena.allocate(size), *next = bytes;
    by_characters(x, from, to, [&](Bytes character) { next = character.copy_to(next); });
    out = String(bytes, uint32_t(size));
  }

  /// For a `from` and a `to` that are ASCII. It may write over the text itself.
  SWATHE_KERNEL static String by_bytes(Bytes text, Bytes from, Bytes to, char* bytes) {
    // The bits to flip in each byte. An ASCII character never needs the highest.
    constexpr uint8_t kDrop = 0x80;
    uint8_t flips[256] = {};
    for (uint32_t i = from.size; i-- > 0;)
      flips[uint8_t(from.data[i])] = i < to.size ? from.data[i] ^ to.data[i] : kDrop;
    uint32_t size = 0;
    for (uint32_t i = 0; i < text.size; ++i) {
      const uint8_t byte = text.data[i], flip = flips[byte];
      bytes[size] = char(byte ^ flip);
      size += flip != kDrop;
    }
    return {bytes, size};
  }

 private:
  SWATHE_KERNEL static void by_characters(Bytes text, Bytes from, Bytes to, auto write) {
    for (Pace pace; text.size > 0; pace.add(1 + from.size + to.size)) {
      Bytes character = text.first(character_size(text));
      text = text.from(character.size);
      if (const uint32_t at = from.find(character); at != kNotFound) {
        character = to.from(skip_characters(to, count_characters(from.first(at))));
        character.size = skip_characters(character, 1);
      }
      write(character);
    }
  }
};

struct Levenshtein {
  static constexpr FunctionInfo kInfo{
      .name = "levenshtein",
      .summary = "The fewest insertions, deletions and changes of a character between two texts.",
      .example = "levenshtein('kitten', 'sitting')",
      .result = "3"};

  SWATHE_KERNEL static Fault apply(const String& a, const String& b, int32_t& out, auto& arena) {
    const Bytes shorter = a.size() < b.size() ? a : b, longer = a.size() < b.size() ? b : a;
    // The time goes with the product.
    if (uint64_t{a.size()} * b.size() > uint64_t{1} << 30) return Fault::kInvalidArgument;
    const bool fits_word =
        shorter.size > 0 && shorter.size <= 64 && count_characters(shorter) == shorter.size;
    out = fits_word ? by_words(shorter, longer) : by_table(shorter, longer, arena);
    return Fault::kNone;
  }

 private:
  /// Myers's algorithm: a column of the table is two words, of where it rises and where it falls.
  SWATHE_KERNEL static int32_t by_words(Bytes ascii, Bytes other) {
    uint64_t places[256];
    for (uint32_t i = 0; i < other.size; ++i) places[uint8_t(other.data[i])] = 0;
    for (uint32_t i = 0; i < ascii.size; ++i) places[uint8_t(ascii.data[i])] = 0;
    for (uint32_t i = 0; i < ascii.size; ++i) places[uint8_t(ascii.data[i])] |= uint64_t{1} << i;
    uint64_t rises = ~uint64_t{0}, falls = 0;
    auto distance = int32_t(ascii.size);
    for (uint32_t i = 0; i < other.size; ++i) {
      if (is_continuation(other.data[i])) continue;
      const uint64_t equal = places[uint8_t(other.data[i])];
      const uint64_t level = (((equal & rises) + rises) ^ rises) | equal | falls;
      const uint64_t up = falls | ~(level | rises), down = rises & level;
      distance += int32_t(up >> (ascii.size - 1) & 1) - int32_t(down >> (ascii.size - 1) & 1);
      falls = (up << 1 | 1) & level;
      rises = down << 1 | ~(level | up << 1 | 1);
    }
    return distance;
  }

  SWATHE_KERNEL static int32_t by_table(Bytes a, Bytes b, auto& arena) {
    struct [[gnu::packed]] Cell {
      int32_t code, distance;
    };
    const auto take = [](Bytes& text) {
      int32_t code;
      Ascii::apply(text.string(), code);
      text = text.from(character_size(text));
      return code;
    };
    Cell* const cells = reinterpret_cast<Cell*>(arena.allocate(sizeof(Cell) * a.size));
    int32_t count = 0;
    for (; a.size > 0; ++count) cells[count] = {take(a), count + 1};
    int32_t last = count;
    Pace pace;
    for (int32_t row = 0; b.size > 0; ++row) {
      pace.add(1 + count);
      const int32_t code = take(b);
      last = row + 1;
      for (int32_t i = 0, diagonal = row; i < count; ++i) {
        const int32_t above = cells[i].distance;
        cells[i].distance = last =
            lesser(lesser(above, last) + 1, diagonal + (cells[i].code != code));
        diagonal = above;
      }
    }
    return last;
  }
};

struct BitLength {
  static constexpr FunctionInfo kInfo{.name = "bit_length",
                                      .summary = "The number of bits.",
                                      .example = "bit_length('é')",
                                      .result = "16"};

  SWATHE_KERNEL static void apply(const String& x, int64_t& out) { out = int64_t{x.size()} * 8; }
};

}  // namespace swathe
