// A profile as one HTML page, which needs no other file and runs no script.
#pragma once

#include <string>
#include <string_view>

#include "exec/profile.h"
#include "plan/plan.h"

namespace swathe {

std::string profile_page(std::string_view sql, const Query& query, const QueryProfile& profile);

}  // namespace swathe
