// What the functions of dates and times share: their types, their infinities and their zones.
#pragma once

#include "base/time_zone.h"
#include "functions/coercion.h"
#include "functions/compose.h"
#include "functions/registry.h"
#include "functions/zone.h"
#include "kernel/date_field.h"

namespace swathe {

inline bool has_date(const Type& type) { return type.id() == TypeId::kDate || is_timestamp(type); }
inline bool is_zoned(const Type& type) { return type.id() == TypeId::kTimestampTz; }

/// What a literal is taken for, where any date or time would do.
inline Type or_timestamp(const Type& type) { return is_unknown(type) ? TypeId::kTimestamp : type; }

/// The type `id`, with nanoseconds if `like` has them.
inline Type with_ticks_of(const Type& like, TypeId id) {
  return like.scale() == 9 ? Type::nanoseconds(id) : id;
}

/// Whether the call's arguments become these types implicitly.
bool takes(const Call& call, const std::vector<Type>& parameters);

/// The timestamp type that all of these become implicitly. Dates and literals alone become `usual`.
std::optional<Type> timestamp_type_of(std::span<const Type> types, TypeId usual);

// In infinity.cc.

/// The dates or timestamps that functions may give, apart from the infinities.
Range valid_range(const Type& type);

/// An outcome for when a date or timestamp may be infinite, or near the end of its range.
inline Outcome anything_of(const Type& type) { return {type.range(), true}; }

/// What becomes of an infinite date or timestamp.
enum class AtInfinity : uint8_t { kNull, kInfiniteDouble };

/// Keeps infinite arguments away from `function`.
FunctionPtr on_finite(FunctionPtr function, AtInfinity result = AtInfinity::kNull);

// In zone.cc.

inline const ZonePtr& session_zone() { return SessionClock::current().zone; }

/// From a TIMESTAMPTZ to the TIMESTAMP that clocks show in `zone`, and back. Both have the ticks of
/// `like`.
FunctionPtr to_local(const Type& like, const ZonePtr& zone);
FunctionPtr from_local(const Type& like, const ZonePtr& zone);

/// From a date or timestamp to its local DATE, or null if it is one.
FunctionPtr to_local_date(const Type& type, const ZonePtr& zone);

/// From a DATE to its midnight, as a timestamp of this type.
FunctionPtr from_local_date(const Type& type, const ZonePtr& zone);

/// A function whose text argument at `position` names a zone.
FunctionPtr choose_by_zone(Signature signature, size_t position, const Call& call,
                           std::function<FunctionPtr(const ZonePtr&)> make);

// In clock.cc.

/// Takes no arguments, and gives now() as a date, time or timestamp.
FunctionPtr statement_start(const Type& type);

// In date_trunc.cc.

/// date_trunc of a date or timestamp.
FunctionPtr make_truncation(DateField field, const Type& type, const ZonePtr& zone);

// In the files of these names.

void add_date_construction(Registry& registry);
void add_date_distance(Registry& registry);
void add_date_formats(Registry& registry);
void add_date_periods(Registry& registry);
void add_date_trunc(Registry& registry);
void add_clock(Registry& registry);
void add_infinity(Registry& registry);
void add_zone(Registry& registry);

}  // namespace swathe
