#include "vector/nested.h"

#include <cstring>
#include <numeric>
#include <optional>

#include "base/simd.h"
#include "vector/concatenate.h"
#include "vector/mask.h"
#include "vector/reshape.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

Vector lists_like(const Vector& lists, const Array<ListEntry>& entries, Vector elements) {
  Vector result = Vector::list(entries, std::move(elements));
  result.set_validity(lists.validity_memory());
  return result;
}

/// None unless each list starts where the one before it ends, and none is NULL.
std::optional<Vector> compact_by_slicing(const Vector& lists) {
  const std::span<const ListEntry> old = entries_of(lists);
  if (old.empty() || lists.validity()) return std::nullopt;
  const uint32_t first = old[0].offset, end = old.back().offset + old.back().size;
  const bool has_gaps = end > elements_of(lists).size() || vectorized([old] {
                          uint32_t gaps = 0;
                          for (size_t i = 1; i < old.size(); ++i)
                            gaps |= old[i].offset - old[i - 1].offset - old[i - 1].size;
                          return gaps != 0;
                        });
  if (has_gaps) return std::nullopt;
  if (end - first == elements_of(lists).size()) return lists;
  const Array<ListEntry> entries(old.size());
  vectorized([old, first, to = entries.data()] {
    for (size_t i = 0; i < old.size(); ++i) to[i] = {old[i].offset - first, old[i].size};
  });
  return Vector::list(entries, elements_of(lists).slice(first, end - first));
}

/// `size` harmless rows in the layout of `model`.
Vector blank_like(const Vector& model, uint32_t size) {
  if (model.physical() == Physical::kStruct) {
    std::vector<Vector> fields;
    for (const Vector& field : model.children()) fields.push_back(blank_like(field, size));
    return Vector::structure(size, std::move(fields));
  }
  if (model.physical() == Physical::kList) return Vector::list({size, {}}, elements_of(model));
  Vector blank = Vector::allocate(model.physical(), size);
  std::memset(blank.mutable_data<char>(), 0, size * width_of(model.physical()));
  if (is_integer(model.physical())) blank.set_range({0, 0});
  return blank;
}

}  // namespace

Vector with_elements(const Vector& lists, Vector elements) {
  const Array<ListEntry> entries(lists.size());
  std::ranges::copy(entries_of(lists), entries.begin());
  return lists_like(lists, entries, std::move(elements));
}

uint64_t count_elements(const Vector& lists) {
  return vectorized([valid = lists.validity(), entries = entries_of(lists)] {
    uint64_t total = 0;
    if (valid) {
      for (size_t i = 0; i < entries.size(); ++i) total += uint64_t{entries[i].size} * valid[i];
    } else {
      for (const ListEntry& entry : entries) total += entry.size;
    }
    return total;
  });
}

Vector compact_lists(const Vector& lists) {
  if (std::optional<Vector> compact = compact_by_slicing(lists)) return *std::move(compact);
  const uint32_t total = checked_row_count(count_elements(lists));
  const std::span<const ListEntry> old = entries_of(lists);
  const Array<ListEntry> entries(lists.size());
  uint32_t next = 0, first = 0;
  bool consecutive = true;
  for (uint32_t i = 0; i < old.size(); ++i) {
    const uint32_t size = lists.is_null(i) ? 0 : old[i].size;
    if (next == 0 && size > 0) first = old[i].offset;
    consecutive &= size == 0 || old[i].offset == first + next;
    entries[i] = {next, size};
    next += size;
  }
  if (consecutive) return lists_like(lists, entries, elements_of(lists).slice(first, total));
  const Selection used(total);
  for (uint32_t i = 0; i < old.size(); ++i) {
    for_each_stretch(entries[i].size, [&, to = &used[entries[i].offset]](size_t begin, size_t end) {
      std::iota(to + begin, to + end, static_cast<uint32_t>(old[i].offset + begin));
    });
  }
  return lists_like(lists, entries, gather(elements_of(lists), used));
}

Vector trim_lists(const Vector& lists) {
  if (std::optional<Vector> compact = compact_by_slicing(lists)) return *std::move(compact);
  const uint64_t total = count_elements(lists);
  if (elements_of(lists).size() <= total) return lists;
  const std::span<const ListEntry> old = entries_of(lists);
  const auto is_used = [&](uint32_t i) { return old[i].size > 0 && !lists.is_null(i); };
  uint32_t begin = UINT32_MAX, end = 0;
  for (uint32_t i = 0; i < old.size(); ++i) {
    if (!is_used(i)) continue;
    begin = std::min(begin, old[i].offset);
    end = std::max(end, old[i].offset + old[i].size);
  }
  if (total == 0 || end - begin > total) return compact_lists(lists);
  const Array<ListEntry> entries(lists.size());
  for (uint32_t i = 0; i < old.size(); ++i) {
    entries[i] = is_used(i) ? ListEntry{old[i].offset - begin, old[i].size} : ListEntry{};
  }
  return lists_like(lists, entries, elements_of(lists).slice(begin, end - begin));
}

Selection owners_of(const Vector& lists) {
  const Selection owners(elements_of(lists).size());
  uint32_t row = 0;
  for (const auto [offset, size] : entries_of(lists))
    fill_in_stretches(&owners[offset], size, row++);
  return owners;
}

Vector field_of(const Vector& structs, size_t index) {
  return with_nulls(structs.children()[index], structs.validity_memory());
}

Vector with_nulls(Vector vector, const Owner& validity) {
  if (!validity) return vector;
  if (vector.is_constant()) vector = flatten(vector);
  vector.set_validity(both_valid(vector.validity_memory(), validity, vector.size()));
  return vector;
}

Vector gather_or_null(const Vector& vector, Rows rows, const Array<uint8_t>& valid) {
  Vector result = vector.size() == 0 ? blank_like(vector, rows.size()) : gather(vector, rows);
  if (count_set(valid) == rows.size()) return result;
  return with_nulls(std::move(result), valid.memory());
}

}  // namespace swathe
