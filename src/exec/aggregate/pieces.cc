#include "exec/aggregate/pieces.h"

#include "vector/concatenate.h"
#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

Int128 first_key(const Batch& groups, uint32_t row) {
  return groups.columns[0].repeat(row, 1).range().min;
}

/// The pieces of a partition are short and far apart, and copying them would wait for each in turn.
void prefetch_start(const Vector& column) {
  constexpr size_t kLine = 64, kMostBytes = 1024;
  const size_t bytes = column.is_constant() ? 0 : column.size() * width_of(column.slot_physical());
  for (size_t at = 0; at < std::min(bytes, kMostBytes); at += kLine)
    __builtin_prefetch(column.data<char>() + at, 0, 2);
}

/// The number of rows whose first key is below `key`.
uint32_t rows_below(const Batch& groups, Int128 key) {
  uint32_t low = 0;
  for (uint32_t high = groups.size; low < high;) {
    const uint32_t middle = low + (high - low) / 2;
    if (first_key(groups, middle) < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

uint64_t weight_of(const Batch& batch) {
  uint64_t weight = batch.size;
  for (const Vector& column : batch.columns) {
    if (column.physical() == Physical::kList) weight = std::max(weight, count_elements(column));
  }
  return weight;
}

std::vector<std::vector<Batch>> bundle(std::span<const Batch> batches, uint32_t size) {
  std::vector<std::vector<Batch>> bundles;
  uint64_t total = size;
  for (const Batch& batch : batches) {
    for (uint64_t begin = 0; begin < batch.size; begin += size) {
      Batch piece = slice(batch, begin, std::min<uint64_t>(size, batch.size - begin));
      const uint64_t weight = weight_of(piece);
      if (total >= size || weight > size) bundles.emplace_back(), total = 0;
      bundles.back().push_back(std::move(piece));
      total += weight;
    }
  }
  return bundles;
}

Batch join_pieces(std::vector<Batch> pieces) {
  if (pieces.size() == 1) return pieces[0];
  for (const Batch& piece : pieces) std::ranges::for_each(piece.columns, prefetch_start);
  std::vector<std::pair<size_t, std::vector<Vector>>> structs;
  std::vector<Vector> parts(pieces.size());
  for (size_t c = 0; c < pieces[0].columns.size(); ++c) {
    if (pieces[0].columns[c].physical() != Physical::kStruct) continue;
    std::vector<Vector>& fields = structs.emplace_back(c, std::vector<Vector>()).second;
    for (const Vector& first : pieces[0].columns[c].children()) {
      for (size_t i = 0; i < pieces.size(); ++i)
        parts[i] = pieces[i].columns[c].children()[fields.size()];
      const bool is_constant = std::ranges::all_of(parts, [&](const Vector& part) {
        return part.is_constant() && part.physical() == Physical::kDouble && !part.validity() &&
               *part.data<uint64_t>() == *first.data<uint64_t>();
      });
      fields.push_back(is_constant ? first : concatenate(parts));
    }
    for (Batch& piece : pieces) {
      piece.columns[c] =
          with_nulls(Vector::structure(piece.size, {}), piece.columns[c].validity_memory());
    }
  }
  Batch all = concatenate(pieces);
  for (auto& [c, fields] : structs) {
    for (Vector& field : fields) field = field.slice(0, all.size);
    all.columns[c] = with_nulls(Vector::structure(all.size, std::move(fields)),
                                all.columns[c].validity_memory());
  }
  return all;
}

SortedGroups::SortedGroups(const Batch& groups)
    : keys{first_key(groups, 0), first_key(groups, groups.size - 1)} {
  const uint32_t begin = rows_below(groups, keys.min + 1);
  const uint32_t end = std::max(begin, rows_below(groups, keys.max));
  inside = slice(groups, begin, end - begin);
  ends.push_back(slice(groups, 0, begin));
  if (end < groups.size) ends.push_back(slice(groups, end, groups.size - end));
}

}  // namespace swathe
