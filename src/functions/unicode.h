// Text as code points, and what Unicode says about them.
#pragma once

#include <string>
#include <string_view>

#include "kernel/text_build.h"
#include "kernel/text_search.h"

namespace swathe {

inline Bytes bytes_of(std::string_view text) {
  return {text.data(), static_cast<uint32_t>(text.size())};
}

/// Removes the first character of text that is not empty, and returns its bytes.
inline std::string_view take_character(std::string_view& text) {
  const std::string_view first = text.substr(0, character_size(bytes_of(text)));
  text.remove_prefix(first.size());
  return first;
}

inline int32_t take_code_point(std::string_view& text) {
  int32_t code;
  Ascii::apply(bytes_of(take_character(text)).string(), code);
  return code;
}

void append_code_point(int32_t code, std::string& text);

int32_t to_lower(int32_t code);
int32_t to_upper(int32_t code);
/// A letter or a digit of any script.
bool is_alphanumeric(int32_t code);

}  // namespace swathe
