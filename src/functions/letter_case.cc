#include "functions/letter_case.h"

#include <utf8proc.h>

#include "base/names.h"
#include "functions/text_buffer.h"

namespace swathe {
namespace {

/// Flips the case of the 26 letters from `first` on. False if the text is not all ASCII.
SWATHE_KERNEL bool map_ascii(Bytes text, char first, char* to) {
  uint8_t seen = 0;
  for (size_t i = 0; i < text.size; ++i) {
    const char byte = text.data[i];
    to[i] = static_cast<char>(static_cast<uint8_t>(byte - first) < 26 ? byte ^ 0x20 : byte);
    seen |= byte;
  }
  return seen < 0x80;
}

/// Bytes that are not valid UTF-8 stay as they are.
TextBuffer map_unicode(Bytes text, auto map) {
  TextBuffer mapped;
  while (text.size > 0) {
    int32_t code;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data), text.size, &code);
    uint8_t bytes[4] = {static_cast<uint8_t>(text.data[0])};
    const size_t written = size > 0 ? utf8proc_encode_char(map(code), bytes) : 1;
    for (size_t i = 0; i < written; ++i) mapped += static_cast<char>(bytes[i]);
    text = text.from(size > 0 ? size : 1);
  }
  return mapped;
}

using CaseMap = int32_t (*)(int32_t);

constexpr char first_changed(LetterCase wanted) { return wanted == LetterCase::kUpper ? 'a' : 'A'; }
CaseMap map_for(LetterCase wanted) { return wanted == LetterCase::kUpper ? to_upper : to_lower; }

/// What the characters of two bytes map to. Most alphabets that have cases are among them.
using CaseTable = std::array<int32_t, 0x800>;

const CaseTable& table_for(LetterCase wanted) {
  static const auto tables = [] {
    std::array<CaseTable, 2> both{};
    for (int32_t code = 0x80; code < 0x800; ++code)
      both[0][code] = to_upper(code), both[1][code] = to_lower(code);
    return both;
  }();
  return tables[wanted == LetterCase::kLower];
}

/// Maps the characters that are not ASCII. False if one would change its size.
bool map_wide_in_place(std::span<char> text, LetterCase wanted) {
  const CaseTable& table = table_for(wanted);
  auto* const bytes = reinterpret_cast<uint8_t*>(text.data());
  Pace pace;
  for (size_t at = 0; at + 1 < text.size(); pace.add()) {
    if (bytes[at] < 0xc2) {
      const bool is_plain =
          at + 8 <= text.size() && (load_unaligned<uint64_t>(bytes + at) & kHighBits) == 0;
      at += is_plain ? 8 : 1;
    } else if (bytes[at] < 0xe0 && is_continuation(text[at + 1])) {
      const int32_t code = table[(bytes[at] & 0x1f) << 6 | (bytes[at + 1] & 0x3f)];
      if (code < 0x80 || code >= 0x800) return false;
      bytes[at++] = 0xc0 | code >> 6;
      bytes[at++] = 0x80 | (code & 0x3f);
    } else {
      int32_t code;
      const auto size = utf8proc_iterate(bytes + at, std::ssize(text.subspan(at)), &code);
      if (size > 0) {
        uint8_t mapped[4];
        if (utf8proc_encode_char(map_for(wanted)(code), mapped) != size) return false;
        std::copy_n(mapped, size, bytes + at);
      }
      at += size > 0 ? size : 1;
    }
  }
  return true;
}

String change_case(const String& x, LetterCase wanted, TextArena& arena) {
  char in_place[String::kInlineSize];
  char* bytes = x.is_inline() ? in_place : arena.allocate(x.size());
  if (map_ascii(x, first_changed(wanted), bytes) || map_wide_in_place({bytes, x.size()}, wanted))
    return {bytes, x.size()};
  return arena.copy(map_unicode(x, map_for(wanted)));
}

