#include "functions/regex/char_set.h"

#include <utf8proc.h>

#include <algorithm>

#include "functions/unicode.h"

namespace swathe {
namespace {

/// The planes above this hold no letters, spaces or punctuation.
constexpr int32_t kLastClassified = 0x3ffff;

bool is_digit(int32_t c) { return c >= '0' && c <= '9'; }
bool is_control(int32_t c) { return c < 0x20 || (c >= 0x7f && c < 0xa0); }
bool is_blank(int32_t c) { return c == ' ' || c == '\t'; }
bool is_alpha(int32_t c) { return is_alphanumeric(c) && !is_digit(c); }
bool is_word(int32_t c) { return is_alphanumeric(c) || c == '_'; }
bool is_ascii(int32_t c) { return c < 0x80; }
bool is_hex_digit(int32_t c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }
bool is_lower(int32_t c) { return utf8proc_category(c) == UTF8PROC_CATEGORY_LL; }
bool is_upper(int32_t c) { return utf8proc_category(c) == UTF8PROC_CATEGORY_LU; }
bool is_print(int32_t c) { return !is_control(c) && utf8proc_category(c) != UTF8PROC_CATEGORY_CN; }

bool is_space(int32_t c) {
  const bool no_break = c == 0xa0 || c == 0x2007 || c == 0x202f;
  const utf8proc_category_t category = utf8proc_category(c);
  return (c >= '\t' && c <= '\r') ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP && !no_break);
}

bool is_graph(int32_t c) { return is_print(c) && !is_space(c); }
bool is_punctuation(int32_t c) { return is_graph(c) && !is_alphanumeric(c); }

CharSet all_that(bool (*test)(int32_t), int32_t last) {
  std::vector<CharSet::Run> runs;
  for (int32_t c = 0; c <= last; ++c) {
    if (!test(c)) continue;
    if (runs.empty() || runs.back().last + 1 < c) runs.push_back({c, c});
    runs.back().last = c;
  }
  return CharSet(std::move(runs));
}

/// Worked out when it is first used.
template <bool (*kTest)(int32_t), int32_t kLast = kLastClassified>
const CharSet& class_of() {
  static const CharSet set = all_that(kTest, kLast);
  return set;
}

}  // namespace

CharSet::CharSet(std::vector<Run> runs) {
  std::ranges::sort(runs, {}, &Run::first);
  for (const Run& run : runs) {
    if (runs_.empty() || runs_.back().last + 1 < run.first) runs_.push_back(run);
    runs_.back().last = std::max(runs_.back().last, run.last);
  }
}

const CharSet* CharSet::named(std::string_view name) {
  static constexpr std::pair<std::string_view, const CharSet& (*)()> kClasses[] = {
      {"alnum", class_of<is_alphanumeric>},  {"alpha", class_of<is_alpha>},
      {"ascii", class_of<is_ascii, 0x7f>},   {"blank", class_of<is_blank, 0x7f>},
      {"cntrl", class_of<is_control, 0xff>}, {"digit", class_of<is_digit, 0x7f>},
      {"graph", class_of<is_graph>},         {"lower", class_of<is_lower>},
      {"print", class_of<is_print>},         {"punct", class_of<is_punctuation>},
      {"space", class_of<is_space, 0x3000>}, {"upper", class_of<is_upper>},
      {"word", class_of<is_word>},           {"xdigit", class_of<is_hex_digit, 0x7f>}};
  for (const auto& [known, make] : kClasses) {
    if (known == name) return &make();
  }
  return nullptr;
}

bool CharSet::contains(int32_t code) const {
  const auto run = std::ranges::lower_bound(runs_, code, {}, &Run::last);
  return run != runs_.end() && run->first <= code;
}

std::optional<std::string> CharSet::only_character() const {
  if (runs_.size() != 1 || runs_[0].first != runs_[0].last) return std::nullopt;
  std::string text;
  append_code_point(runs_[0].first, text);
  return text;
}

CharSet CharSet::united(const CharSet& other) const {
  std::vector<Run> runs = runs_;
  runs.insert(runs.end(), other.runs_.begin(), other.runs_.end());
  return CharSet(std::move(runs));
}

CharSet CharSet::inverted() const {
  CharSet gaps;
  int32_t next = 0;
  for (const Run& run : runs_) {
    if (run.first > next) gaps.runs_.push_back({next, run.first - 1});
    next = run.last + 1;
  }
  if (next <= kLastCodePoint) gaps.runs_.push_back({next, kLastCodePoint});
  return gaps;
}

CharSet CharSet::in_any_case() const {
  std::vector<Run> runs = runs_;
  for (const Run& run : runs_) {
    for (int32_t c = run.first; c <= std::min(run.last, kLastClassified); ++c) {
      for (const int32_t other : {to_lower(c), to_upper(c)}) {
        if (other < run.first || other > run.last) runs.push_back({other, other});
      }
    }
  }
  return CharSet(std::move(runs));
}

}  // namespace swathe
