#include "functions/json_scan.h"

#include <bit>
#include <cstring>

#include "kernel/pace.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "functions/json_scan.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace swathe::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Lanes = hn::CappedTag<uint8_t, 64>;

/// A register's worth of text, with a bit for each byte in each mask.
struct Window {
  uint64_t backslashes, quotes;
  uint64_t quoted;  ///< From a string's first quote to just before its last.
  uint64_t opens, closes;
  uint64_t wanted;  ///< Where the byte that was asked for is.
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  static size_t width() { return hn::Lanes(Lanes()); }

  /// Each window must start where the last one ended.
  HWY_INLINE Window read(size_t at, uint8_t wanted = 0) {
    pace_.add();
    size_t skipped = 0;
    const auto bytes = load(at, skipped);
    const auto find = [&](auto among, uint8_t byte) HWY_ATTR {
      uint64_t bits = 0;
      hn::StoreMaskBits(Lanes(), among == hn::Set(Lanes(), byte),
                        reinterpret_cast<uint8_t*>(&bits));
      return bits >> skipped;
    };
    const uint64_t backslashes = find(bytes, '\\'),
                   quotes = find(bytes, '"') & ~escaped(backslashes);
    uint64_t quoted = quotes ^ in_string_;
    for (size_t shift = 1; shift < width(); shift *= 2) quoted ^= quoted << shift;
    in_string_ = quoted >> (width() - 1) & 1;
    // Brackets and braces differ in one bit.
    const auto folded = hn::Or(bytes, hn::Set(Lanes(), ' '));
    return {backslashes,
            quotes,
            quoted,
            find(folded, '{') & ~quoted,
            find(folded, '}') & ~quoted,
            find(bytes, wanted)};
  }

 private:
  /// Near the end of the text, it may start `skipped` bytes early or have zeros after it.
  HWY_INLINE hn::Vec<Lanes> load(size_t at, size_t& skipped) const {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text_.data());
    const size_t left = text_.size() - at;
    if (!HWY_MEM_OPS_MIGHT_FAULT)
      return hn::MaskedLoad(hn::FirstN(Lanes(), std::min(left, width())), Lanes(), bytes + at);
    if (text_.size() >= width()) {
      skipped = width() - std::min(left, width());
      return hn::LoadU(Lanes(), bytes + at - skipped);
    }
    uint8_t padded[64] = {};
    std::memcpy(padded, bytes + at, left);
    return hn::LoadU(Lanes(), padded);
  }

  /// The bytes that a backslash escapes.
  HWY_INLINE uint64_t escaped(uint64_t backslashes) {
    uint64_t bits = escapes_next_;
    escapes_next_ = false;
    for (backslashes &= ~bits; backslashes != 0; backslashes &= (backslashes - 1) & ~bits) {
      const size_t at = std::countr_zero(backslashes);
      bits |= uint64_t{2} << at;
      escapes_next_ = at == width() - 1;
    }
    return bits;
  }

  std::string_view text_;
  bool in_string_ = false, escapes_next_ = false;
  Pace pace_;
};

size_t container_end(std::string_view text, size_t begin) {
  Scanner scanner(text);
  int64_t depth = 0;
  for (size_t at = begin; at < text.size(); at += Scanner::width()) {
    const Window window = scanner.read(at);
    for (uint64_t closes = window.closes; closes != 0; closes &= closes - 1) {
      if (--depth + std::popcount(window.opens & (closes ^ (closes - 1))) == 0)
        return at + std::countr_zero(closes) + 1;
    }
    depth += std::popcount(window.opens);
  }
  return text.size();
}

/// The place of the colon after the string whose first character is at `at`, if that is `key`. The
/// string may run on into the next window, which has not been searched for escapes yet.
HWY_INLINE size_t colon_after(std::string_view text, size_t at, std::string_view key) {
  if (at + key.size() >= text.size() || text[at + key.size()] != '"') return 0;
  for (const char c : key) {
    if (text[at++] != c || c == '"' || c == '\\') return 0;
  }
  Pace pace;
  for (++at; at < text.size() && text[at] <= ' '; pace.add()) ++at;
  return at < text.size() && text[at] == ':' ? at : 0;
}

size_t find_key(std::string_view object, std::string_view key, bool unique) {
  Scanner scanner(object);
  size_t found = 0;
  int64_t depth = 0;
  uint64_t after_quote = 0;
  for (size_t at = 0; at < object.size(); at += Scanner::width()) {
    const Window window = scanner.read(at, key.empty() ? '"' : key[0]);
    if (window.backslashes != 0) return kJsonHasEscapes;
    const uint64_t first_quotes = window.quotes & window.quoted;
    for (uint64_t hits = window.wanted & (first_quotes << 1 | after_quote); hits != 0;
         hits &= hits - 1) {
      const uint64_t before = ~hits & (hits - 1);
      if (depth + std::popcount(window.opens & before) - std::popcount(window.closes & before) != 1)
        continue;
      if (const size_t colon = colon_after(object, at + std::countr_zero(hits), key)) found = colon;
    }
    if (unique && found != 0) break;
    depth += std::popcount(window.opens) - std::popcount(window.closes);
    after_quote = first_quotes >> (Scanner::width() - 1);
  }
  return found;
}

}  // namespace swathe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace swathe {

HWY_EXPORT(container_end);
HWY_EXPORT(find_key);

size_t json_container_end(std::string_view text, size_t begin) {
  return HWY_DYNAMIC_DISPATCH(container_end)(text, begin);
}

size_t json_find_key(std::string_view object, std::string_view key, bool unique) {
  return HWY_DYNAMIC_DISPATCH(find_key)(object, key, unique);
}

}  // namespace swathe
#endif
