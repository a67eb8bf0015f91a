// A cursor over the text of a value, for the parsers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace swathe {

class TextReader {
 public:
  /// Drops the spaces at both ends.
  explicit TextReader(std::string_view text) : rest_(text) {
    skip_spaces();
    while (!rest_.empty() && is_space(rest_.back())) rest_.remove_suffix(1);
  }

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
  static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  char peek() const { return done() ? '\0' : rest_[0]; }

  /// Takes the next character if it is one of these.
  bool take(std::string_view any_of) {
    if (done() || std::ranges::find(any_of, rest_[0]) == any_of.end()) return false;
    rest_.remove_prefix(1);
    return true;
  }
  /// Takes a sign, if there is one. True for a minus.
  bool take_minus() { return !take("+") && take("-"); }
  std::string_view take_digits() { return take_while(is_digit); }
  std::string_view take_word() { return take_while(is_letter); }
  void skip_spaces() { take_while(is_space); }

  /// Sticks at 10^18 rather than overflow.
  static int64_t value_of(std::string_view digits) {
    uint64_t value = 0;
    for (const char digit : digits) value = std::min<uint64_t>(value * 10 + (digit - '0'), 1e18);
    return static_cast<int64_t>(value);
  }

 private:
  std::string_view take_while(bool (*test)(char)) {
    const std::string_view taken =
        rest_.substr(0, std::ranges::find_if_not(rest_, test) - rest_.begin());
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

}  // namespace swathe
