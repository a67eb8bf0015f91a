#include "exec/integer_set.h"

#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/simd.h"
#include "vector/mask.h"
#include "vector/prefetch.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

struct BitsInWord {
  uint64_t word;
  uint64_t bits;
};

/// Sets in `words` the bits that `locate` gives for some keys. Neighbours in one word share a
/// write. `kShared` if other threads write to those words as well.
template <bool kShared, class Locate>
void write_bits(const Vector& keys, RowRange rows, Locate locate, std::span<uint64_t> words) {
  const auto write = [words](BitsInWord at) {
    const std::atomic_ref<uint64_t> word(words[at.word]);
    if (!kShared) {
      words[at.word] |= at.bits;
    } else if ((word.load(std::memory_order_relaxed) & at.bits) != at.bits) {
      word.fetch_or(at.bits, std::memory_order_relaxed);
    }
  };
  dispatch_word(keys.physical(), [&]<class T>() {
    const T* values = keys.data<T>() + rows.begin;
    const uint8_t* valid = keys.validity() ? keys.validity() + rows.begin : nullptr;
    // A NULL's slot may lie outside the words.
    const auto word_of = [=](size_t i) {
      return &words[std::min(locate(values[i]).word, words.size() - 1)];
    };
    const bool seems_sorted = std::is_sorted(values, values + std::min<size_t>(rows.size(), 16));
    BitsInWord pending{0, 0};
    for_each_access(rows.size(), seems_sorted ? 0 : words.size_bytes(), word_of, [&](size_t i) {
      if (valid && !valid[i]) return;
      const BitsInWord at = locate(values[i]);
      if (at.word != pending.word) write(std::exchange(pending, {at.word, 0}));
      pending.bits |= at.bits;
    });
    write(pending);
  });
}

/// Workers that shared few words would pass the same cache lines back and forth. So unless the
/// words outnumber a worker's keys, each fills a copy of its own, and one sweep joins those.
template <class Locate>
void set_bits(const Vector& keys, std::span<uint64_t> words, const RunContext& context,
              Locate locate) {
  const size_t size = keys.size();
  const size_t workers = std::min<size_t>(context.pool->thread_count(), chunk_count(size));
  if (workers > 1 && words.size() * (workers - 1) > size / 2) {
    return context.tasks().for_each_chunk(
        size, [&](RowRange chunk) { write_bits<true>(keys, chunk, locate, words); });
  }
  std::vector<Array<uint64_t>> copies(workers);
  std::atomic<size_t> next_row = 0;
  context.tasks().for_each(workers, [&](size_t worker) {
    if (worker != 0)
      copies[worker] = zeroed<uint64_t>(words.size(), {nullptr, *context.cancellation});
    const std::span<uint64_t> mine = worker == 0 ? words : copies[worker];
    for (size_t begin; (begin = next_row.fetch_add(kMorselRows)) < size;) {
      context.cancellation->check();
      write_bits<false>(keys, {0, begin, std::min<size_t>(size, begin + kMorselRows)}, locate,
                        mine);
    }
  });
  if (workers <= 1) return;
  context.tasks().for_each_chunk(words.size(), [&](RowRange chunk) {
    for (const Array<uint64_t>& copy : std::span(copies).subspan(1)) {
      vectorized([chunk, from = copy.data(), to = words.data()] {
        for (size_t i = chunk.begin; i < chunk.end; ++i) to[i] |= from[i];
      });
    }
  });
}

auto bitmap_bits(const Range& range) {
  return [min = static_cast<uint64_t>(range.min)](uint64_t key) {
    return BitsInWord{(key - min) / 64, uint64_t{1} << (key - min) % 64};
  };
}

size_t bloom_words(uint64_t key_count, uint64_t most_bytes) {
  return std::clamp<size_t>(std::min(std::bit_ceil(key_count / 4), std::bit_floor(most_bytes / 8)),
                            1024, size_t{1} << 32);
}

SWATHE_KERNEL BitsInWord bloom_bits(uint64_t key, int shift) {
  const uint64_t hash = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
  const uint64_t rest = hash >> (shift - 18);
  return {hash >> shift, uint64_t{1} << (rest & 63) | uint64_t{1} << (rest >> 6 & 63) |
                             uint64_t{1} << (rest >> 12 & 63)};
}

