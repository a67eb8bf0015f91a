#include "functions/zone.h"

#include "functions/coercion.h"
#include "functions/text_form.h"

namespace swathe {

ZoneScope::ZoneScope(std::string_view /*name*/) {}
ZoneScope::~ZoneScope() = default;

FunctionPtr resolve_zoned_cast(const Type& /*from*/, const Type& /*to*/) { return nullptr; }

std::string format_zoned(const Value& value) {
  return format_timestamp(static_cast<int64_t>(value.as_integer()),
                          static_cast<int64_t>(ticks_per_second(value.type())), true);
}

}  // namespace swathe
