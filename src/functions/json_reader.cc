// simdjson is not used: libparquet exports the symbols of its own, incompatible copy, and a process
// with both libraries runs a mixture of the two.
#include "functions/json_reader.h"

#include <utf8proc.h>

#include <charconv>

#include "functions/text_reader.h"
#include "kernel/utf8.h"

namespace swathe {
namespace {

bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// The place of the first quote, backslash or control character from `at` on, or the end.
size_t find_special(std::string_view text, size_t at) {
  constexpr uint64_t kOnes = kHighBits >> 7;
  const auto bytes_below = [](uint64_t word, int limit) {
    return (word - kOnes * limit) & ~word & kHighBits;
  };
  for (; at + 8 <= text.size(); at += 8) {
    const auto word = load_unaligned<uint64_t>(text.data() + at);
    const uint64_t hits = bytes_below(word ^ kOnes * '"', 1) | bytes_below(word ^ kOnes * '\\', 1) |
                          bytes_below(word, ' ');
    if (hits != 0) return at + __builtin_ctzll(hits) / 8;
  }
  while (at < text.size() && text[at] != '"' && text[at] != '\\' && uint8_t(text[at]) >= ' ') ++at;
  return at;
}

/// The size of the string that `text` starts with, with its quotes.
size_t string_size(std::string_view text) {
  for (size_t at = 1; (at = find_special(text, at)) < text.size(); at += 2) {
    if (text[at] == '"') return at + 1;
  }
  return text.size();
}

size_t container_size(std::string_view text) {
  size_t depth = 0, at = 0;
  while (at < text.size()) {
    const char c = text[at];
    at += c == '"' ? string_size(text.substr(at)) : 1;
    // Brackets and braces differ in one bit.
    if ((c | 0x20) == '{') ++depth;
    if ((c | 0x20) == '}' && --depth == 0) break;
  }
  return at;
}

/// The size of the value that `text`, which is not empty, starts with. It is at least 1.
size_t value_size(std::string_view text) {
  if (text[0] == '"') return string_size(text);
  if (text[0] == '{' || text[0] == '[') return container_size(text);
  const auto ends = [](char c) { return c == ',' || c == '}' || c == ']' || is_json_space(c); };
  return std::find_if(text.begin() + 1, text.end(), ends) - text.begin();
}

/// The four digits of an escape, or -1.
int32_t take_hex(std::string_view& rest) {
  uint16_t unit = 0;
  if (rest.size() < 4 || std::from_chars(&rest[0], &rest[0] + 4, unit, 16).ptr != &rest[0] + 4)
    return -1;
  rest.remove_prefix(4);
  return unit;
}

/// What follows a backslash and a u. It is -1 if that is malformed, or half of a surrogate pair.
int32_t take_code_point(std::string_view& rest) {
  const int32_t unit = take_hex(rest);
  if (unit < 0xd800 || unit >= 0xe000) return unit;
  if (unit >= 0xdc00 || !rest.starts_with("\\u")) return -1;
  rest.remove_prefix(2);
  const int32_t low = take_hex(rest);
  return low >= 0xdc00 && low < 0xe000 ? 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff)) : -1;
}

class Validator {
 public:
  explicit Validator(std::string_view text) : rest_(text) {}

  bool is_valid() { return take_value(0) && rest_.empty(); }

 private:
  static constexpr int kDeepest = 1000;

  /// With the spaces around it.
  bool take_value(int depth) {
    skip_spaces();
    const bool taken = take('"')   ? take_string()
                       : take('{') ? take_items('}', depth + 1)
                       : take('[') ? take_items(']', depth + 1)
                                   : take_number() || take("null") || take("true") || take("false");
    skip_spaces();
    return taken;
  }

  bool take_items(char close, int depth) {
    if (depth > kDeepest) return false;
    skip_spaces();
    if (take(close)) return true;
    do {
      if ((close == '}' && !take_key()) || !take_value(depth)) return false;
    } while (take(','));
    return take(close);
  }

  bool take_key() {
    skip_spaces();
    if (!take('"') || !take_string()) return false;
    skip_spaces();
    return take(':');
  }

  bool take_string() {
    while (true) {
      rest_.remove_prefix(find_special(rest_, 0));
      if (take('"')) return true;
      if (!take('\\')) return false;
      if (take('u') ? take_code_point(rest_) < 0 : !take_any("\"\\/bfnrt")) return false;
    }
  }

