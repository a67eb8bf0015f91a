// The session's time zone, which gives a TIMESTAMPTZ its day, its hour and its text.
#pragma once

#include "base/session_clock.h"
#include "functions/function.h"

namespace swathe {

/// Null unless the cast depends on the session's zone or clock, or must look out for infinities.
FunctionPtr resolve_zoned_cast(const Type& from, const Type& to);

/// A TIMESTAMPTZ that is not NULL.
std::string format_zoned(const Value& value);

/// Seconds east of UTC, at so many seconds after 1970.
int32_t utc_offset_at(int64_t seconds);

/// The zone's name in Arrow and Python, or an offset such as +05:30. UTC if it has neither.
std::string arrow_zone_name();

}  // namespace swathe
