#include "io/parquet/hybrid.h"

#include "base/simd.h"
#include "vector/reshape.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/parquet/hybrid.cc"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef SWATHE_HYBRID_RUNS
#define SWATHE_HYBRID_RUNS
namespace swathe {
namespace {

using Run = HybridDecoder::Run;

/// Beyond this, loading each value costs less than a shuffle for each 16 bytes of the table.
constexpr size_t kMaxShuffledBytes = 128;

uint32_t low_bits(uint32_t width) { return (uint64_t{1} << width) - 1; }

uint32_t unpack_one(const uint8_t* packed, uint64_t index, uint32_t width) {
  const uint64_t bit = index * width;
  return load_unaligned<uint64_t>(packed + bit / 8) >> bit % 8 & low_bits(width);
}

[[gnu::always_inline]] inline void next_run(Run& run, const uint8_t* limit, uint32_t width) {
  uint64_t header = 0;
  for (int shift = 0;; shift += 7) {
    if (run.next >= limit || shift > 28) fail_corrupt("a page has fewer values than it claims");
    const uint8_t byte = *run.next++;
    header |= uint64_t{byte & 0x7fu} << shift;
    if (byte < 0x80) break;
  }
  const uint64_t left = limit - run.next;
  uint64_t count = header >> 1, bytes;
  if (header & 1) {
    bytes = count * width;
    count *= 8;
    // Some writers leave out the unused end of the last run.
    if (bytes > left) bytes = left, count = left * 8 / width;
    run.packed = run.next;
  } else {
    bytes = (width + 7) / 8;
    if (bytes > left) fail_corrupt("a page has fewer values than it claims");
    run.packed = nullptr;
    run.value = load_unaligned<uint32_t>(run.next) & low_bits(8 * bytes);
    if (run.value > low_bits(width)) fail_corrupt("a value is wider than its page allows");
  }
  run.next += bytes;
  run.begin = run.end;
  run.end += count;
}

}  // namespace
}  // namespace swathe
#endif

HWY_BEFORE_NAMESPACE();
namespace swathe::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Unpacks a group of eight values of up to 7 bits. A shuffle brings each one's bytes into its
/// lane, a product drops the bits after it, and a shift those before it.
class ByteUnpacker {
 public:
  explicit ByteUnpacker(uint32_t width) : shift_(16 - static_cast<int>(width)) {
    alignas(16) uint16_t shuffle[8], factor[8];
    for (uint32_t i = 0; i < 8; ++i) {
      shuffle[i] = i * width / 8 * 0x0101 + 0x0100;
      factor[i] = 1 << (shift_ - i * width % 8);
    }
    shuffle_ = hn::Load(Tag(), shuffle);
    factor_ = hn::Load(Tag(), factor);
  }

  HWY_INLINE void unpack(const uint8_t* group, int8_t* out) const {
    const auto lanes = hn::TableLookupBytes(hn::LoadU(hn::Full128<uint8_t>(), group), shuffle_);
    const auto values = hn::ShiftRightSame(lanes * factor_, shift_);
    const hn::Full64<int8_t> bytes;
    hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(hn::Full128<int16_t>(), values)), bytes, out);
  }

 private:
  using Tag = hn::Full128<uint16_t>;

  int shift_;
  hn::Vec<Tag> shuffle_, factor_;
};

/// The same for wider values, four at a time. One must fit in a lane with the bits before it.
class WordUnpacker {
 public:
  static constexpr uint32_t kMaxWidth = 25;

  explicit WordUnpacker(uint32_t width)
      : low_(plan(width, 0)), high_(plan(width, 4)), mask_(hn::Set(Tag(), low_bits(width))) {}

  template <class T>
  HWY_INLINE void unpack(const uint8_t* group, T* out) const {
    unpack(low_, group, out);
    unpack(high_, group, out + 4);
  }

 private:
  using Tag = hn::Full128<uint32_t>;

  struct Quad {
    hn::Vec<Tag> shuffle, shift;
    uint32_t byte;
  };

  static Quad plan(uint32_t width, uint32_t first) {
    const uint32_t byte = first * width / 8;
    const auto bits = hn::Iota(Tag(), first) * hn::Set(Tag(), width) - hn::Set(Tag(), 8 * byte);
    return {hn::ShiftRight<3>(bits) * hn::Set(Tag(), 0x01010101) + hn::Set(Tag(), 0x03020100),
            bits & hn::Set(Tag(), 7), byte};
  }

  template <class T>
  HWY_INLINE void unpack(const Quad& quad, const uint8_t* group, T* out) const {
    const auto bytes = hn::LoadU(hn::Full128<uint8_t>(), group + quad.byte);
    const auto values = hn::BitCast(
        hn::Full128<int32_t>(), (hn::TableLookupBytes(bytes, quad.shuffle) >> quad.shift) & mask_);
    const hn::Rebind<T, Tag> slots;
    if constexpr (sizeof(T) == 4) {
      hn::StoreU(values, slots, out);
    } else {
      hn::StoreU(hn::DemoteTo(slots, values), slots, out);
    }
  }

  Quad low_, high_;
  hn::Vec<Tag> mask_;
};