  /// Takes nothing unless there is a whole number.
  bool take_number() {
    const std::string_view before = rest_;
    take('-');
    const bool whole = (take('0') || take_digits()) && (!take('.') || take_digits()) &&
                       (!(take('e') || take('E')) || (take_any("+-"), take_digits()));
    if (!whole) rest_ = before;
    return whole;
  }

  bool take_digits() {
    const size_t before = rest_.size();
    while (!rest_.empty() && TextReader::is_digit(rest_[0])) rest_.remove_prefix(1);
    return rest_.size() < before;
  }

  bool take(char c) { return rest_.starts_with(c) && skip(1); }
  bool take(std::string_view word) { return rest_.starts_with(word) && skip(word.size()); }
  bool take_any(std::string_view set) {
    return !rest_.empty() && set.find(rest_[0]) != set.npos && skip(1);
  }
  bool skip(size_t count) {
    rest_.remove_prefix(count);
    return true;
  }
  void skip_spaces() {
    while (!rest_.empty() && is_json_space(rest_[0])) rest_.remove_prefix(1);
  }

  std::string_view rest_;
};

}  // namespace

bool is_valid_json(std::string_view text) { return Validator(text).is_valid(); }

std::string_view trim_json(std::string_view text) {
  while (!text.empty() && is_json_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_json_space(text.back())) text.remove_suffix(1);
  return text;
}

JsonKind json_kind(std::string_view value) {
  switch (value.empty() ? 'n' : value[0]) {
    case 'n': return JsonKind::kNull;
    case 't':
    case 'f': return JsonKind::kBoolean;
    case '"': return JsonKind::kString;
    case '[': return JsonKind::kArray;
    case '{': return JsonKind::kObject;
    default: return JsonKind::kNumber;
  }
}

std::string_view json_string(std::string_view value, std::string& buffer) {
  if (value.size() < 2) return {};
  std::string_view rest = value.substr(1, value.size() - 2);
  if (rest.find('\\') == rest.npos) return rest;
  buffer.clear();
  for (size_t at; (at = rest.find('\\')) != rest.npos && at + 1 < rest.size();) {
    buffer.append(rest.substr(0, at));
    const char escape = rest[at + 1];
    rest.remove_prefix(at + 2);
    if (escape == 'u') {
      const int32_t point = take_code_point(rest);
      uint8_t bytes[4];
      buffer.append(reinterpret_cast<char*>(bytes),
                    utf8proc_encode_char(point < 0 ? 0xfffd : point, bytes));
    } else {
      const size_t known = std::string_view("bfnrt").find(escape);
      buffer += known == rest.npos ? escape : "\b\f\n\r\t"[known];
    }
  }
  return buffer.append(rest);
}

std::string_view JsonItems::take_value() {
  const auto is_between = [](char c) { return c == ',' || c == ':' || is_json_space(c); };
  rest_.remove_prefix(std::ranges::find_if_not(rest_, is_between) - rest_.begin());
  if (rest_.empty() || rest_[0] == '}' || rest_[0] == ']') return {};
  const std::string_view value = rest_.substr(0, value_size(rest_));
  rest_.remove_prefix(value.size());
  return value;
}

bool JsonItems::next() {
  if (is_object_) key_ = take_value();
  value_ = take_value();
  return !value_.empty();
}

std::optional<int64_t> parse_json_index(std::string_view text) {
  int64_t index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole ? std::optional(index) : std::nullopt;
}

size_t count_json_items(std::string_view container) {
  size_t count = 0;
  for (JsonItems items(container); items.next();) ++count;
  return count;
}

std::string_view json_member(std::string_view object, std::string_view key, bool unique) {
  if (json_kind(object) != JsonKind::kObject) return {};
  std::string_view found;
  std::string buffer;
  for (JsonItems members(object); members.next();) {
    // Escapes only make a key longer, and none starts with a plain character.
    const std::string_view stored = members.key();
    if (stored.size() < key.size() + 2) continue;
    if (!key.empty() && stored[1] != key[0] && stored[1] != '\\') continue;
    if (json_string(stored, buffer) != key) continue;
    found = members.value();
    if (unique) break;
  }
  return found;
}

std::string_view json_element(std::string_view array, int64_t index) {
  if (json_kind(array) != JsonKind::kArray) return {};
  if (index < 0) index += static_cast<int64_t>(count_json_items(array));
  for (JsonItems elements(array); index >= 0 && elements.next(); --index) {
    if (index == 0) return elements.value();
  }
  return {};
}

}  // namespace swathe
