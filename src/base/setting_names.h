// The list of settings, for SHOW ALL.
#pragma once

#include <string>
#include <vector>

namespace swathe {

std::vector<std::string> setting_names();

}  // namespace swathe
