// Time zones that are spelt out as in POSIX's TZ variable: `UTC+3`, `<+0530>-5:30` or
// `CET-1CEST,M3.5.0,M10.5.0/3`. Their offsets are positive in the west.
#pragma once

#include "base/time_zone.h"

namespace swathe {

/// Null if the text is no such rule. As in PostgreSQL, the first name may be missing, and summer
/// time without dates follows the United States.
ZonePtr parse_zone_rule(std::string_view text);

}  // namespace swathe