/// Whether the character never combines with those before it, nor changes places with them.
bool starts_anew(int32_t code) {
  const auto is_among = [code](int32_t first, int32_t last) {
    return first <= code && code <= last;
  };
  const utf8proc_category_t category = utf8proc_category(code);
  // Besides the marks: the parts of Hangul syllables, Japanese sound marks and Kirat Rai vowels.
  return (category < UTF8PROC_CATEGORY_MN || category > UTF8PROC_CATEGORY_ME) &&
         !is_among(0x1160, 0x11ff) && !is_among(0x3131, 0x318e) && !is_among(0xff9e, 0xffdc) &&
         !is_among(0x16d67, 0x16d68);
}

/// Takes a start of the text that can be normalized on its own. The library cannot be interrupted,
/// and its time goes with the square of a run of marks.
std::string_view take_stretch(std::string_view& text) {
  constexpr size_t kUsualSize = 1024, kLargestSize = 8192;
  size_t size = std::min(text.size(), kUsualSize);
  for (; size < text.size(); ++size) {
    std::string_view rest = text.substr(size);
    if (!is_continuation(rest[0]) && starts_anew(take_code_point(rest))) break;
    if (size == kLargestSize) {
      throw SqlError(ErrorCode::kLimitExceeded, "a letter has too many marks to be normalized");
    }
  }
  const std::string_view stretch = text.substr(0, size);
  text.remove_prefix(size);
  return stretch;
}

/// Text that is ASCII, or not valid UTF-8, stays as it is.
String normalized(const String& x, int options, TextArena& arena) {
  if (count_characters(x) == x.size()) return x;
  TextBuffer result;
  for (std::string_view rest = view_of(x); !rest.empty();) {
    check_cancellation_if_long(x.size());
    const std::string_view text = take_stretch(rest);
    uint8_t* bytes = nullptr;
    const auto size =
        utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &bytes,
                     static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE));
    const std::unique_ptr<uint8_t, void (*)(void*)> held(bytes, std::free);
    if (size < 0) return x;
    result += {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)};
  }
  return arena.copy(result);
}

}  // namespace

bool change_case_in_place(std::span<char> text, LetterCase wanted) {
  const bool ascii = vectorized([text, first = first_changed(wanted)] {
    return map_ascii(Bytes(text.data(), text.size()), first, text.data());
  });
  return ascii || map_wide_in_place(text, wanted);
}

void Upper::apply(const String& x, String& out, TextArena& arena) {
  out = change_case(x, LetterCase::kUpper, arena);
}

void Initcap::apply(const String& x, String& out, TextArena& arena) {
  char* bytes = arena.allocate(x.size());
  bool in_word = false;
  if (map_ascii(x, 'A', bytes)) {
    for (char& c : std::span(bytes, x.size())) {
      const bool is_letter = static_cast<uint8_t>(c - 'a') < 26;
      const bool was_in_word =
          std::exchange(in_word, is_letter | (static_cast<uint8_t>(c - '0') < 10));
      c ^= static_cast<char>((is_letter & !was_in_word) << 5);
    }
    out = String(bytes, x.size());
    return;
  }
  out = arena.copy(map_unicode(x, [&](int32_t code) {
    return std::exchange(in_word, is_alphanumeric(code)) ? to_lower(code) : to_upper(code);
  }));
}

void StripAccents::apply(const String& x, String& out, TextArena& arena) {
  out = normalized(x, UTF8PROC_COMPOSE | UTF8PROC_STRIPMARK, arena);
}

void Normalize::apply(const String& x, String& out, TextArena& arena) {
  out = normalized(x, UTF8PROC_COMPOSE, arena);
}

Fault Normalize::apply(const String& x, const String& form, String& out, TextArena& arena) {
  const std::string name = fold_case(view_of(form));
  if (name != "nfc" && name != "nfd" && name != "nfkc" && name != "nfkd")
    return Fault::kInvalidArgument;
  const int direction = name.back() == 'c' ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE;
  out = normalized(x, direction | (name[2] == 'k' ? UTF8PROC_COMPAT : 0), arena);
  return Fault::kNone;
}

void Lower::apply(const String& x, String& out, TextArena& arena) {
  out = change_case(x, LetterCase::kLower, arena);
}

}  // namespace swathe
