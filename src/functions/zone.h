// The session's time zone, which gives a TIMESTAMPTZ its day, its hour and its text.
#pragma once

#include "functions/function.h"

namespace swathe {

/// While it lasts, this thread resolves functions and formats values in the named zone, rather than
/// in UTC. A function keeps the zone that it was resolved in, wherever it runs.
class ZoneScope {
 public:
  /// Throws if there is no such zone.
  explicit ZoneScope(std::string_view name);
  ~ZoneScope();
};

/// Null unless the cast depends on the zone.
FunctionPtr resolve_zoned_cast(const Type& from, const Type& to);

/// A TIMESTAMPTZ that is not NULL.
std::string format_zoned(const Value& value);

}  // namespace swathe
