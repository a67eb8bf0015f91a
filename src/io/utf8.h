// Checks that text from files is well-formed UTF-8.
#pragma once

#include <string_view>

namespace swathe {

/// False for a cut or overlong character, a surrogate, or a code point beyond U+10FFFF. It is much
/// faster for each byte of long text, so many strings are best checked at once, with ASCII between.
bool is_utf8(std::string_view text);

}  // namespace swathe
