// What the format strings of Arrow's C data interface mean: a layout and a SQL type.
#pragma once

#include <optional>

#include "io/convert.h"

struct ArrowSchema;

namespace swathe {

struct ArrowFormat {
  enum class Layout : uint8_t {
    kUnsupported,
    kNull,
    kBits,
    kInteger,
    kDecimal256,
    kDateMillis,
    kFloating,
    kHalf,
    kDuration,
    kMonths,
    kDaysAndMillis,
    kMonthsDaysAndNanos,
    kFixedString,
    kOffsetString,
    kViewString,
    kUuid,
    kList,  ///< Also a map.
    kListView,
    kFixedList,
    kStruct,
  };

  Layout layout = Layout::kUnsupported;
  Type type = TypeId::kText;
  uint32_t width = 0;  ///< The bytes of a value, offset or view, or a fixed list's length.
  IntegerFormat integers;
  bool nanoseconds = false;  ///< The unit of a duration whose multiplier is 1.
  /// How the codes are stored, if the values are in a dictionary.
  std::optional<IntegerFormat> codes;
  std::string text;  ///< The format string, for errors: that of the part which is unsupported.
  std::vector<ArrowFormat> children;
};

ArrowFormat parse_format(const ArrowSchema& schema);

}  // namespace swathe
