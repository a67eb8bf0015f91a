#include "functions/letter_case.h"

#include <utf8proc.h>

namespace swathe {
namespace {

/// Flips the case of the 26 letters from `first` on. False if the text is not all ASCII.
bool map_ascii(Bytes text, char first, char* __restrict to) {
  uint8_t seen = 0;
  for (uint32_t i = 0; i < text.size; ++i) {
    const char byte = text.data[i];
    to[i] = static_cast<char>(static_cast<uint8_t>(byte - first) < 26 ? byte ^ 0x20 : byte);
    seen |= byte;
  }
  return seen < 0x80;
}

/// Bytes that are not valid UTF-8 stay as they are.
std::string map_unicode(Bytes text, int32_t (*map)(int32_t)) {
  std::string mapped;
  while (text.size > 0) {
    int32_t code;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data), text.size, &code);
    uint8_t bytes[4] = {static_cast<uint8_t>(text.data[0])};
    mapped.append(bytes, bytes + (size > 0 ? utf8proc_encode_char(map(code), bytes) : 1));
    text = text.from(size > 0 ? size : 1);
  }
  return mapped;
}

String change_case(const String& x, char first, int32_t (*map)(int32_t), TextArena& arena) {
  char in_place[String::kInlineSize];
  char* bytes = x.is_inline() ? in_place : arena.allocate(x.size());
  return map_ascii(x, first, bytes) ? String(bytes, x.size()) : arena.copy(map_unicode(x, map));
}

/// Unicode's simple mapping leaves ß alone, where utf8proc gives it a capital.
int32_t to_upper(int32_t code) { return code == U'ß' ? code : utf8proc_toupper(code); }

}  // namespace

void Upper::apply(const String& x, String& out, TextArena& arena) {
  out = change_case(x, 'a', to_upper, arena);
}

void Lower::apply(const String& x, String& out, TextArena& arena) {
  out = change_case(x, 'A', utf8proc_tolower, arena);
}

}  // namespace swathe
