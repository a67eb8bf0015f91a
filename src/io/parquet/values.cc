#include "io/parquet/values.h"

#include <parquet/encoding.h>
#include <parquet/schema.h>

#include <cstring>

#include "io/utf8.h"
#include "kernel/uuid.h"
#include "vector/padded_string.h"

namespace swathe {
namespace {

using Kind = ValueFormat::Kind;
using Logical = parquet::LogicalType;
using Stored = parquet::Type;

ValueFormat physical_format(const parquet::ColumnDescriptor& column) {
  switch (column.physical_type()) {
    case Stored::BOOLEAN: return {Kind::kBoolean, TypeId::kBoolean};
    case Stored::INT32: return {Kind::kInteger, TypeId::kInteger, 4, {Physical::kInt32}};
    case Stored::INT64: return {Kind::kInteger, TypeId::kBigInt, 8, {Physical::kInt64}};
    case Stored::INT96: return {Kind::kInt96, TypeId::kTimestamp, 12};
    case Stored::FLOAT: return {Kind::kFloating, TypeId::kReal, 4};
    case Stored::DOUBLE: return {Kind::kFloating, TypeId::kDouble, 8};
    case Stored::BYTE_ARRAY: return {Kind::kString, TypeId::kBytea};
    case Stored::FIXED_LEN_BYTE_ARRAY:
      if (column.type_length() <= 0) return {};
      return {Kind::kString, TypeId::kBytea, static_cast<uint32_t>(column.type_length())};
    default: return {};
  }
}

void set_time_type(ValueFormat& format, TypeId id, Logical::TimeUnit::unit unit) {
  format.type = unit == Logical::TimeUnit::NANOS ? Type::nanoseconds(id) : Type(id);
  if (unit == Logical::TimeUnit::MILLIS) format.integers.multiplier = 1000;
}

/// libparquet has checked that the annotation suits the physical type.
void annotate(ValueFormat& format, const Logical& logical) {
  if (logical.is_string() || logical.is_enum()) {
    format.type = TypeId::kText;
  } else if (logical.is_JSON()) {
    format.type = TypeId::kJson;
  } else if (logical.is_UUID()) {
    format = {Kind::kUuid, TypeId::kUuid, 16};
  } else if (logical.is_int()) {
    const auto& integer = static_cast<const parquet::IntLogicalType&>(logical);
    format.integers.is_unsigned = !integer.is_signed();
    format.type = integer_type(integer.bit_width() / 8, !integer.is_signed());
  } else if (logical.is_decimal()) {
    const auto& decimal = static_cast<const parquet::DecimalLogicalType&>(logical);
    if (format.kind == Kind::kString) format.kind = Kind::kBigEndianDecimal;
    if (decimal.precision() > Type::kMaxPrecision) {
      format = {};
    } else {
      format.type = Type::decimal(decimal.precision(), decimal.scale());
    }
  } else if (logical.is_date()) {
    format.type = TypeId::kDate;
  } else if (logical.is_time()) {
    const auto& time = static_cast<const parquet::TimeLogicalType&>(logical);
    set_time_type(format, TypeId::kTime, time.time_unit());
  } else if (logical.is_timestamp()) {
    const auto& stamp = static_cast<const parquet::TimestampLogicalType&>(logical);
    set_time_type(format, stamp.is_adjusted_to_utc() ? TypeId::kTimestampTz : TypeId::kTimestamp,
                  stamp.time_unit());
  } else if (logical.is_float16()) {
    format = {Kind::kHalf, TypeId::kReal, 2};
  } else if (logical.is_interval()) {
    format = {Kind::kInterval, TypeId::kInterval, 12};
  } else if (logical.is_null()) {
    format = {Kind::kNull};
  }
}

Int128 load_big_endian(const void* bytes, uint32_t size) {
  const auto* in = static_cast<const int8_t*>(bytes);
  if (size == 0) fail_corrupt("a decimal has no bytes");
  for (; size > 16; ++in, --size) {
    if (in[0] != (in[1] < 0 ? -1 : 0)) fail_corrupt("a decimal has more than 38 digits");
  }
  UInt128 value = in[0] < 0 ? ~UInt128{0} : 0;
  for (uint32_t i = 0; i < size; ++i) value = value << 8 | static_cast<uint8_t>(in[i]);
  return static_cast<Int128>(value);
}

/// Nanoseconds of the day, then the Julian day. Spark lets far dates wrap around as it writes them,
/// and wrapping here brings them back.
int64_t load_int96(const uint8_t* bytes) {
  constexpr int64_t kJulianEpoch = 2'440'588;
  const auto days = static_cast<uint64_t>(load_unaligned<int32_t>(bytes + 8) - kJulianEpoch);
  return static_cast<int64_t>(days * kMicrosPerDay + load_unaligned<int64_t>(bytes) / 1000);
}

Interval load_interval(const uint8_t* bytes) {
  const auto months = load_unaligned<int32_t>(bytes), days = load_unaligned<int32_t>(bytes + 4);
  if (months < 0 || days < 0) fail_corrupt("a value is out of range for INTERVAL");
  return {months, days, load_unaligned<uint32_t>(bytes + 8) * int64_t{1000}};
}

void check_utf8(std::string_view text) {
  if (!is_utf8(text)) throw SqlError(ErrorCode::kInvalidEncoding, "text is not valid UTF-8");
}

bool is_text(const ValueFormat& format) {
  return format.kind == Kind::kString && format.type.id() != TypeId::kBytea;
}

/// Gives byte arrays their meaning.
Vector from_byte_arrays(const ValueFormat& format, Vector strings) {
  if (format.kind == Kind::kBigEndianDecimal) {
    return generate_integers(format.type, strings.size(),
                             [in = strings.data<String>()](uint32_t i) {
                               return load_big_endian(in[i].data(), in[i].size());
                             });
  }
  if (format.type.id() == TypeId::kJson) check_json(strings);
  return strings;
}

/// Takes the strings that lie wholly in the first few kilobytes of `page`, or else its first
/// string, but no more than fit in `out`. Returns how many they are.
template <bool kIsText>
size_t take_strings(std::string_view& page, std::span<String> out) {
  constexpr size_t kStretch = 8192;
  // Text is checked in a copy, where zeros in place of the lengths keep the strings apart.
  char copy[kStretch];
  const char* const start = page.data();
  const size_t stretch = std::min(kStretch, page.size());
  if constexpr (kIsText) std::memcpy(copy, start, stretch);
  size_t count = 0, at = 0;
  for (; count < out.size(); ++count) {
    const size_t size = load_unaligned<uint32_t>(start + at);
    if (at + 4 + size > stretch) break;
    if constexpr (kIsText) std::memset(copy + at, 0, 4);
    out[count] = padded_string(start + at + 4, size);
    at += 4 + size;
  }
  std::string_view text(copy, at);
  if (count == 0) {
    at = 4 + size_t{load_unaligned<uint32_t>(start)};
    if (at > page.size()) fail_corrupt("a string runs past the end of its page");
    text = page.substr(4, at - 4);
    out[count++] = String(text.data(), text.size());
  }
  if constexpr (kIsText) check_utf8(text);
  page.remove_prefix(at);
  return count;
}

Vector decode_byte_arrays(const ValueFormat& format, const PageBytes& data, uint32_t count) {
  if (data.bytes.size() / 4 < count) fail_corrupt("a page has fewer values than it claims");
  std::string_view page(reinterpret_cast<const char*>(data.bytes.data()), data.bytes.size());
  Vector strings = Vector::allocate(Physical::kString, count);
  strings.set_heap({data.owner});
  const auto take = is_text(format) ? take_strings<true> : take_strings<false>;
  for (std::span rest(strings.mutable_data<String>(), count); !rest.empty();) {
    rest = rest.subspan(take(page, rest));
  }
  return from_byte_arrays(format, std::move(strings));
}

Vector decode_fixed_decimals(const ValueFormat& format, const uint8_t* in, uint32_t count) {
  const uint32_t width = format.width;
  if (width > 8) {
    return generate_integers(format.type, count,
                             [=](size_t i) { return load_big_endian(in + i * width, width); });
  }
  return generate_integers(format.type, count, [=](size_t i) {
    const uint64_t word = __builtin_bswap64(load_unaligned<uint64_t>(in + i * width));
    return static_cast<int64_t>(word) >> (64 - 8 * width);
  });
}

template <class Traits>
std::vector<typename Traits::c_type> run_decoder(parquet::Decoder& decoder, uint32_t count) {
  std::vector<typename Traits::c_type> values(count);
  auto& typed = dynamic_cast<parquet::TypedDecoder<Traits>&>(decoder);
  if (typed.Decode(values.data(), static_cast<int>(count)) != static_cast<int>(count)) {
    fail_corrupt("a page has fewer values than it claims");
  }
  return values;
}

/// The decoder's values, in the PLAIN encoding. Its byte arrays point into buffers of its own, so
/// they would have to be copied anyway.
Array<uint8_t> to_plain(const ValueFormat& format, parquet::Decoder& decoder, uint32_t count) {
  Array<uint8_t> plain(0);
  const auto append = [&plain](const void* bytes, size_t size) {
    plain.resize(plain.size() + size);
    if (size > 0) std::memcpy(plain.end() - size, bytes, size);
  };
  const auto append_all = [&]<class Traits>(Traits) {
    append(run_decoder<Traits>(decoder, count).data(), size_t{count} * format.width);
  };
  switch (format.descriptor->physical_type()) {
    case Stored::INT32: append_all(parquet::Int32Type()); break;
    case Stored::INT64: append_all(parquet::Int64Type()); break;
    case Stored::FLOAT: append_all(parquet::FloatType()); break;
    case Stored::DOUBLE: append_all(parquet::DoubleType()); break;
    case Stored::BYTE_ARRAY:
      for (const auto& value : run_decoder<parquet::ByteArrayType>(decoder, count)) {
        append(&value.len, sizeof value.len);
        append(value.ptr, value.len);
      }
      break;
    case Stored::FIXED_LEN_BYTE_ARRAY:
      for (const auto& value : run_decoder<parquet::FLBAType>(decoder, count)) {
        append(value.ptr, format.width);
      }
      break;
    default: fail_corrupt("a page's encoding does not suit its type");
  }
  return plain;
}

Array<uint8_t> low_halves(std::span<const int64_t> words) {
  Array<uint8_t> plain(words.size() * sizeof(int32_t));
  std::ranges::copy(words, reinterpret_cast<int32_t*>(plain.data()));
  return plain;
}

}  // namespace

Bytes PageBytes::take(uint64_t size) {
  if (size > bytes.size()) fail_corrupt("a page has fewer values than it claims");
  return std::exchange(bytes, bytes.subspan(size)).first(size);
}

ValueFormat value_format(const parquet::ColumnDescriptor& descriptor) {
  ValueFormat format = physical_format(descriptor);
  if (format.kind != Kind::kUnsupported) annotate(format, *descriptor.logical_type());
  format.descriptor = &descriptor;
  return format;
}

Vector decode_plain(const ValueFormat& format, PageBytes data, uint32_t count) {
  if (format.kind == Kind::kBoolean) {
    return Vector::booleans(expand_bits(data.take((count + 7) / 8).data(), 0, count));
  }
  const size_t width = format.width;
  if (width == 0) return decode_byte_arrays(format, data, count);

  const uint8_t* in = data.take(count * width).data();
  const Owner values(data.owner, in);
  switch (format.kind) {
    case Kind::kInteger:
      return narrow(import_integers(format.integers, format.type, count, values));
    case Kind::kFloating: return view_slots(physical_for(format.type), count, values);
    case Kind::kBigEndianDecimal: return decode_fixed_decimals(format, in, count);
    case Kind::kHalf: return import_halves(count, in);
    case Kind::kInt96:
      return generate_integers(format.type, count,
                               [=](size_t i) { return load_int96(in + i * width); });
    case Kind::kUuid:
      return generate_integers(format.type, count,
                               [=](size_t i) { return load_uuid(in + i * width); });
    case Kind::kInterval:
      return generate(count, [=](size_t i) { return load_interval(in + i * width); });
    case Kind::kDuration:
      return generate(count, [=, rate = format.ticks_per_second](size_t i) {
        return duration_of(load_unaligned<int64_t>(in + i * width), rate);
      });
    case Kind::kString: {
      Vector strings = generate(count, [=](size_t i) {
        return String(reinterpret_cast<const char*>(in) + i * width, width);
      });
      strings.set_heap({data.owner});
      if (is_text(format)) {
        for (const String& text : std::span(strings.data<String>(), count))
          check_utf8(view_of(text));
      }
      return from_byte_arrays(format, std::move(strings));
    }
    default: SWATHE_UNREACHABLE();
  }
}

Vector decode_values(const ValueFormat& format, int encoding, PageBytes data, uint32_t count) {
  if (encoding == parquet::Encoding::PLAIN) return decode_plain(format, std::move(data), count);
  if (encoding == parquet::Encoding::RLE && format.kind == Kind::kBoolean) {
    Vector booleans = HybridDecoder(data.take_counted(), 1).decode(count);
    booleans.set_range({0, 1});
    return booleans;
  }
  const Stored::type stored = format.descriptor->physical_type();
  // DuckDB writes differences between INT32 values that need 33 bits, which only the INT64 decoder
  // takes. Its sums have the right low halves for other writers' wrapped differences too.
  const bool wide = stored == Stored::INT32 && encoding == parquet::Encoding::DELTA_BINARY_PACKED;
  const auto decoder =
      parquet::MakeDecoder(wide ? Stored::INT64 : stored,
                           static_cast<parquet::Encoding::type>(encoding), format.descriptor);
  decoder->SetData(static_cast<int>(count), data.bytes.data(), static_cast<int>(data.bytes.size()));
  const Array<uint8_t> plain = wide ? low_halves(run_decoder<parquet::Int64Type>(*decoder, count))
                                    : to_plain(format, *decoder, count);
  return decode_plain(format, {plain, plain.memory()}, count);
}

}  // namespace swathe
