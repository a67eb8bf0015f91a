// The usual way is quickselect, on a copy. For a few places in a large group of numbers, a sample
// gives two values that almost surely lie around each place, and only what is between them is
// copied.
#include "functions/order_statistics.h"

#include <cmath>

#include "base/simd.h"
#include "kernel/hash.h"
#include "kernel/order.h"
#include "vector/mask.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

constexpr uint32_t kLargeGroup = 1 << 15;
constexpr size_t kFewPlaces = 8;

/// Moves the values that pass to the front, without a branch that depends on them.
template <class T, class Test>
T* move_forward(T* begin, T* end, Test passes) {
  T* next = begin;
  for_each_stretch(end - begin, [&](size_t from, size_t to) {
    for (T* at = begin + from; at != begin + to; ++at) {
      const T value = *at;
      *at = *next;
      *next = value;
      next += passes(value);
    }
  });
  return next;
}

/// Reorders some of `values`, from `begin` to `end`, so that each of the ascending `places` holds
/// what it would if they were sorted.
template <class T>
void reorder(T* values, uint32_t begin, uint32_t end, Rows places, uint64_t& draws) {
  while (!places.empty() && end - begin > 1) {
    check_cancellation_if_long(end - begin);
    const auto draw = [&] {
      return values[begin + ((hash_word(++draws) >> 32) * (end - begin) >> 32)];
    };
    T pivot = draw();
    if (end - begin > 32) {
      T low = draw(), high = draw();
      if (is_less(high, low)) std::swap(low, high);
      pivot = is_less(pivot, low) ? low : is_less(high, pivot) ? high : pivot;
    }
    const auto is_below = [pivot](const T& x) { return is_less(x, pivot); };
    const auto is_not_above = [pivot](const T& x) { return !is_less(pivot, x); };
    uint32_t middle = move_forward(values + begin, values + end, is_below) - values;
    const bool pivot_is_least = middle == begin;
    if (pivot_is_least) middle = move_forward(values + begin, values + end, is_not_above) - values;
    const size_t before = std::ranges::lower_bound(places, middle) - places.begin();
    if (!pivot_is_least && before == places.size()) {
      end = middle;
      continue;
    }
    if (!pivot_is_least) reorder(values, begin, middle, places.first(before), draws);
    begin = middle;
    places = places.subspan(before);
  }
}

/// The values from `low` to `high`. Counts those below them.
template <class T>
Array<T> values_between(std::span<const T> values, T low, T high, uint32_t& below) {
  constexpr size_t kAtOnce = 4096;
  const Array<uint8_t> within(kAtOnce);
  Array<T> found;
  for (size_t begin = 0; begin < values.size(); begin += kAtOnce) {
    check_cancellation();
    const std::span some = values.subspan(begin, std::min(kAtOnce, values.size() - begin));
    below += vectorized([=, marks = within.data()] {
      uint32_t count = 0;
      for (size_t i = 0; i < some.size(); ++i) {
        const bool is_below = is_less(some[i], low);
        count += is_below;
        marks[i] = !is_below & !is_less(high, some[i]);
      }
      return count;
    });
    const Selection rows = select_set({within.data(), some.size()});
    found.resize(found.size() + rows.size());
    std::ranges::transform(rows, found.end() - rows.size(),
                           [some](uint32_t row) { return some[row]; });
  }
  return found;
}

/// Writes to[place], and to[place + 1] if `with_next`. False if the sample has misled it.
template <class T>
bool settle_by_sample(std::span<const T> values, uint32_t place, bool with_next, T* to,
                      uint64_t& draws) {
  const auto size = static_cast<uint32_t>(8 * std::sqrt(values.size()));
  const Array<T> sample(size);
  for (T& each : sample) each = values[(hash_word(++draws) >> 32) * values.size() >> 32];
  // Four standard deviations of the place in the sample.
  const auto margin = static_cast<uint32_t>(2 * std::sqrt(size));
  const auto middle = static_cast<uint32_t>(uint64_t{place} * size / values.size());
  if (middle < margin || middle + margin >= size) return false;
  const uint32_t ends[] = {middle - margin, middle + margin};
  reorder(sample.data(), 0, size, ends, draws);

  uint32_t below = 0;
  const Array<T> near = values_between(values, sample[ends[0]], sample[ends[1]], below);
  if (place < below || place + with_next - below >= near.size()) return false;
  const uint32_t places[] = {place - below, place + with_next - below};
  reorder(near.data(), 0, near.size(), places, draws);
  to[place] = near[places[0]];
  to[place + with_next] = near[places[1]];
  return true;
}

/// The same for all `places`, which count from `first`.
template <class T>
bool settle_by_samples(std::span<const T> values, uint32_t first, Rows places, T* to,
                       uint64_t& draws) {
  while (!places.empty()) {
    const size_t count = std::ranges::upper_bound(places, places[0] + 1) - places.begin();
    if (!settle_by_sample(values, places[0] - first, places[count - 1] != places[0], to, draws))
      return false;
    places = places.subspan(count);
  }
  return true;
}

}  // namespace

OrderStatistics::OrderStatistics(const Vector& values)
    : values_(values), settled_(values.allocate_like(values.size())) {
  if (values.size() == 0) return;
  std::copy_n(values.data<char>(), width_of(values.physical()), settled_.mutable_data<char>());
}

void OrderStatistics::settle(ListEntry group, Rows places) {
  dispatch_scalar(values_.physical(), [&]<class T>() {
    const std::span values(values_.data<T>() + group.offset, group.size);
    T* all = settled_.mutable_data<T>();
    if constexpr (sizeof(T) <= 8) {
      if (group.size >= kLargeGroup && places.size() <= kFewPlaces &&
          settle_by_samples(values, group.offset, places, all + group.offset, draws_)) {
        return;
      }
    }
    copy_in_stretches(values.data(), group.size, all + group.offset);
    reorder(all, group.offset, group.offset + group.size, places, draws_);
  });
}

}  // namespace swathe
