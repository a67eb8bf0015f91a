// Names keep their spelling and match in any letter case.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace swathe {

/// Lowers ASCII letters, as PostgreSQL does for UTF-8 names.
std::string fold_case(std::string_view name);

bool same_name(std::string_view a, std::string_view b);

/// The candidate that `name` is most likely a misspelling of, or "" if none is close.
std::string closest_name(std::string_view name, std::span<const std::string> candidates);

}  // namespace swathe
