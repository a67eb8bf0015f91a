// Skips through valid JSON a register at a time, rather than a value at a time.
//
// A byte is within a string if the quotes up to it are odd in number, and its depth is the count of
// the brackets before it that are not. Nothing here reads outside the text, valid or not.
#pragma once

#include <string_view>

namespace swathe {

/// The place after the array or object that starts at `begin`.
size_t json_container_end(std::string_view text, size_t begin);

/// What json_find_key() returns where keys could be spelled in more than one way.
inline constexpr size_t kJsonHasEscapes = std::string_view::npos;

/// The place of the colon after an object's key, or 0. The last such key counts, unless `unique`.
size_t json_find_key(std::string_view object, std::string_view key, bool unique);

}  // namespace swathe
