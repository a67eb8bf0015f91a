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

/// Unpacks four values of a group: a shuffle brings each one's bytes into its lane, and a shift
/// drops the bits before it. So a value and those bits must fit in a lane.
class QuadUnpacker {
 public:
  static constexpr uint32_t kMaxWidth = 25;

  QuadUnpacker(uint32_t width, uint32_t first) : byte_(first * width / 8) {
    const auto bits = hn::Iota(Tag(), first) * hn::Set(Tag(), width) - hn::Set(Tag(), 8 * byte_);
    shuffle_ = hn::ShiftRight<3>(bits) * hn::Set(Tag(), 0x01010101) + hn::Set(Tag(), 0x03020100);
    shift_ = bits & hn::Set(Tag(), 7);
    mask_ = hn::Set(Tag(), low_bits(width));
  }

  HWY_INLINE void unpack(const uint8_t* group, uint32_t* out) const {
    const auto bytes = hn::LoadU(hn::Full128<uint8_t>(), group + byte_);
    hn::StoreU((hn::TableLookupBytes(bytes, shuffle_) >> shift_) & mask_, Tag(), out);
  }

 private:
  using Tag = hn::Full128<uint32_t>;

  uint32_t byte_;
  hn::Vec<Tag> shuffle_, shift_, mask_;
};

/// Writes whole registers, so a run may spill into the next one's place or the padding.
void decode_runs(Bytes data, uint32_t width, uint64_t count, uint32_t* out) {
  const hn::ScalableTag<uint32_t> tag;
  const QuadUnpacker low(width, 0), high(width, 4);
  Run run{data.data()};
  while (run.end < count) {
    next_run(run, data.data() + data.size(), width);
    const uint64_t end = std::min(run.end, count);
    if (!run.packed) {
      const auto value = hn::Set(tag, run.value);
      for (uint64_t i = run.begin; i < end; i += hn::Lanes(tag)) hn::StoreU(value, tag, out + i);
    } else if (width <= QuadUnpacker::kMaxWidth) {
      const uint8_t* group = run.packed;
      for (uint64_t i = run.begin; i < end; i += 8, group += width) {
        low.unpack(group, out + i);
        high.unpack(group, out + i + 4);
      }
    } else {
      for (uint64_t i = run.begin; i < end; ++i) {
        out[i] = unpack_one(run.packed, i - run.begin, width);
      }
    }
  }
}

/// Loads 32 bits for each value, whatever its width, and keeps the low ones.
template <class T>
void look_up_as(const T* table, uint32_t table_size, Rows codes, T* out) {
  const hn::ScalableTag<uint32_t> words;
  const hn::RebindToSigned<decltype(words)> offsets;
  const hn::Rebind<T, decltype(words)> values;
  const size_t lanes = hn::Lanes(words);
  const auto each_register = [&](auto load) HWY_ATTR {
    size_t i = 0;
    for (; i + lanes <= codes.size(); i += lanes) {
      const auto found = load(hn::BitCast(offsets, hn::LoadU(words, codes.data() + i)));
      if constexpr (sizeof(T) == 4) {
        hn::StoreU(found, values, out + i);
      } else {
        hn::StoreU(hn::TruncateTo(values, found), values, out + i);
      }
    }
    for (; i < codes.size(); ++i) out[i] = table[codes[i]];
  };
  if (table_size <= lanes) {
    const auto in_register = [&]() HWY_ATTR {
      if constexpr (sizeof(T) == 4) {
        return hn::LoadU(values, table);
      } else {
        return hn::PromoteTo(words, hn::LoadU(values, table));
      }
    }();
    each_register([&](auto index) HWY_ATTR {
      return hn::TableLookupLanes(in_register, hn::IndicesFromVec(words, index));
    });
  } else {
    each_register([&](auto index) HWY_ATTR {
      return hn::GatherOffset(words, reinterpret_cast<const uint32_t*>(table),
                              hn::ShiftLeft<sizeof(T) / 2>(index));
    });
  }
}

void look_up_narrow(const Vector& table, Rows codes, Vector& out) {
  const auto run = [&]<class T>(T* slots) {
    look_up_as(table.data<T>(), table.size(), codes, slots);
  };
  switch (width_of(table.physical())) {
    case 1: return run(out.mutable_data<uint8_t>());
    case 2: return run(out.mutable_data<uint16_t>());
    default: return run(out.mutable_data<uint32_t>());
  }
}

}  // namespace swathe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace swathe {

HWY_EXPORT(decode_runs);
HWY_EXPORT(look_up_narrow);

void fail_corrupt(std::string_view problem) {
  throw SqlError(ErrorCode::kCorruptData, "{}", problem);
}

HybridDecoder::HybridDecoder(Bytes data, uint32_t width)
    : data_(data), width_(width), cursor_{data.data()} {
  if (width > 32) fail_corrupt("a page's bit width is above 32");
  simd_level();  // Caps Highway's choice of target before its first dispatch.
}

Array<uint32_t> HybridDecoder::decode(uint32_t count) const {
  Array<uint32_t> values(count);
  HWY_DYNAMIC_DISPATCH(decode_runs)(data_, width_, count, values.data());
  return values;
}

Array<uint32_t> HybridDecoder::pick(uint32_t offset, Rows rows) {
  Array<uint32_t> values(rows.size());
  Run run = cursor_;
  if (!rows.empty() && offset + rows[0] < run.begin) run = {data_.data()};
  const uint8_t* limit = data_.data() + data_.size();
  const uint32_t width = width_;
  uint32_t* out = values.data();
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

Vector look_up(const Vector& table, Rows codes) {
  // A gather's byte offsets have 31 bits.
  if (width_of(table.physical()) > 4 || table.size() >= 1u << 29) return gather(table, codes);
  Vector values = table.allocate_like(codes.size());
  HWY_DYNAMIC_DISPATCH(look_up_narrow)(table, codes, values);
  return values;
}

}  // namespace swathe
#endif
