#include "vector/mask.h"

#include <numeric>

#include "base/simd.h"
#include "vector/reshape.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector/mask.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace swathe::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// These write a whole register at a time, so `to` needs padding. They return the number kept.

template <class D>
HWY_INLINE auto load_mask(D lanes, const uint8_t* mask) {
  const hn::Rebind<uint8_t, D> bytes;
  if constexpr (sizeof(hn::TFromD<D>) == 8) {
    const hn::Rebind<uint32_t, D> words;
    return hn::PromoteTo(lanes, hn::PromoteTo(words, hn::LoadU(bytes, mask))) != hn::Zero(lanes);
  } else {
    return hn::PromoteTo(lanes, hn::LoadU(bytes, mask)) != hn::Zero(lanes);
  }
}

size_t select_positions(const uint8_t* mask, size_t size, uint32_t* to) {
  const hn::ScalableTag<uint32_t> lanes;
  const size_t step = hn::Lanes(lanes);
  auto positions = hn::Iota(lanes, 0);
  size_t kept = 0, i = 0;
  for (; i + step <= size; i += step) {
    const auto set = load_mask(lanes, mask + i);
    hn::StoreU(hn::Compress(positions, set), lanes, to + kept);
    kept += hn::CountTrue(lanes, set);
    positions += hn::Set(lanes, step);
  }
  for (; i < size; kept += mask[i++]) to[kept] = i;
  return kept;
}

/// Narrow slots take a detour through 32-bit lanes, which more processors can compress.
template <class T>
size_t compress_slots(const T* from, const uint8_t* mask, size_t size, T* to) {
  const hn::ScalableTag<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>> lanes;
  const hn::Rebind<T, decltype(lanes)> slots;
  const size_t step = hn::Lanes(lanes);
  size_t kept = 0, i = 0;
  for (; i + step <= size; i += step) {
    const auto set = load_mask(lanes, mask + i);
    const auto loaded = hn::LoadU(slots, from + i);
    if constexpr (sizeof(T) >= 4) {
      hn::StoreU(hn::Compress(loaded, set), slots, to + kept);
    } else {
      const auto packed = hn::Compress(hn::PromoteTo(lanes, loaded), set);
      hn::StoreU(hn::TruncateTo(slots, packed), slots, to + kept);
    }
    kept += hn::CountTrue(lanes, set);
  }
  for (; i < size; kept += mask[i++]) to[kept] = from[i];
  return kept;
}

size_t compress_words(size_t width, const void* from, const uint8_t* mask, size_t size, void* to) {
  const auto run = [&]<class T>(T /*slot*/) {
    return compress_slots(static_cast<const T*>(from), mask, size, static_cast<T*>(to));
  };
  if (width <= 2) return width == 1 ? run(uint8_t{}) : run(uint16_t{});
  return width == 4 ? run(uint32_t{}) : run(uint64_t{});
}

}  // namespace swathe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace swathe {

HWY_EXPORT(select_positions);
HWY_EXPORT(compress_words);

uint32_t count_set(Mask mask) {
  return vectorized([bytes = mask.data(), size = mask.size()] {
    // Adds eight rows at a time within a word, for as long as no byte of it can carry.
    constexpr size_t kRun = 8 * 248;
    uint32_t count = 0;
    size_t i = 0;
    while (i + 8 <= size) {
      const size_t words = std::min(kRun, size - i) / 8;
      uint64_t sums = 0;
      for (size_t w = 0; w < words; ++w) sums += load_unaligned<uint64_t>(bytes + i + 8 * w);
      sums = (sums & 0x00ff00ff00ff00ff) + (sums >> 8 & 0x00ff00ff00ff00ff);
      count += sums * 0x0001000100010001 >> 48;
      i += 8 * words;
    }
    for (; i < size; ++i) count += bytes[i];
    return count;
  });
}

Selection select_set(Mask mask) {
  Selection rows(mask.size());
  rows.resize(HWY_DYNAMIC_DISPATCH(select_positions)(mask.data(), mask.size(), rows.data()));
  return rows;
}

Selection keep_set(Rows rows, Mask mask) {
  Selection kept(rows.size());
  kept.resize(
      HWY_DYNAMIC_DISPATCH(compress_words)(4, rows.data(), mask.data(), mask.size(), kept.data()));
  return kept;
}

Vector compress(const Vector& vector, Mask mask, uint32_t count) {
  if (vector.is_constant()) return vector.slice(0, count);
  const size_t width = width_of(vector.slot_physical());
  if (width == 0 || width > 8) return gather(vector, select_set(mask));
  const auto run = HWY_DYNAMIC_DISPATCH(compress_words);
  Vector result = vector.allocate_like(count);
  run(width, vector.data<void>(), mask.data(), mask.size(), result.mutable_data<void>());
  if (vector.validity()) {
    const Array<uint8_t> valid(count);
    run(1, vector.validity(), mask.data(), mask.size(), valid.data());
    result.set_validity(valid.memory());
  }
  return result;
}

void running_count(Mask mask, uint32_t start, uint32_t* to) {
  vectorized([=, bytes = mask.data(), size = mask.size()]() mutable {
    using Bytes = uint8_t __attribute__((vector_size(8)));
    using Counts = uint32_t __attribute__((vector_size(32)));
    size_t i = 0;
    for (; i + 8 <= size; i += 8) {
      // Multiplying adds each byte to all those above it.
      const uint64_t sums = load_unaligned<uint64_t>(bytes + i) * 0x0101010101010101;
      const Counts counts =
          __builtin_convertvector(__builtin_bit_cast(Bytes, sums), Counts) + start;
      __builtin_memcpy(to + i, &counts, sizeof counts);
      start += sums >> 56;
    }
    for (; i < size; ++i) to[i] = start += bytes[i];
  });
}

Array<uint8_t> inverted(Mask mask) {
  const Array<uint8_t> result(mask.size());
  vectorized([from = mask.data(), to = result.data(), size = mask.size()] {
    for (size_t i = 0; i < size; ++i) to[i] = from[i] ^ 1;
  });
  return result;
}

Selection all_rows(uint32_t size) {
  const Selection rows(size);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

namespace {

Array<uint8_t> both_set(const uint8_t* a, const uint8_t* b, size_t size) {
  const Array<uint8_t> both(size);
  vectorized([=, to = both.data()] {
    for (size_t i = 0; i < size; ++i) to[i] = a[i] & b[i];
  });
  return both;
}

}  // namespace

Array<uint8_t> true_mask(const Vector& booleans) {
  const Vector flat = flatten(booleans);
  const auto* values = flat.data<uint8_t>();
  return both_set(values, flat.validity() ? flat.validity() : values, flat.size());
}

Owner both_valid(const Owner& a, const Owner& b, uint32_t size) {
  if (!a || !b || a == b) return a ? a : b;
  return both_set(static_cast<const uint8_t*>(a.get()), static_cast<const uint8_t*>(b.get()), size)
      .memory();
}

}  // namespace swathe
#endif
