// The output of EXPLAIN ANALYZE, and of EXPLAIN as JSON.
#pragma once

#include "exec/json_tree.h"
#include "exec/profile.h"
#include "plan/plan.h"

namespace swathe {

/// Such as `133.5KiB`.
std::string bytes_text(uint64_t bytes);

std::string profile_as_text(const Query& query, const QueryProfile& profile);

/// With no profile, only the plan and its estimates. Use it within with_stack_for().
JsonTree profile_as_tree(const Query& query, const QueryProfile* profile);
std::string profile_as_json(const Query& query, const QueryProfile* profile);

}  // namespace swathe
