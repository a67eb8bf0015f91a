// What a Parquet column's stored values mean, and how they become vectors of its SQL type.
#pragma once

#include "io/convert.h"
#include "io/parquet/hybrid.h"

namespace parquet {
class ColumnDescriptor;
}

namespace swathe {

/// Some of a page, in pooled memory that `owner` keeps alive.
struct PageBytes {
  Bytes bytes;
  Owner owner;

  /// Removes the first `size` bytes and returns them. Throws if there are fewer.
  Bytes take(uint64_t size);
  /// The same for bytes that their 32-bit length comes before.
  Bytes take_counted() { return take(load_unaligned<uint32_t>(take(4).data())); }
};

/// How many bytes take_counted() would remove, or 4 if even their length is not there.
inline uint64_t counted_size(Bytes bytes) {
  return bytes.size() < 4 ? 4 : 4 + uint64_t{load_unaligned<uint32_t>(bytes.data())};
}

/// How the values of one leaf column are stored.
struct ValueFormat {
  enum class Kind : uint8_t {
    kUnsupported,
    kNull,
    kBoolean,
    kInteger,
    kInt96,
    kBigEndianDecimal,
    kFloating,
    kHalf,
    kInterval,
    kDuration,
    kString,
    kUuid,
    kNested,  ///< Not one leaf, but a tree of them.
  };

  Kind kind = Kind::kUnsupported;
  Type type = TypeId::kText;
  uint32_t width = 0;  ///< A plain value's bytes, or 0 for booleans and where the size varies.
  IntegerFormat integers;
  const parquet::ColumnDescriptor* descriptor = nullptr;
  int64_t ticks_per_second = 0;  ///< Of a duration.
};

ValueFormat value_format(const parquet::ColumnDescriptor& descriptor);

// These give flat, narrow vectors without NULLs, and throw on a value that the type cannot hold.

Vector decode_plain(const ValueFormat& format, PageBytes data, uint32_t count);

/// For any encoding without a dictionary. `encoding` is a parquet::Encoding::type.
Vector decode_values(const ValueFormat& format, int encoding, PageBytes data, uint32_t count);

}  // namespace swathe