/// Writes whole registers, so a run may spill into the next one's place or the padding.
template <class Unpacker, class T>
void decode_runs_as(Bytes data, uint32_t width, uint64_t count, T* out) {
  const hn::ScalableTag<T> tag;
  const Unpacker unpacker(width);
  Run run{data.data()};
  while (run.end < count) {
    next_run(run, data.data() + data.size(), width);
    const uint64_t end = std::min(run.end, count);
    if (!run.packed) {
      const auto value = hn::Set(tag, static_cast<T>(run.value));
      for (uint64_t i = run.begin; i < end; i += hn::Lanes(tag)) hn::StoreU(value, tag, out + i);
    } else if (sizeof(T) < 4 || width <= WordUnpacker::kMaxWidth) {
      const uint8_t* group = run.packed;
      for (uint64_t i = run.begin; i < end; i += 8, group += width) unpacker.unpack(group, out + i);
    } else {
      for (uint64_t i = run.begin; i < end; ++i) {
        out[i] = static_cast<T>(unpack_one(run.packed, i - run.begin, width));
      }
    }
  }
}

void decode_runs(Bytes data, uint32_t width, Vector& out) {
  switch (out.physical()) {
    case Physical::kInt8:
      return decode_runs_as<ByteUnpacker>(data, width, out.size(), out.mutable_data<int8_t>());
    case Physical::kInt16:
      return decode_runs_as<WordUnpacker>(data, width, out.size(), out.mutable_data<int16_t>());
    default:
      return decode_runs_as<WordUnpacker>(data, width, out.size(), out.mutable_data<int32_t>());
  }
}

/// Shuffles each 16 bytes of the table in turn, and keeps the result in the lanes that reach them.
template <class T>
void shuffle_as(const T* table, size_t table_size, std::span<const int8_t> codes, T* out) {
  const hn::ScalableTag<T> tag;
  const hn::Rebind<int8_t, decltype(tag)> code_tag;
  constexpr size_t kPerBlock = 16 / sizeof(T);
  size_t i = 0;
  for (; i + hn::Lanes(tag) <= codes.size(); i += hn::Lanes(tag)) {
    hn::Vec<decltype(tag)> code, bytes;
    if constexpr (sizeof(T) == 1) {
      code = hn::LoadU(code_tag, codes.data() + i);
      bytes = code & hn::Set(tag, 15);
    } else {
      code = hn::PromoteTo(tag, hn::LoadU(code_tag, codes.data() + i));
      bytes = (code & hn::Set(tag, 7)) * hn::Set(tag, 0x0202) + hn::Set(tag, 0x0100);
    }
    auto found = hn::TableLookupBytes(hn::LoadDup128(tag, table), bytes);
    for (size_t first = kPerBlock; first < table_size; first += kPerBlock) {
      code -= hn::Set(tag, kPerBlock);
      found = hn::IfThenElse(code < hn::Zero(tag), found,
                             hn::TableLookupBytes(hn::LoadDup128(tag, table + first), bytes));
    }
    hn::StoreU(found, tag, out + i);
  }
  for (; i < codes.size(); ++i) out[i] = table[codes[i]];
}

void shuffle(const Vector& table, std::span<const int8_t> codes, Vector& out) {
  if (table.physical() == Physical::kInt8) {
    shuffle_as(table.data<int8_t>(), table.size(), codes, out.mutable_data<int8_t>());
  } else {
    shuffle_as(table.data<int16_t>(), table.size(), codes, out.mutable_data<int16_t>());
  }
}

}  // namespace swathe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace swathe {

HWY_EXPORT(decode_runs);
HWY_EXPORT(shuffle);

void fail_corrupt(std::string_view problem) {
  throw SqlError(ErrorCode::kCorruptData, "{}", problem);
}

HybridDecoder::HybridDecoder(Bytes data, uint32_t width)
    : data_(data), width_(width), cursor_{data.data()} {
  if (width > 32) fail_corrupt("a page's bit width is above 32");
  simd_level();  // Caps Highway's choice of target before its first dispatch.
}

Vector HybridDecoder::decode(uint32_t count) const {
  Vector values = Vector::allocate(narrowest({0, low_bits(std::min(width_, 31U))}), count);
  HWY_DYNAMIC_DISPATCH(decode_runs)(data_, width_, values);
  return values;
}

Vector HybridDecoder::pick(uint32_t offset, Rows rows) {
  Vector values = Vector::allocate(Physical::kInt32, rows.size());
  Run run = cursor_;
  if (!rows.empty() && offset + rows[0] < run.begin) run = {data_.data()};
  const uint8_t* limit = data_.data() + data_.size();
  const uint32_t width = width_;
  auto* out = values.mutable_data<uint32_t>();
  for (const uint32_t row : rows) {
    const uint64_t position = offset + row;
    while (position >= run.end) next_run(run, limit, width);
    *out++ = run.packed ? unpack_one(run.packed, position - run.begin, width) : run.value;
  }
  cursor_ = run;
  return values;
}

bool HybridDecoder::starts_with_run(uint32_t value, uint32_t count) const {
  Run run{data_.data()};
  next_run(run, data_.data() + data_.size(), width_);
  return !run.packed && run.value == value && run.end >= count;
}

Vector look_up(const std::shared_ptr<const Vector>& table, const Vector& codes) {
  const size_t width = width_of(table->physical());
  if (codes.physical() != Physical::kInt8 || width > 2 ||
      width * table->size() > kMaxShuffledBytes) {
    return flatten(Vector::encoded(codes, table));
  }
  Vector values = table->allocate_like(codes.size());
  HWY_DYNAMIC_DISPATCH(shuffle)(*table, {codes.data<int8_t>(), codes.size()}, values);
  values.set_validity(codes.validity_memory());
  return values;
}

}  // namespace swathe
#endif
