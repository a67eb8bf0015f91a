// Casts to and from lists, structs, maps and JSON.
#pragma once

#include "functions/function.h"

namespace swathe {

/// For two different types that cast_context() allows, at least one of them nested or JSON.
FunctionPtr make_nested_cast(const Type& from, const Type& to);

}  // namespace swathe
