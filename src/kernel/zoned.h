// What depends on a time zone: going between an instant and the local time, and moving by days.
#pragma once

#include "kernel/date_field.h"
#include "kernel/datetime.h"
#include "kernel/zone_table.h"

namespace swathe {

/// Adds an offset in seconds to anything but an infinity.
struct AddOffset {
  SWATHE_KERNEL static Fault apply(int64_t x, int64_t seconds, int64_t per_second, int64_t& out) {
    out = x;
    if (is_infinite_timestamp(x, per_second)) return Fault::kNone;
    return checked_timestamp(x + Int128{seconds} * per_second, per_second, out);
  }
};

struct ToLocal {
  SWATHE_KERNEL static Fault apply(int64_t x, int64_t per_second, const ZoneTable* zone,
                                   int64_t& out) {
    return AddOffset::apply(x, zone->offset_at(whole_seconds(x, per_second)), per_second, out);
  }
};

struct FromLocal {
  SWATHE_KERNEL static Fault apply(int64_t x, int64_t per_second, const ZoneTable* zone,
                                   int64_t& out) {
    const int32_t offset = zone->offset_of_local(whole_seconds(x, per_second));
    return AddOffset::apply(x, -offset, per_second, out);
  }
};

/// AT TIME ZONE with an interval. The sign is 1 towards local time.
template <int kSign>
struct ShiftByOffset {
  SWATHE_KERNEL static Fault apply(const Interval& offset, int64_t x, int64_t per_second,
                                   int64_t& out) {
    if ((offset.months != 0 || offset.days != 0) && !is_infinite_timestamp(x, per_second))
      return Fault::kInvalidArgument;
    return AddOffset::apply(x, kSign * (offset.micros / kMicrosPerSecond), per_second, out);
  }
};

struct ExtractOffset {
  SWATHE_KERNEL static void apply(int64_t x, int8_t field, int64_t per_second,
                                  const ZoneTable* zone, int32_t& out) {
    out = zone->offset_at(whole_seconds(x, per_second));
    if (DateField(field) == DateField::kZoneHour) out /= 3600;
    if (DateField(field) == DateField::kZoneMinute) out = out / 60 % 60;
  }
};

/// Months and days keep the time on the local clock. The rest is time that passes.
template <int kSign>
struct ShiftInZone {
  SWATHE_KERNEL static Fault apply(int64_t x, const Interval& by, int64_t per_second,
                                   const ZoneTable* zone, int64_t& out) {
    if ((by.months != 0 && !shift_locally(x, {by.months, 0, 0}, per_second, zone)) ||
        (by.days != 0 && !shift_locally(x, {0, by.days, 0}, per_second, zone))) {
      return Fault::kDatetimeOverflow;
    }
    return shift_timestamp(x, {0, 0, by.micros}, kSign, per_second, out);
  }

 private:
  SWATHE_KERNEL static bool shift_locally(int64_t& x, const Interval& by, int64_t per_second,
                                          const ZoneTable* zone) {
    return ToLocal::apply(x, per_second, zone, x) == Fault::kNone &&
           shift_timestamp(x, by, kSign, per_second, x) == Fault::kNone &&
           FromLocal::apply(x, per_second, zone, x) == Fault::kNone;
  }
};

/// To an hour or a minute of the local clock. It keeps the offset, so that the two hours that share
/// a name in autumn stay apart.
template <DateField kField>
struct TruncateClockInZone {
  SWATHE_KERNEL static Fault apply(int64_t x, int64_t per_second, const ZoneTable* zone,
                                   int64_t& out) {
    const int32_t offset = zone->offset_at(whole_seconds(x, per_second));
    if (AddOffset::apply(x, offset, per_second, x) != Fault::kNone ||
        TruncateTo<kField>::apply(x, per_second, x) != Fault::kNone) {
      return Fault::kDatetimeOverflow;
    }
    return AddOffset::apply(x, -offset, per_second, out);
  }
};

}  // namespace swathe
