// The parts of the function list that add_mathematics(), add_text() and add_like() bring in. Each
// is in the file of that name.
#pragma once

#include "functions/registry.h"

namespace swathe {

void add_bits(Registry& registry);
void add_binary(Registry& registry);
void add_text_formats(Registry& registry);
void add_number_formats(Registry& registry);
void add_splitting(Registry& registry);
void add_regular_expressions(Registry& registry);

/// How concat() and format() write a boolean, where a cast gives a word.
inline std::string_view boolean_letter(bool x) { return x ? "t" : "f"; }

/// The type in which those two take an argument.
inline Type written_type(const Type& type) {
  return type.id() == TypeId::kBoolean ? type : TypeId::kText;
}

}  // namespace swathe
