#include "vector/key.h"

#include "base/simd.h"
#include "kernel/hash.h"
#include "kernel/order.h"
#include "vector/compare.h"
#include "vector/mask.h"
#include "vector/nested.h"
#include "vector/reshape.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

void hash_column(const Vector& column, uint64_t* to);

void hash_lists(const Vector& column, uint64_t* to) {
  const Vector lists = trim_lists(column);
  const Array<uint64_t> elements = hash_rows(lists.children(), elements_of(lists).size());
  for (const auto [offset, size] : entries_of(lists)) {
    uint64_t hash = size;
    for (uint32_t i = 0; i < size; ++i) hash = combine_hashes(hash, elements[offset + i]);
    *to++ = hash_word(hash);
  }
}

void prefetch_long(const String& string) {
  const auto* bytes = reinterpret_cast<const char*>(string.tail());
  __builtin_prefetch(bytes);
  __builtin_prefetch(bytes + string.size() / 2);
  __builtin_prefetch(bytes + string.size() - 1);
}

/// Calls `visit` for each of `rows`, with the bytes of their long strings on the way to the cache.
void for_each_long_string(Rows rows, auto visit, const auto*... columns) {
  constexpr size_t kDistance = 48;
  for (size_t i = 0; i < rows.size() + kDistance; ++i) {
    if (i < rows.size()) (prefetch_long(columns[rows[i]]), ...);
    if (i >= kDistance) visit(rows[i - kDistance]);
  }
}

/// Inline and long strings each have a loop of their own, since a processor cannot predict which
/// comes next.
void hash_strings(std::span<const String> strings, uint64_t* to) {
  const Array<uint8_t> is_long(strings.size());
  vectorized([strings, marks = is_long.data()] {
    for (size_t i = 0; i < strings.size(); ++i) marks[i] = !strings[i].is_inline();
  });
  const Selection long_rows = select_set(is_long);
  if (long_rows.size() < strings.size()) std::ranges::transform(strings, to, hash_inline_string);
  const auto hash = [=](uint32_t row) { to[row] = hash_long_string(strings[row]); };
  for_each_long_string(long_rows, hash, strings.data());
}

void clear_where_strings_differ(const String* x, const String* y, size_t size, uint8_t* same) {
  const Array<uint8_t> is_open(size);
  vectorized([=, open = is_open.data()] {
    for (size_t i = 0; i < size; ++i) {
      const bool heads = x[i].head() == y[i].head(), tails = x[i].tail() == y[i].tail();
      const uint8_t may_be = same[i] & heads & (tails | !x[i].is_inline());
      same[i] = may_be;
      open[i] = may_be & !tails;
    }
  });
  // Most keys that get here have equal hashes, so there is no point in stopping early.
  const auto compare = [=](uint32_t row) {
    const auto difference = [a = x[row].data(), b = y[row].data()](uint32_t at) {
      return load_unaligned<uint64_t>(a + at) ^ load_unaligned<uint64_t>(b + at);
    };
    uint64_t all = 0;
    for_each_four_words(x[row].size(),
                        [&](auto... offsets) { all |= (... | difference(offsets)); });
    same[row] = all == 0;
  };
  for_each_long_string(select_set(is_open), compare, x, y);
}

void hash_values(const Vector& column, uint64_t* to) {
  const size_t size = column.size();
  if (column.physical() == Physical::kList) return hash_lists(column, to);
  if (column.physical() == Physical::kStruct) {
    std::ranges::transform(hash_rows(column.children(), size), to, hash_word);
    return;
  }
  if (column.is_dictionary() && column.dictionary()->size() < size) {
    const Array<uint64_t> entries(column.dictionary()->size());
    hash_column(*column.dictionary(), entries.data());
    return dispatch_integer(column.slot_physical(), [&]<class Code>() {
      const Code* codes = column.data<Code>();
      for (size_t i = 0; i < size; ++i) to[i] = entries[codes[i]];
    });
  }
  const Vector flat = flatten(column);
  if (flat.physical() == Physical::kString) return hash_strings({flat.data<String>(), size}, to);
  dispatch_scalar(flat.physical(), [&]<class T>() {
    const auto loop = [=, slots = flat.data<T>()] {
      for (size_t i = 0; i < size; ++i) to[i] = hash_value(slots[i]);
    };
    if constexpr (sizeof(T) <= 8) return vectorized(loop);
    loop();
  });
}

