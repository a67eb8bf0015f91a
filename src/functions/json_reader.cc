// simdjson is not used: libparquet exports the symbols of its own, incompatible copy, and a process
// with both libraries runs a mixture of the two.
#include "functions/json_reader.h"

#include <utf8proc.h>

#include <bit>
#include <charconv>
#include <utility>

#include "functions/json_scan.h"
#include "functions/text_block.h"

namespace swathe {
namespace {

bool is_json_space(char c) { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); }

constexpr auto is_special = [](TextBlock c) { return (c == '"') | (c == '\\') | (c < ' '); };
constexpr auto is_not_digit = [](TextBlock c) { return (c < '0') | (c > '9'); };

// The functions below take the whole text and a place in it, since near the end of a text a block
// is read from further back.

/// The place after the string that starts at `at`.
SWATHE_KERNEL size_t string_end(std::string_view text, size_t at) {
  for (++at; (at = find_first(text, at, is_special)) < text.size(); at += 2) {
    if (text[at] == '"') return at + 1;
  }
  return text.size();
}

/// The place after the value that starts at `at`, which is within the text.
SWATHE_KERNEL size_t value_end(std::string_view text, size_t at) {
  if (text[at] == '"') return string_end(text, at);
  if ((text[at] | ' ') == '{') return json_container_end(text, at);
  return find_first(text, at + 1,
                    [](TextBlock c) { return (c == ',') | ((c | ' ') == '}') | (c <= ' '); });
}

/// The next key or value of a container from `at` on, which moves past it. Empty at the end.
SWATHE_KERNEL std::string_view take_item(std::string_view text, size_t& at) {
  const auto is_between = [](char c) { return c == ',' || c == ':' || is_json_space(c); };
  for (Pace pace; at < text.size() && is_between(text[at]); pace.add()) ++at;
  if (at >= text.size() || (text[at] | ' ') == '}') return {};
  const size_t begin = std::exchange(at, value_end(text, at));
  return {text.data() + begin, at - begin};
}

/// Whether a string value stands for `key`.
SWATHE_KERNEL bool is_key(std::string_view stored, std::string_view key) {
  // Escapes only make a key longer, and none starts with a plain character.
  if (stored.size() < key.size() + 2) return false;
  size_t same = 0;
  while (same < key.size() && stored[same + 1] == key[same] && key[same] != '\\') ++same;
  if (stored[same + 1] != '\\') return same == key.size() && stored.size() == same + 2;
  std::string buffer;
  return json_string(stored, buffer) == key;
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

/// The place after the escape whose backslash is before `at`, or 0 if it is malformed.
size_t escape_end(std::string_view text, size_t at) {
  if (at == text.size()) return 0;
  if (text[at] != 'u')
    return std::string_view("\"\\/bfnrt").find(text[at]) == text.npos ? 0 : at + 1;
  std::string_view rest = text.substr(at + 1);
  return take_code_point(rest) < 0 ? 0 : text.size() - rest.size();
}

/// All of it is inlined into one loop, so that its members stay in registers.
class Validator {
 public:
  SWATHE_KERNEL explicit Validator(std::string_view text)
      : text_(text), specials_(text), not_digits_(text) {}

  SWATHE_KERNEL bool is_valid() {
    constexpr int kDeepest = 1000;
    char closers[kDeepest];
    int depth = 0;
    for (;; pace_.add()) {
      if (depth > 0 && closers[depth - 1] == '}' && !take_key()) return false;
      skip_spaces();
      if (const char first = peek(); (first | ' ') == '{') {
        if (depth == kDeepest) return false;
        const char closer = first == '{' ? '}' : ']';
        ++at_;
        if (!take_token(closer)) {
          closers[depth++] = closer;
          continue;
        }
      } else if (!take_scalar()) {
        return false;
      }
      while (depth > 0 && !take_token(',')) {
        if (!take(closers[--depth])) return false;
      }
      if (depth == 0) return skip_spaces(), at_ == text_.size();
    }
  }

 private:
  SWATHE_KERNEL bool take_key() { return take_token('"') && take_string() && take_token(':'); }

  SWATHE_KERNEL bool take_scalar() {
    if (take('"')) return take_string();
    if (peek() <= '9') return take_number();
    return take("null") || take("true") || take("false");
  }

  /// After its first quote.
  SWATHE_KERNEL bool take_string() {
    while (at_ = specials_.find(at_), !take('"')) {
      if (!take('\\')) return false;
      pace_.add();
      at_ = escape_end(text_, at_);
      if (at_ == 0) return false;
    }
    return true;
  }

  SWATHE_KERNEL bool take_number() {
    take('-');
    const bool zero_first = peek() == '0';
    const size_t digits = take_digits();
    if (digits == 0 || (zero_first & (digits > 1))) return false;
    if (take('.') && take_digits() == 0) return false;
    if (!take('e') && !take('E')) return true;
    if (!take('+')) take('-');
    return take_digits() > 0;
  }

  /// Returns how many there were.
  SWATHE_KERNEL size_t take_digits() {
    const size_t begin = at_;
    at_ = not_digits_.find(at_);
    return at_ - begin;
  }

  SWATHE_KERNEL char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  SWATHE_KERNEL bool take(char c) { return peek() == c && skip(1); }
  SWATHE_KERNEL bool take(std::string_view word) {
    return text_.substr(at_).starts_with(word) && skip(word.size());
  }
  /// After any spaces.
  SWATHE_KERNEL bool take_token(char c) { return take(c) || (skip_spaces(), take(c)); }
  SWATHE_KERNEL bool skip(size_t count) {
    at_ += count;
    return true;
  }
  SWATHE_KERNEL void skip_spaces() {
    for (; is_json_space(peek()); pace_.add()) ++at_;
  }

  std::string_view text_;
  size_t at_ = 0;
  ByteFinder<decltype(is_special)> specials_;
  ByteFinder<decltype(is_not_digit)> not_digits_;
  Pace pace_;
};

}  // namespace

bool is_valid_json(std::string_view text) { return Validator(text).is_valid(); }

std::string_view trim_json(std::string_view text) {
  for (Pace pace; !text.empty() && is_json_space(text.front()); pace.add()) text.remove_prefix(1);
  for (Pace pace; !text.empty() && is_json_space(text.back()); pace.add()) text.remove_suffix(1);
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
  if (find_first(value, 1, [](TextBlock c) { return c == '\\'; }) == value.size()) return rest;
  buffer.clear();
  Pace pace;
  for (size_t at; (at = rest.find('\\')) != rest.npos && at + 1 < rest.size(); pace.add()) {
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

bool JsonItems::next() {
  size_t at = at_;
  if (is_object_) key_ = take_item(text_, at);
  value_ = take_item(text_, at);
  at_ = at;
  pace_.add(4 + value_.size() / 4);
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
  if (size_t at = json_find_key(object, key, unique); at != kJsonHasEscapes)
    return at == 0 ? std::string_view() : take_item(object, at);
  std::string_view found;
  for (JsonItems members(object); (found.empty() || !unique) && members.next();) {
    if (is_key(members.key(), key)) found = members.value();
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
