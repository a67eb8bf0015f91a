// Lists, structs and maps to and from text.
#pragma once

#include "functions/vector_function.h"

namespace swathe {

/// A cast to text of a value within another, where booleans are `t` and `f`. It never fails.
FunctionPtr part_to_text(const Type& type);

/// Writes {1,2} for a list and (1,a) for a struct, as PostgreSQL does, and {a=1, b=2} for a map.
Definition define_nested_to_text(const Type& from);

/// The parts of nested values, still as text.
struct TextParts {
  /// One for each value of a map or struct. It is NULL for a field that goes by its position.
  TextColumn keys;
  TextColumn values;
};

/// Adds the outermost parts of a value of type `to`. Besides the forms that are written, it reads
/// [1, 2] and {'a': 1}. False if the text is malformed, and then it may have added some.
bool split_nested_text(std::string_view text, const Type& to, TextParts& parts);

}  // namespace swathe
