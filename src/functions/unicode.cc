#include "functions/unicode.h"

#include <utf8proc.h>

namespace swathe {

void append_code_point(int32_t code, std::string& text) {
  uint8_t bytes[4];
  text.append(bytes, bytes + utf8proc_encode_char(code, bytes));
}

int32_t to_lower(int32_t code) { return utf8proc_tolower(code); }

/// Unicode's simple mapping leaves ß alone, where utf8proc gives it a capital.
int32_t to_upper(int32_t code) { return code == U'ß' ? code : utf8proc_toupper(code); }

bool is_alphanumeric(int32_t code) {
  if (code < 0x80) return uint32_t(code - '0') < 10 || uint32_t((code | 0x20) - 'a') < 26;
  const utf8proc_category_t category = utf8proc_category(code);
  // The marks of scripts after Cyrillic are mostly vowels, and so parts of words.
  const bool is_mark = category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC;
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
         category == UTF8PROC_CATEGORY_ND || category == UTF8PROC_CATEGORY_NL ||
         (is_mark && code >= 0x5b0 && code < 0x1ab0);
}

}  // namespace swathe
