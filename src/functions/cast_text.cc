#include "functions/cast_text.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "functions/coercion.h"
#include "functions/text_batches.h"
#include "functions/text_form.h"
#include "kernel/binary.h"
#include "kernel/conversion.h"
#include "kernel/uuid.h"
#include "vector/padded_string.h"

namespace swathe {
namespace {

/// Adapts a function of text_form.h that writes a T, given some constants.
template <auto kFormat, class T, class... Constants>
struct Format {
  static void apply(const T& x, Constants... constants, String& out, TextArena& arena) {
    out = arena.copy(kFormat(x, constants...));
  }
  static Kernel kernel(std::vector<Int128> constants = {}) {
    return {{kLoop<Format, String(T, Constants...)>}, nullptr, std::move(constants)};
  }
};

/// The same for one that reads a T.
template <auto kParse, class T, class... Constants>
struct Parse {
  static Fault apply(const String& x, Constants... constants, T& out) {
    return kParse(view_of(x), constants..., out);
  }
  static Kernel kernel(std::vector<Int128> constants = {}) {
    return {{kLoop<Parse, T(String, Constants...)>}, nullptr, std::move(constants)};
  }
};

std::string_view format_boolean(int8_t x) { return x != 0 ? "true" : "false"; }

/// Adapts a function of text_form.h that writes at most kLongest bytes into a buffer.
template <auto kWrite, size_t kLongest, class T, class... Constants>
struct Write {
  static void apply(const T& x, Constants... constants, String& out, TextArena& arena) {
    DateBuffer text;
    out = arena.copy({text, kWrite(text, x, constants...)});
  }

  /// Writes all rows before it makes their Strings, as reading what was just stored would stall.
  static bool apply_batch(const LoopCall& call) {
    if (call.steps[0] == 0) return false;
    const Array<char> text(call.size * kLongest + sizeof(DateBuffer));
    const Array<uint8_t> sizes(call.size);
    char* next = text.data();
    for (size_t row = 0; row < call.size; ++row) {
      char* const end = kWrite(next, static_cast<const T*>(call.inputs[0])[row],
                               *static_cast<const Constants*>(call.inputs[1])...);
      sizes[row] = end - std::exchange(next, end);
    }
    next = text.data();
    auto* out = static_cast<String*>(call.output);
    uint8_t longest = 0;
    for (const uint8_t size : sizes) {
      *out++ = padded_string(std::exchange(next, next + size), size);
      longest = std::max(longest, size);
    }
    if (longest > String::kInlineSize) call.arena->retain(text.memory());
    return true;
  }

  static Kernel kernel(std::vector<Int128> constants = {}) {
    static_assert(sizeof...(Constants) <= 1);
    return {{kBatchLoop<kLoop<Write, String(T, Constants...)>, apply_batch>},
            nullptr,
            std::move(constants)};
  }
};

struct FormatBytes {
  static void apply(const String& x, String& out, TextArena& arena) {
    const size_t size = 2 + size_t{x.size()} * 2;
    char* text = arena.allocate(size);
    write_hex_digits(x, Bytes("\\x", 2).copy_to(text));
    out = String(text, static_cast<uint32_t>(size));
  }
};

template <class T>
constexpr std::string (*kFormatFloating)(T) = format_floating;
template <class T>
constexpr Fault (*kParseFloating)(std::string_view, T&) = parse_floating;

struct ParseBytes {
  static Fault apply(const String& x, String& out, TextArena& arena) {
    std::string bytes;
    const Fault fault = parse_bytes(view_of(x), bytes);
    out = arena.copy(bytes);
    return fault;
  }
};

struct FloatingToDecimal {
  template <FloatingPoint T>
  static Fault apply(T x, int32_t scale, Int128 unit, Int128& out) {
    if (!std::isfinite(x)) return Fault::kOverflow;
    // With digits to spare, and away from a tie, plain rounding gives the same.
    const double scaled = double{x} * static_cast<double>(unit), whole = std::rint(scaled);
    if (std::abs(scaled) < (sizeof(T) == 4 ? 1e3 : 1e12) && std::abs(scaled - whole) < 0.49) {
      out = static_cast<int64_t>(whole);
      return Fault::kNone;
    }
    return parse_decimal(fmt::format("{:.{}e}", x, std::numeric_limits<T>::digits10 - 1), scale,
                         out);
  }
};

Kernel same_text_kernel() { return {.loops = {kLoop<Identity, String(String)>}, .identity = true}; }

}  // namespace

Kernel to_text_kernel(const Type& from) {
  if (from.is_integer()) return Write<write_integer, 20, int64_t>::kernel();
  const Int128 rate = ticks_per_second(from);
  switch (from.id()) {
    case TypeId::kBoolean: return Format<format_boolean, int8_t>::kernel();
    case TypeId::kDate: return Write<write_date, 17, int32_t>::kernel();
    case TypeId::kTime: return Format<format_time, int64_t, int64_t>::kernel({rate});
    case TypeId::kReal: return Format<kFormatFloating<float>, float>::kernel();
    case TypeId::kDouble: return Format<kFormatFloating<double>, double>::kernel();
    case TypeId::kUnknown:
    case TypeId::kText: return same_text_kernel();
    case TypeId::kUuid: return {{kLoop<UuidToText, String(Int128)>}};
    case TypeId::kBytea: return {{kLoop<FormatBytes, String(String)>}};
    case TypeId::kInterval: return Format<format_interval, Interval>::kernel();
    default: return Write<write_decimal, 41, Int128, int32_t>::kernel({from.scale()});
  }
}

Kernel from_text_kernel(const Type& to) {
  const Int128 rate = ticks_per_second(to), zoned = to.id() == TypeId::kTimestampTz;
  switch (to.id()) {
    case TypeId::kBoolean: return Parse<parse_boolean, bool>::kernel();
    case TypeId::kDecimal: return Parse<parse_decimal, Int128, int32_t>::kernel({to.scale()});
    case TypeId::kDate: return Parse<parse_date, int32_t>::kernel();
    case TypeId::kTime: return Parse<parse_time, int64_t, int64_t>::kernel({rate});
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return Parse<parse_timestamp, int64_t, int64_t, int8_t>::kernel({rate, zoned});
    case TypeId::kReal: return Parse<kParseFloating<float>, float>::kernel();
    case TypeId::kDouble: return Parse<kParseFloating<double>, double>::kernel();
    case TypeId::kUuid: return {{kLoop<UuidFromText, Int128(String)>}};
    case TypeId::kBytea: return {{kLoop<ParseBytes, String(String)>}};
    case TypeId::kInterval: return Parse<parse_interval, Interval>::kernel();
    default: return Parse<parse_integer, int64_t>::kernel();
  }
}

Kernel floating_to_decimal_kernel(const Type& from, const Type& to) {
  return {{from.id() == TypeId::kReal ? kLoop<FloatingToDecimal, Int128(float, int32_t, Int128)>
                                      : kLoop<FloatingToDecimal, Int128(double, int32_t, Int128)>},
          nullptr,
          {to.scale(), power_of_ten(to.scale())}};
}

}  // namespace swathe
