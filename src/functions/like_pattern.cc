// Long strings mostly lie back to back in memory. So one piece of the pattern is searched for in
// whole runs of them, with SIMD and no regard for where each ends, and only the strings that it
// turns up in are looked at alone.
#include "functions/like_pattern.h"

#include <algorithm>
#include <cstring>

#include "base/simd.h"
#include "functions/string_runs.h"
#include "kernel/like.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "functions/like_pattern.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace swathe::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kSampledRows = 64;

HWY_INLINE Bytes bytes_of(const std::string& text) {
  return {text.data(), static_cast<uint32_t>(text.size())};
}

/// Tests three of the needle's bytes at a register's worth of places at once. It can start at any
/// of the first `places`, which fill at least one register.
template <class D>
HWY_INLINE const char* find_in_lanes(D lanes, const char* text, size_t places, Bytes needle) {
  const size_t step = hn::Lanes(lanes), middle = needle.size / 2, last = needle.size - 1;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text);
  const auto first_byte = hn::Set(lanes, needle.data[0]),
             middle_byte = hn::Set(lanes, needle.data[middle]),
             last_byte = hn::Set(lanes, needle.data[last]);
  Pace pace;
  for (size_t next = 0; next < places; next += step) {
    const size_t at = std::min(next, places - step);
    const auto candidates = hn::And(hn::And(hn::LoadU(lanes, bytes + at) == first_byte,
                                            hn::LoadU(lanes, bytes + at + middle) == middle_byte),
                                    hn::LoadU(lanes, bytes + at + last) == last_byte);
    uint64_t bits = 0;
    hn::StoreMaskBits(lanes, candidates, reinterpret_cast<uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) {
      const char* place = text + at + __builtin_ctzll(bits);
      if (Bytes(place, needle.size).starts_with(needle)) return place;
      pace.add(needle.size);
    }
  }
  return nullptr;
}

/// The first occurrence, or null. Reads nothing outside [text, end).
HWY_INLINE const char* find(const char* text, const char* end, Bytes needle) {
  if (end - text < needle.size) return nullptr;
  const size_t places = end - text - needle.size + 1;
  const hn::CappedTag<uint8_t, 64> wide;
  const hn::CappedTag<uint8_t, 16> narrow;
  if (places >= hn::Lanes(wide)) return find_in_lanes(wide, text, places, needle);
  if (places >= hn::Lanes(narrow)) return find_in_lanes(narrow, text, places, needle);
  const uint32_t at = Bytes(text, end - text).find(needle);
  return at == kNotFound ? nullptr : text + at;
}

bool matches_one(const LikePattern& pattern, Bytes text) {
  check_cancellation_if_long(text.size);
  const Bytes prefix = bytes_of(pattern.prefix), suffix = bytes_of(pattern.suffix);
  if (prefix.size > 0 && !text.starts_with(prefix)) return false;
  if (suffix.size > 0 && !text.from(prefix.size).ends_with(suffix)) return false;
  const char *next = text.data + prefix.size, *end = text.data + text.size - suffix.size;
  for (const std::string& piece : pattern.pieces) {
    next = find(next, end, bytes_of(piece));
    if (!next) return false;
    next += piece.size();
  }
  return true;
}

/// False if an inline string cannot hold the needle, and exact for a needle of up to three bytes.
/// All its places are tested at once, without a branch that depends on the text.
HWY_INLINE bool may_hold(const String& string, Bytes needle) {
  const hn::CappedTag<uint8_t, sizeof(String)> lanes;
  if (hn::Lanes(lanes) < sizeof(String)) return Bytes(string).find(needle) != kNotFound;
  const uint32_t size = std::min(needle.size, String::kInlineSize + 1);
  const auto bytes = hn::LoadU(lanes, reinterpret_cast<const uint8_t*>(&string));
  uint64_t starts = ((1U << string.size()) - 1) >> (size - 1);
  for (const uint32_t at : {0U, size / 2, size - 1}) {
    uint64_t bits = 0;
    hn::StoreMaskBits(lanes, bytes == hn::Set(lanes, needle.data[at]),
                      reinterpret_cast<uint8_t*>(&bits));
    starts &= bits >> (sizeof(String) - String::kInlineSize + at);
  }
  return starts != 0;
}

/// The piece that the fewest of the first strings hold.
Bytes rarest_piece(const LikePattern& pattern, std::span<const String> strings) {
  if (pattern.pieces.size() == 1) return bytes_of(pattern.pieces[0]);
  const std::span<const String> sample = strings.first(std::min(strings.size(), kSampledRows));
  const std::string* rarest = nullptr;
  size_t fewest = SIZE_MAX;
  Pace pace;
  for (const std::string& piece : pattern.pieces) {
    size_t count = 0;
    for (const Bytes text : sample) {
      pace.add(text.size / 16);
      count += find(text.data, text.data + text.size, bytes_of(piece)) != nullptr;
    }
    if (count < fewest) rarest = &piece, fewest = count;
  }
  return bytes_of(*rarest);
}

