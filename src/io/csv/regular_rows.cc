// The short cut for the text that programs write: it finds the fields, 64 bytes at a time.
//
// A running XOR over the quotes marks the bytes that are within quotes, and the separators and line
// ends outside them end the fields. That is right only if each quote opens or closes a field, or is
// doubled within one, which the same masks show. Any other text is left to parse_rows().
#include <bit>
#include <cstring>

#include "base/simd.h"
#include "io/csv/cells.h"
#include "io/utf8.h"
#include "kernel/prelude.h"
#include "memory/arena.h"

namespace swathe::csv {
namespace {

/// The places of the fields can take four times as much.
constexpr size_t kLargestText = 16 << 20;

using Chunk = signed char __attribute__((ext_vector_type(64)));
using ChunkMask = bool __attribute__((ext_vector_type(64)));

/// A bit for each of 64 bytes that is `c`.
SWATHE_KERNEL uint64_t bits_of(const char* bytes, char c) {
  Chunk chunk;
  std::memcpy(&chunk, bytes, sizeof chunk);
  return __builtin_bit_cast(
      uint64_t, __builtin_convertvector(chunk == static_cast<signed char>(c), ChunkMask));
}

SWATHE_KERNEL uint64_t non_ascii_bits(const char* bytes) {
  Chunk chunk;
  std::memcpy(&chunk, bytes, sizeof chunk);
  return __builtin_bit_cast(uint64_t, __builtin_convertvector(chunk < 0, ChunkMask));
}

SWATHE_KERNEL uint64_t running_xor(uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

/// Writes `base` plus the place of each bit, and then up to eleven numbers of no meaning.
SWATHE_KERNEL uint32_t* write_places(uint64_t bits, uint32_t base, uint32_t* out) {
  uint32_t* const end = out + std::popcount(bits);
  const auto write = [&](int count) {
#pragma clang loop unroll(full) vectorize(disable)
    for (int i = 0; i < count; ++i, bits &= bits - 1) {
      uint32_t place = base + std::countr_zero(bits);
      asm("" : "+r"(place));  // Packing the places into a vector would take longer than storing.
      *out++ = place;
    }
  };
  write(12);
  while (bits) write(4);
  return end;
}

struct Findings {
  size_t fields = 0;
  size_t rows = 0;
  bool is_regular = false;
  bool has_quotes = false;
  bool has_doubled_quotes = false;
  bool is_ascii = false;
};

/// Writes the place after each field's separator or line end.
SWATHE_KERNEL Findings find_fields(std::string_view text, char separator, char quote, char escape,
                                   uint32_t* const starts) {
  uint32_t* out = starts;
  size_t rows = 0;
  uint64_t irregular = 0, any_quotes = 0, doubled = 0, non_ascii = 0;
  // What the last byte of the chunk before was.
  uint64_t in_quotes = 0, after_end = 1, after_close = 0, after_return = 0;
  for (size_t at = 0; at < text.size(); at += 64) {
    const char* bytes = text.data() + at;
    const uint64_t present = text.size() - at >= 64 ? ~0ULL : (1ULL << (text.size() - at)) - 1;
    const uint64_t quotes = quote ? bits_of(bytes, quote) & present : 0;
    const uint64_t inside = running_xor(quotes) ^ in_quotes, outside = ~inside & present;
    const uint64_t newlines = bits_of(bytes, '\n') & outside;
    const uint64_t returns = bits_of(bytes, '\r') & outside;
    const uint64_t ends = (bits_of(bytes, separator) & outside) | newlines;
    const uint64_t opens = quotes & inside, closes = quotes & outside;
    const uint64_t past_closes = closes << 1 | after_close;

    irregular |= opens & ~(ends << 1 | after_end | past_closes);
    irregular |= past_closes & ~(ends | returns | opens);
    irregular |= (returns << 1 | after_return) & ~newlines;
    // Where there is an escape character, a doubled quote is not one.
    if (escape != quote)
      irregular |= (bits_of(bytes, escape) & inside & present) | (opens & past_closes);
    any_quotes |= quotes;
    doubled |= opens & past_closes;
    non_ascii |= non_ascii_bits(bytes) & present;

    in_quotes = static_cast<int64_t>(inside) >> 63;
    after_end = ends >> 63, after_close = closes >> 63, after_return = returns >> 63;
    rows += std::popcount(newlines);
    out = write_places(ends, at + 1, out);
  }
  return {static_cast<size_t>(out - starts),
          rows,
          !irregular && !in_quotes,
          any_quotes != 0,
          doubled != 0,
          !non_ascii};
}

class RegularCells final : public Cells {
 public:
  RegularCells(const char* text, Array<uint32_t> starts, size_t width, char quote, Findings found)
      : text_(text), starts_(std::move(starts)), width_(width), quote_(quote), found_(found) {}

  uint32_t row_count() const override { return found_.rows; }
  size_t row_begin(uint32_t row) const override { return starts_[row * width_]; }

  void fill(size_t column, Cell* out) override {
    const std::span<Cell> cells(out, found_.rows);
    const char* const text = text_;
    const size_t width = width_;
    const uint32_t* start = starts_.data() + column;
    for (Cell& cell : cells) {
      cell = {text + start[0], start[1] - start[0] - 1, false, false};
      start += width;
    }
    if (column + 1 == width) {
      for (Cell& cell : cells) cell.size -= cell.size > 0 && cell.data[cell.size - 1] == '\r';
    }
    if (found_.has_quotes) remove_quotes(cells);
  }

 private:
  void remove_quotes(std::span<Cell> cells) {
    const char quote = quote_;
    for (Cell& cell : cells) {
      const bool is_quoted = cell.data[0] == quote;
      cell = {cell.data + is_quoted, cell.size - 2 * is_quoted, is_quoted, false};
    }
    if (!found_.has_doubled_quotes) return;
    for (Cell& cell : cells) {
      if (!cell.is_quoted || cell.text().find(quote) == std::string_view::npos) continue;
      char* const copy = unescaped_.allocate(cell.size);
      uint32_t size = 0;
      for (uint32_t at = 0; at < cell.size; at += 1 + (cell.data[at] == quote)) {
        copy[size++] = cell.data[at];
      }
      cell.data = copy, cell.size = size;
    }
  }

  const char* text_;
  Array<uint32_t> starts_;  ///< Of each field in written order, and then the text's end.
  size_t width_;
  char quote_;
  Findings found_;
  Arena unescaped_;
};

}  // namespace

std::unique_ptr<Cells> cut_regular_rows(std::string_view text, const Dialect& dialect,
                                        size_t width) {
  if (dialect.separator.size() > 1 || text.size() > kLargestText || !text.ends_with('\n')) {
    return nullptr;
  }
  Array<uint32_t> starts(text.size() + 1);
  starts[0] = 0;
  const Findings found = vectorized(
      [text, separator = dialect.separator[0], quote = dialect.quote, escape = dialect.escape,
       out = starts.data() + 1] { return find_fields(text, separator, quote, escape, out); });
  if (!found.is_regular || found.fields != found.rows * width) return nullptr;
  for (size_t field = 0; field < found.fields; field += width) {
    const bool is_comment = dialect.comment && text[starts[field]] == dialect.comment;
    if (is_comment || text[starts[field + width] - 1] != '\n') return nullptr;
  }
  if (!found.is_ascii && !is_utf8(text)) return nullptr;
  return std::make_unique<RegularCells>(text.data(), std::move(starts), width, dialect.quote,
                                        found);
}

}  // namespace swathe::csv
