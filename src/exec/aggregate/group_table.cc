#include "exec/aggregate/group_table.h"

#include "base/simd.h"
#include "vector/mask.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

bool counts_rows(Fold fold, const Vector& input) {
  return fold == Fold::kIntegerSum && !input.validity() && input.range() == Range{1, 1};
}

}  // namespace

uint32_t GroupTable::add(const Batch& batch, std::span<const uint64_t> hashes) {
  const std::span<const Vector> columns = batch.columns;
  const uint32_t groups_before = group_count();
  const Array<uint32_t> groups =
      grouper_.assign(columns.first(layout_.key_count), batch.size, hashes);
  const Vector* ones = nullptr;
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const Vector& input = columns[layout_.key_count + i];
    if (!accumulators_[i]) {
      if (counts_rows(layout_.folds[i].fold, input)) {
        ones = &input;
        continue;
      }
      stop_sharing_counts(i, groups_before);
    }
    // Its states may have to move to a larger array.
    if (group_count() > kStretchRows) check_cancellation();
    accumulators_[i]->add(input, groups.data(), group_count());
  }
  if (ones) {
    if (!row_counts_) row_counts_ = make_accumulator(Fold::kIntegerSum, TypeId::kBigInt);
    row_counts_->add(*ones, groups.data(), group_count());
  }
  if (group_count() == groups_before) return batch.size;
  return vectorized([groups_before, all = Rows(groups.data(), batch.size)] {
    uint32_t count = 0;
    for (const uint32_t group : all) count += group < groups_before;
    return count;
  });
}

uint64_t GroupTable::collected() const {
  uint64_t most = 0;
  for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
    if (accumulator) most = std::max(most, accumulator->collected());
  }
  return most;
}

uint64_t GroupTable::bytes() {
  uint64_t states = row_counts_ ? row_counts_->bytes() : 0;
  for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) {
    if (accumulator) states += accumulator->bytes();
  }
  return grouper_.bytes() + 2 * states;
}

void GroupTable::stop_sharing_counts(size_t fold, uint32_t groups_so_far) {
  accumulators_[fold] = make_accumulator(layout_.folds[fold].fold, layout_.folds[fold].type);
  if (groups_so_far == 0) return;
  accumulators_[fold]->add(row_counts_->finish(), all_rows(groups_so_far).data(), groups_so_far);
}

HashedRows GroupTable::take() {
  Batch batch{group_count()};
  Grouper::Keys keys = grouper_.take_keys();
  batch.columns = std::move(keys.columns);
  std::optional<Vector> row_counts;
  for (std::unique_ptr<Accumulator>& accumulator : accumulators_) {
    check_cancellation_if_long(batch.size);
    if (!accumulator && !row_counts) row_counts = row_counts_->finish();
    batch.columns.push_back(accumulator ? accumulator->finish() : *row_counts);
    accumulator.reset();
  }
  row_counts_.reset();
  return {std::move(batch), keys.hashes};
}

}  // namespace swathe