void match_run(const LikePattern& pattern, Bytes needle, const String* strings,
               const StringRun& run, uint8_t* matches) {
  check_cancellation_if_long(run.end - run.begin);
  size_t row = run.first_row;
  const bool needle_decides = pattern.pieces.size() == 1 && pattern.suffix.empty();
  for (const char* next = run.begin; (next = find(next, run.end, needle));) {
    while (end_of(strings[row]) < reinterpret_cast<uintptr_t>(next) + needle.size) ++row;
    const Bytes text = strings[row];
    if (next < text.data) {
      next = text.data;  // It straddled two strings.
      continue;
    }
    matches[row] = needle_decides || matches_one(pattern, text);
    next = text.data + text.size;
  }
}

void match_by_search(const LikePattern& pattern, std::span<const String> strings,
                     uint8_t* matches) {
  const Bytes needle = rarest_piece(pattern, strings);
  const bool test_decides =
      pattern.pieces.size() == 1 && pattern.suffix.empty() && needle.size <= 3;
  std::memset(matches, 0, strings.size());
  for (size_t row = 0; row < strings.size(); ++row) {
    const String& string = strings[row];
    if (!string.is_inline()) continue;
    const bool possible = may_hold(string, needle);
    matches[row] = test_decides ? possible : possible && matches_one(pattern, string);
  }
  for_each_run(strings, [&](const StringRun& run) {
    match_run(pattern, needle, strings.data(), run, matches);
  });
}

/// Most strings fail on the first four bytes, which they hold in place.
void match_by_ends(const LikePattern& pattern, std::span<const String> strings, uint8_t* matches) {
  const Bytes prefix = bytes_of(pattern.prefix);
  const uint64_t wanted = prefix.string().head() >> 32,
                 mask = (uint64_t{1} << 8 * std::min(prefix.size, 4U)) - 1;
  const bool head_decides = prefix.size <= 4 && pattern.pieces.empty() && pattern.suffix.empty();
  for (size_t row = 0; row < strings.size(); ++row) {
    const String& string = strings[row];
    const bool long_enough = string.size() >= prefix.size;
    const bool possible = ((string.head() >> 32 & mask) == wanted) & long_enough;
    matches[row] = head_decides ? possible : possible && matches_one(pattern, string);
  }
}

}  // namespace swathe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace swathe {

HWY_EXPORT(match_by_search);
HWY_EXPORT(match_by_ends);

std::optional<LikePattern> LikePattern::compile(Bytes pattern, Bytes escape) {
  if (!Like::is_valid(pattern, escape)) return std::nullopt;
  LikePattern compiled{.escape = {escape.data, escape.size}};
  const std::string_view whole(pattern.data, pattern.size);
  std::string piece;
  for (Pace pace; pattern.size > 0; pace.add()) {
    const LikeToken token = LikeToken::first_of(pattern, escape);
    pattern = token.rest;
    if (token.kind == LikeToken::kAnyCharacter) compiled.full_pattern = whole;
    if (token.kind == LikeToken::kLiteral) {
      piece.append(token.literal.data, token.literal.size);
      continue;
    }
    if (compiled.exact) compiled.prefix = piece;
    if (!compiled.exact && !piece.empty()) compiled.pieces.push_back(piece);
    compiled.exact = false;
    piece.clear();
  }
  (compiled.exact ? compiled.prefix : compiled.suffix) = piece;
  return compiled;
}

void LikePattern::match(std::span<const String> strings, uint8_t* matches) const {
  simd_level();  // Applies any cap before Highway chooses.
  if (exact) {
    const String wanted(prefix.data(), prefix.size());
    std::ranges::transform(strings, matches, [&](const String& x) { return x == wanted; });
  } else if (prefix.empty() && !pieces.empty()) {
    HWY_DYNAMIC_DISPATCH(match_by_search)(*this, strings, matches);
  } else {
    HWY_DYNAMIC_DISPATCH(match_by_ends)(*this, strings, matches);
  }
  if (full_pattern.empty()) return;
  const Bytes pattern(full_pattern.data(), full_pattern.size()), mark(escape.data(), escape.size());
  for (size_t row = 0; row < strings.size(); ++row) {
    matches[row] = matches[row] && Like::matches(strings[row], pattern, mark);
  }
}

}  // namespace swathe
#endif
