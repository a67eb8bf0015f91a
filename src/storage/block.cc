#include "storage/block.h"

#include "base/simd.h"
#include "vector/padded_string.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

template <class To, class From>
SWATHE_KERNEL To wrapping_add(From value, To addend) {
  using Word = std::conditional_t<(sizeof(To) > 8), UInt128, uint64_t>;
  return static_cast<To>(static_cast<Word>(value) + static_cast<Word>(addend));
}

uint32_t count_of(const BlockRows& which) { return which.rows ? which.rows->size() : which.size; }

Vector read_slots(const Block& block, const BlockRows& which) {
  Vector window = block.slots.slice(which.begin, which.size);
  if (!which.rows) return window;
  return gather(window, *which.rows);
}

Owner read_validity(const Block& block, const BlockRows& which) {
  if (!block.has_nulls()) return nullptr;
  const Owner window(block.slots.validity_memory(), block.slots.validity() + which.begin);
  if (!which.rows) return window;
  const Array<uint8_t> valid(which.rows->size());
  std::ranges::transform(
      *which.rows, valid.data(),
      [all = block.slots.validity() + which.begin](uint32_t row) { return all[row]; });
  return valid.memory();
}

template <class From, class To>
void gather_and_add(const From* __restrict from, Rows rows, To base, To* __restrict to) {
#pragma clang loop unroll_count(4) vectorize(disable)
  for (size_t i = 0; i < rows.size(); ++i) to[i] = wrapping_add(from[rows[i]], base);
}

Vector room_for_values(const Vector& offsets, int64_t base, uint32_t size) {
  const Range range{offsets.range().min + base, offsets.range().max + base};
  Vector result = Vector::allocate(narrowest(range), size);
  result.set_range(range);
  return result;
}

Vector read_offsets(const Block& block, const BlockRows& which) {
  if (!which.rows) return add_base(read_slots(block, which), block.base);
  Vector result = room_for_values(block.slots, block.base, count_of(which));
  result.set_validity(read_validity(block, which));
  dispatch_integer(block.slots.physical(), [&]<class From>() {
    dispatch_integer(result.physical(), [&]<class To>() {
      // A block has a base only if that makes it narrower than its values.
      if constexpr (sizeof(From) < sizeof(To)) {
        gather_and_add(block.slots.data<From>() + which.begin, *which.rows,
                       static_cast<To>(block.base), result.mutable_data<To>());
      }
    });
  });
  return result;
}

template <class Offset, class RowAt>
void make_strings(const char* bytes, const Offset* starts, uint32_t count, RowAt row_at,
                  String* __restrict out) {
  constexpr uint32_t kPrefetchDistance = 24;
  for (uint32_t i = 0; i < count; ++i) {
    __builtin_prefetch(bytes + starts[row_at(std::min(i + kPrefetchDistance, count - 1))]);
    const Offset* start = starts + row_at(i);
    out[i] = padded_string(bytes + start[0], static_cast<uint32_t>(start[1] - start[0]));
  }
}

Vector read_text(const Block& block, const BlockRows& which) {
  Vector result = Vector::allocate(Physical::kString, count_of(which));
  result.set_heap({block.bytes, true});
  result.set_validity(read_validity(block, which));
  dispatch_integer(block.slots.physical(), [&]<class Offset>() {
    const auto make = [&](auto row_at) {
      make_strings(static_cast<const char*>(block.bytes.get()),
                   block.slots.data<Offset>() + which.begin, result.size(), row_at,
                   result.mutable_data<String>());
    };
    if (which.rows) return make([rows = which.rows->data()](uint32_t i) { return rows[i]; });
    make([](uint32_t i) { return i; });
  });
  return result;
}

}  // namespace

SplitBounds unite(const SplitBounds& a, const SplitBounds& b) {
  if (a.all_null || b.all_null) return a.all_null ? b : a;
  SplitBounds both;
  if (!a.min.is_null() && !b.min.is_null()) both.min = compare(a.min, b.min) < 0 ? a.min : b.min;
  if (!a.max.is_null() && !b.max.is_null()) both.max = compare(a.max, b.max) > 0 ? a.max : b.max;
  return both;
}

Vector read_values(const Block& block, const BlockRows& which,
                   const std::shared_ptr<const Vector>& dictionary) {
  if (block.thinning) return read_values(block.stored(), which, dictionary);
  switch (block.form) {
    case Block::Form::kValues: return read_slots(block, which);
    case Block::Form::kOffsets: return read_offsets(block, which);
    case Block::Form::kCodes: return Vector::encoded(read_slots(block, which), dictionary);
    case Block::Form::kText: return read_text(block, which);
  }
  SWATHE_UNREACHABLE();
}

StoredIntegers read_stored_integers(const Block& block, const BlockRows& which) {
  SWATHE_CHECK(block.form == Block::Form::kValues || block.form == Block::Form::kOffsets);
  const Block& stored = block.stored();
  return {read_slots(stored, which), stored.base};
}

Vector add_base(const Vector& offsets, int64_t base) {
  Vector result = room_for_values(offsets, base, offsets.size());
  result.set_validity(offsets.validity_memory());
  add_and_convert(offsets, base, result.physical(), result.mutable_data<void>());
  return result;
}

void add_and_convert(const Vector& integers, int64_t addend, Physical physical, void* out) {
  dispatch_integer(integers.physical(), [&]<class From>() {
    dispatch_integer(physical, [&]<class To>() {
      vectorized([from = integers.data<From>(), to = static_cast<To*>(out),
                  size = size_t{integers.size()}, addend = static_cast<To>(addend)] {
        for (size_t i = 0; i < size; ++i) to[i] = wrapping_add(from[i], addend);
      });
    });
  });
}

}  // namespace swathe
