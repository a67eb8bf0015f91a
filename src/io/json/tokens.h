// What both passes over a JSON file share: its text in memory, keys, and the forms of dates.
//
// The text ends with zero bytes, which are valid nowhere in JSON. So a loop that stops at whatever
// it does not expect needs no test for the end.
#pragma once

#include <array>
#include <unordered_map>

#include "base/error.h"
#include "functions/digits.h"
#include "io/csv/encoding.h"
#include "io/csv/moments.h"
#include "io/json/byte_block.h"

namespace swathe::json {

/// Something wrong at a place in the text.
struct Problem {
  const char* at;
  ErrorCode code;
  std::string message;
  std::string hint;
};

/// A stretch of a file.
class Text {
 public:
  Text() = default;
  Text(const OpenFile& file, uint64_t begin, uint64_t end);

  const char* begin() const { return bytes_.data(); }
  const char* end() const { return bytes_.end(); }
  uint64_t offset_of(const char* at) const { return offset_ + (at - begin()); }
  Owner owner() const { return bytes_.memory(); }

 private:
  Array<char> bytes_;
  uint64_t offset_ = 0;
};

/// The error for a problem at that offset, with the file's name, the line and the column.
SqlError located_error(const OpenFile& file, uint64_t offset, const Problem& problem);

SWATHE_KERNEL bool is_space(char c) {
  return static_cast<uint8_t>(c) <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}
SWATHE_KERNEL bool is_digit(char c) { return static_cast<uint8_t>(c - '0') <= 9; }

SWATHE_KERNEL const char* skip_spaces(const char* at) {
  while (is_space(*at)) ++at;
  return at;
}

/// Files that were joined end to end may have a byte-order mark before any record.
SWATHE_KERNEL const char* skip_to_record(const char* at) {
  for (at = skip_spaces(at); std::string_view(at, 3) == kByteOrderMark;) at = skip_spaces(at + 3);
  return at;
}

/// The first byte from `at` on that passes the test, as a zero byte must.
template <class Test>
SWATHE_KERNEL const char* find_byte(const char* at, Test test) {
  for (;; at += kByteBlock) {
    if (const uint32_t hits = bytes_where(at, test)) return at + std::countr_zero(hits);
  }
}

/// The number that `count` digits make, modulo 2^64. It takes eight at a time.
SWATHE_KERNEL uint64_t value_of_digits(const char* at, size_t count) {
  uint64_t value = 0;
  for (size_t size = (count - 1) % 8 + 1; count > 0; at += size, count -= size, size = 8) {
    uint64_t word = (load_unaligned<uint64_t>(at) & 0x0f0f0f0f0f0f0f0f) << 8 * (8 - size);
    join_digits(word);
    value = value * 100'000'000 + word;
  }
  return value;
}

/// The keys of some objects, numbered in the order in which they were added.
class Keys {
 public:
  static constexpr size_t kMissing = SIZE_MAX;

  size_t size() const { return keys_.size(); }
  const std::string& name(size_t key) const { return keys_[key].name; }
  size_t add(std::string_view name);
  size_t find(std::string_view name) const;

  /// Whether the text at `at` is the key in quotes, without escapes, and then a colon. Most objects
  /// have their keys in one order, so the next one is easy to guess. The processor then goes on to
  /// the value before this is known.
  SWATHE_KERNEL bool is_at(const char* at, size_t key) const {
    if (key >= keys_.size() || keys_[key].last_bytes == 0) return false;
    const char* expected = keys_[key].label.data();
    const auto differs = [&](ByteBlock c) { return c != load_unaligned<ByteBlock>(expected); };
    for (size_t left = label_size(key); left > kByteBlock; left -= kByteBlock) {
      if (bytes_where(at, differs) != 0) return false;
      at += kByteBlock, expected += kByteBlock;
    }
    return (bytes_where(at, differs) & keys_[key].last_bytes) == 0;
  }
  size_t label_size(size_t key) const { return keys_[key].name.size() + 3; }

 private:
  struct Key {
    std::string name;
    std::string label;    ///< With padding.
    uint32_t last_bytes;  ///< A bit for each byte of its last block. None if it needs escapes.
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<Key> keys_;
  std::unordered_map<std::string, size_t, Hash, std::equal_to<>> numbers_;
};

/// A date in ISO 8601, perhaps with a time and an offset: 2024-05-17T20:00:00.5+02:00.
struct Moment {
  enum class Kind : uint8_t { kNone, kDate, kLocal, kZoned };

  Kind kind = Kind::kNone;
  int32_t nanoseconds = 0;
  int64_t seconds = 0;  ///< Since 1970, in UTC if it has an offset.

  bool fits_nanoseconds() const { return std::abs(seconds) < INT64_MAX / 1'000'000'000; }
};

/// Adds the time and the offset that follow a date.
Moment with_time(Moment date, std::string_view text);

/// Of kind kNone if the text is anything else.
SWATHE_KERNEL Moment parse_moment(std::string_view text) {
  constexpr size_t kDateSize = 10;
  int32_t days = 0;
  if (text.size() < kDateSize || !csv::read_iso_date(text.data(), days)) return {};
  const Moment date{Moment::Kind::kDate, 0, days * kSecondsPerDay};
  return text.size() == kDateSize ? date : with_time(date, text.substr(kDateSize));
}

}  // namespace swathe::json
