#include "storage/group_changes.h"

#include "vector/reshape.h"

namespace swathe {

Selection GroupChanges::rows() const {
  const Selection rows(size);
  uint32_t* next = rows.data();
  for (const Batch& part : parts) {
    for (const int64_t number : row_numbers_of(part)) *next++ = number - first_row;
  }
  return rows;
}

std::span<const int64_t> row_numbers_of(const Batch& changes) {
  return {changes.columns.back().data<int64_t>(), changes.size};
}

std::vector<GroupChanges> by_group(const Table& table, std::span<const Batch> changes) {
  const std::vector<uint64_t>& starts = table.group_starts();
  std::vector<GroupChanges> groups;
  for (const Batch& batch : changes) {
    const std::span<const int64_t> numbers = row_numbers_of(batch);
    for (uint32_t begin = 0, end = 0; begin < batch.size; begin = end) {
      const auto next_start = std::ranges::upper_bound(starts, uint64_t(numbers[begin]));
      const size_t group = next_start - starts.begin() - 1;
      end = std::ranges::lower_bound(numbers, int64_t(*next_start)) - numbers.begin();
      if (groups.empty() || groups.back().group != group) groups.push_back({group, starts[group]});
      groups.back().size += end - begin;
      groups.back().parts.push_back(slice(batch, begin, end - begin));
    }
  }
  return groups;
}

uint64_t count_rows(std::span<const GroupChanges> changes) {
  uint64_t rows = 0;
  for (const GroupChanges& group : changes) rows += group.size;
  return rows;
}

}  // namespace swathe