void hash_column(const Vector& column, uint64_t* to) {
  if (column.size() > kStretchRows) {
    return for_each_stretch(column.size(), [&](uint32_t begin, uint32_t end) {
      hash_column(column.slice(begin, end - begin), to + begin);
    });
  }
  if (column.is_constant() && column.size() != 0) {
    hash_column(flatten(column.slice(0, 1)), to);
    std::fill(to + 1, to + column.size(), to[0]);
    return;
  }
  hash_values(column, to);
  if (!column.validity()) return;
  vectorized([=, valid = column.validity(), size = size_t{column.size()}] {
    for (size_t i = 0; i < size; ++i) to[i] = valid[i] ? to[i] : kNullHash;
  });
}

/// Both are flat and of one width.
void clear_where_slots_differ(const Vector& a, const Vector& b, uint8_t* same) {
  if (a.physical() == Physical::kString)
    return clear_where_strings_differ(a.data<String>(), b.data<String>(), a.size(), same);
  dispatch_scalar(a.physical(), [&]<class T>() {
    const auto loop = [=, x = a.data<T>(), y = b.data<T>(), size = size_t{a.size()}] {
      for (size_t i = 0; i < size; ++i) same[i] &= is_equal(x[i], y[i]);
    };
    if constexpr (sizeof(T) <= 8) return vectorized(loop);
    loop();
  });
}

}  // namespace

Array<uint64_t> hash_rows(std::span<const Vector> columns, uint32_t size) {
  if (columns.empty()) return {size, 0};
  const Array<uint64_t> hashes(size);
  hash_column(columns[0], hashes.data());
  if (columns.size() == 1) return hashes;
  const Array<uint64_t> next(size);
  for (const Vector& column : columns.subspan(1)) {
    hash_column(column, next.data());
    vectorized([to = hashes.data(), from = next.data(), size = size_t{size}] {
      for (size_t i = 0; i < size; ++i) to[i] = combine_hashes(to[i], from[i]);
    });
  }
  return hashes;
}

void clear_where_different(const Vector& a, const Vector& b, uint8_t* same) {
  if (a.physical() >= Physical::kList) {
    const RowComparator order(a, b);
    for_each_stretch(a.size(), [&](uint32_t begin, uint32_t end) {
      for (uint32_t i = begin; i < end; ++i) same[i] = same[i] && order(i, i) == 0;
    });
    return;
  }
  if (a.size() > kStretchRows) {
    return for_each_stretch(a.size(), [&](uint32_t begin, uint32_t end) {
      clear_where_different(a.slice(begin, end - begin), b.slice(begin, end - begin), same + begin);
    });
  }
  Vector x = flatten(a), y = flatten(b);
  if (x.physical() != y.physical()) {
    const Physical wider = std::max(x.physical(), y.physical());
    x = with_width(x, wider), y = with_width(y, wider);
  }
  if (!x.validity() && !y.validity()) return clear_where_slots_differ(x, y, same);
  const Array<uint8_t> equal(x.size(), 1);
  clear_where_slots_differ(x, y, equal.data());
  const Array<uint8_t> all_valid(x.validity() && y.validity() ? 0 : x.size(), 1);
  vectorized([same, size = equal.size(), values = equal.data(),
              in_x = x.validity() ? x.validity() : all_valid.data(),
              in_y = y.validity() ? y.validity() : all_valid.data()] {
    for (size_t i = 0; i < size; ++i) same[i] &= (in_x[i] == in_y[i]) & (values[i] | !in_x[i]);
  });
}

}  // namespace swathe
