#include "expr/byte_lookup.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/byte_lookup.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace swathe::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Shuffles each 16 bytes of a padded table in turn. Returns how many codes it has translated.
size_t shuffle_bytes(const uint8_t* table, size_t entries, const uint8_t* codes, size_t size,
                     uint8_t* to) {
#if HWY_TARGET == HWY_SCALAR
  (void)table, (void)entries, (void)codes, (void)size, (void)to;
  return 0;
#else
  const hn::ScalableTag<uint8_t> lanes;
  const size_t step = hn::Lanes(lanes);
  size_t i = 0;
  for (; i + step <= size; i += step) {
    const auto code = hn::LoadU(lanes, codes + i);
    const auto low = code & hn::Set(lanes, 15), high = code & hn::Set(lanes, 240);
    auto found = hn::TableLookupBytes(hn::LoadDup128(lanes, table), low);
    for (size_t first = 16; first < entries; first += 16) {
      const auto part = hn::TableLookupBytes(hn::LoadDup128(lanes, table + first), low);
      found = hn::IfThenElse(high == hn::Set(lanes, first), part, found);
    }
    hn::StoreU(found, lanes, to + i);
  }
  return i;
#endif
}

}  // namespace swathe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace swathe {

HWY_EXPORT(shuffle_bytes);

Array<uint8_t> look_up_bytes(const Array<uint8_t>& table, const Vector& codes) {
  const size_t size = codes.size();
  const Array<uint8_t> found(size);
  size_t done = 0;
  if (codes.physical() == Physical::kInt8) {
    const size_t entries = std::min<size_t>(codes.range().max + 1, table.size());
    done = HWY_DYNAMIC_DISPATCH(shuffle_bytes)(table.data(), entries, codes.data<uint8_t>(), size,
                                               found.data());
  }
  dispatch_integer(codes.physical(), [&, size, done]<class Code>() {
    const Code* from = codes.data<Code>();
    const uint8_t* bytes = table.data();
    uint8_t* to = found.data();
    const size_t end = size;
#pragma clang loop unroll_count(4) vectorize(disable)
    for (size_t i = done; i < end; ++i) to[i] = bytes[from[i]];
  });
  return found;
}

}  // namespace swathe
#endif