/// True if each of one or more integers is one more than the last, as a table's own key often is.
template <class T>
bool counts_up(const T* slots, size_t size) {
  if (Int128{slots[size - 1]} - slots[0] + 1 != size) return false;
  return vectorized([=] {
    uint8_t all = 1;
    for (size_t i = 1; i < size; ++i) all &= slots[i - 1] < slots[i];
    return all != 0;
  });
}

/// Clears the mask where the bits from `first` on are clear, which for a sparse set is most words.
void keep_set_bits(const uint64_t* words, uint64_t first, std::span<uint8_t> mask) {
  for (size_t i = 0, count = 0; i < mask.size(); i += count) {
    const uint64_t bit = first + i, word = words[bit / 64] >> bit % 64;
    count = std::min<size_t>(64 - bit % 64, mask.size() - i);
    if (word == 0) {
      std::memset(&mask[i], 0, count);
    } else {
      for (size_t j = 0; j < count; ++j) mask[i + j] &= word >> j;
    }
  }
}

/// Clears `mask[i]` unless all the bits that `locate(i)` gives are set. Loading the words is a loop
/// of its own, so that the arithmetic before and after it vectorizes.
template <class Word>
void keep_where_set(std::span<const Word> words, std::span<uint8_t> mask, auto locate) {
  vectorized([=] {
    constexpr size_t kTile = 1024;
    uint32_t places[kTile];
    Word wanted[kTile], found[kTile];
    for (size_t begin = 0; begin < mask.size(); begin += kTile) {
      const size_t size = std::min(kTile, mask.size() - begin);
      for (size_t i = 0; i < size; ++i) locate(begin + i, places[i], wanted[i]);
      const bool is_local = (places[size - 1] - places[0]) / 4 < size;
      for_each_access(
          size, is_local ? 0 : words.size_bytes() / 2, [&](size_t i) { return &words[places[i]]; },
          [&](size_t i) { found[i] = words[places[i]]; });
      uint8_t* __restrict to = &mask[begin];
      for (size_t i = 0; i < size; ++i) to[i] &= (wanted[i] & ~found[i]) == 0;
    }
  });
}

Range shifted(const Range& range, Int128 by) { return {range.min + by, range.max + by}; }

}  // namespace

void IntegerSet::keep_members(const Vector& offsets, int64_t base, uint8_t* mask) const {
  const size_t size = offsets.size();
  const Range values = shifted(offsets.range(), base);
  const Range members = values.intersect(range_);
  if (members == values) return;
  if (members.empty()) return static_cast<void>(std::memset(mask, 0, size));
  dispatch_integer(offsets.physical(), [&]<class T>() {
    vectorized([=, slots = offsets.data<T>(), min = static_cast<T>(members.min - base),
                max = static_cast<T>(members.max - base)] {
      for (size_t i = 0; i < size; ++i) mask[i] &= (slots[i] >= min) & (slots[i] <= max);
    });
  });
}

KeyBitmap::KeyBitmap(const Vector& keys, const Range& range, const RunContext& context)
    : KeyBitmap(nullptr, range, context.tasks()) {
  set_bits(keys, words_, context, bitmap_bits(range));
}

KeyBitmap::KeyBitmap(const KeyBitmap* other, const Range& range, const Tasks& tasks)
    : IntegerSet(range), words_(zeroed<uint64_t>((range.span() + 1) / 64 + 1, tasks)) {
  if (!other) return;
  const Range common = range.intersect(other->range());
  const uint64_t* from = other->words_.data() + (common.min - other->range().min) / 64;
  uint64_t* to = words_.data() + (common.min - range.min) / 64;
  tasks.for_each_chunk(common.span() / 64 + 1, [&](RowRange chunk) {
    std::copy_n(from + chunk.begin, chunk.size(), to + chunk.begin);
  });
}

void KeyBitmap::add(const Vector& keys) {
  write_bits<true>(keys, {0, 0, keys.size()}, bitmap_bits(range()), words_);
}

bool KeyBitmap::suits(const Range& range, size_t key_count, const Settings& settings) {
  constexpr size_t kSmall = 1 << 22;
  return settings.direct_addressing &&
         range.span() <
             std::min<size_t>(std::max(256 * key_count, std::min(kSmall, 8192 * key_count)),
                              UINT32_MAX);
}

bool KeyBitmap::may_overlap(const Range& other) const {
  const Range common = range().intersect(other);
  if (common.empty()) return false;
  constexpr size_t kMostWordsRead = 4096;
  const uint64_t* first = words_.data() + (common.min - range().min) / 64;
  const uint64_t* last = words_.data() + (common.max - range().min) / 64;
  return static_cast<size_t>(last - first) > kMostWordsRead ||
         std::any_of(first, last + 1, [](uint64_t word) { return word != 0; });
}

