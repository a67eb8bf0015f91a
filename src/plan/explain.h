// The text form of a plan: one line for each operator, with its inputs indented below it.
#pragma once

#include <string>

#include "plan/plan.h"

namespace swathe {

/// Shared and init plans come first. A line ends with its estimated rows, where those are set.
std::string explain(const Query& query);

/// The same with the lines that `annotate` gives under each operator, in place of its estimate.
std::string explain(const Query& query, const std::function<std::string(const Plan&)>& annotate);

/// One operator's line, without its inputs or estimate.
std::string describe(const Plan& plan);

}  // namespace swathe