void KeyBitmap::keep_members(const Vector& offsets, int64_t base, uint8_t* mask) const {
  dispatch_word(offsets.physical(), [&]<class T>() {
    if (offsets.size() == 0) return;
    const Int128 first = Int128{offsets.data<T>()[0]} + base;
    if (range().contains({first, first + offsets.size() - 1}) &&
        counts_up(offsets.data<T>(), offsets.size())) {
      return keep_set_bits(words_.data(), first - range().min, {mask, offsets.size()});
    }
    // The bit after the range is clear, and stands for everything outside.
    const std::span halves(reinterpret_cast<const uint32_t*>(words_.data()), 2 * words_.size());
    keep_where_set(halves, {mask, offsets.size()},
                   [slots = offsets.data<T>(), shift = static_cast<uint64_t>(base - range().min),
                    beyond = static_cast<uint64_t>(range().span() + 1)](size_t i, uint32_t& place,
                                                                        uint32_t& bits) {
                     const uint64_t bit = std::min(static_cast<uint64_t>(slots[i]) + shift, beyond);
                     place = bit / 32;
                     bits = 1U << static_cast<uint32_t>(bit) % 32;
                   });
  });
}

BloomFilter::BloomFilter(uint64_t key_count, uint64_t most_bytes, const Range& range,
                         const Tasks& tasks)
    : IntegerSet(range),
      words_(zeroed<uint64_t>(bloom_words(key_count, most_bytes), tasks)),
      shift_(64 - std::countr_zero(words_.size())) {}

BloomFilter::BloomFilter(const Vector& keys, const Range& range, const RunContext& context)
    : BloomFilter(keys.size(), UINT64_MAX, range, context.tasks()) {
  set_bits(keys, words_, context, [&](uint64_t key) { return bloom_bits(key, shift_); });
  constexpr uint32_t kFew = 8192;
  if (keys.size() > kFew) return;
  const Vector wide = with_width(keys, Physical::kInt64);
  sorted_keys_.assign(wide.data<int64_t>(), wide.data<int64_t>() + wide.size());
  std::ranges::sort(sorted_keys_);
}

void BloomFilter::add(const Vector& keys) {
  const auto locate = [&](uint64_t key) { return bloom_bits(key, shift_); };
  write_bits<true>(keys, {0, 0, keys.size()}, locate, words_);
}

bool BloomFilter::may_overlap(const Range& other) const {
  if (sorted_keys_.empty()) return IntegerSet::may_overlap(other);
  const auto first = std::lower_bound(sorted_keys_.begin(), sorted_keys_.end(), other.min);
  return first != sorted_keys_.end() && *first <= other.max;
}

void BloomFilter::keep_members(const Vector& offsets, int64_t base, uint8_t* mask) const {
  dispatch_word(offsets.physical(), [&]<class T>() {
    keep_where_set<uint64_t>(words_, {mask, offsets.size()},
                             [slots = offsets.data<T>(), base, shift = shift_](
                                 size_t i, uint32_t& place, uint64_t& bits) {
                               const BitsInWord at =
                                   bloom_bits(static_cast<uint64_t>(slots[i]) + base, shift);
                               place = at.word;
                               bits = at.bits;
                             });
  });
}

Vector as_words(const Vector& integers) {
  Vector flat = flatten(integers);
  if (flat.physical() != Physical::kInt128) return flat;
  const Array<uint8_t> fits(flat.size(), 1);
  IntegerSet(Range::of<int64_t>()).keep_members(flat, 0, fits.data());
  Vector words = with_width(flat, Physical::kInt64);
  if (Range::of<int64_t>().contains(flat.range())) return words;
  words.set_range(Range::of<int64_t>());
  words.set_validity(both_valid(flat.validity_memory(), fits.memory(), flat.size()));
  return words;
}

Range measure_range(const Vector& integers, const RunContext& context) {
  std::mutex mutex;
  Range all = Range::none();
  context.tasks().for_each_chunk(integers.size(), [&](RowRange chunk) {
    const Range part = measure_range(integers.slice(chunk.begin, chunk.size()));
    const std::lock_guard lock(mutex);
    all = all.unite(part);
  });
  return all;
}

}  // namespace swathe
