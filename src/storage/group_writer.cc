#include "storage/group_writer.h"

#include <utility>

#include "vector/reshape.h"

namespace swathe {

GroupWriter::GroupWriter(const Schema& schema, std::span<const ColumnSummary> columns,
                         const WorkerPool& pool)
    : memory_(pool) {
  encoders_.reserve(schema.size());
  for (size_t i = 0; i < schema.size(); ++i) {
    encoders_.emplace_back(schema[i].type, columns[i].dictionary, memory_);
  }
}

void GroupWriter::add(Batch batch) {
  if (batch.size == 0) return;
  pending_rows_ += batch.size;
  pending_.push_back(std::move(batch));
  while (pending_rows_ >= kBlockRows + kSmallGroupRows) write_group(kBlockRows);
}

std::vector<RowGroupPtr> GroupWriter::flush() {
  if (pending_rows_ > kBlockRows) write_group(kSmallGroupRows);
  if (pending_rows_ > 0) write_group(pending_rows_);
  return std::exchange(written_, {});
}

void GroupWriter::write_group(uint32_t rows) {
  std::vector<Batch> batches;
  for (uint32_t left = rows; left > 0; left -= batches.back().size) {
    Batch& first = pending_.front();
    if (first.size > left) {
      batches.push_back(slice(first, 0, left));
      first = slice(first, left, first.size - left);
    } else {
      batches.push_back(std::move(first));
      pending_.pop_front();
    }
  }
  pending_rows_ -= rows;

  RowGroup group{rows, memory_.node()};
  group.blocks.reserve(encoders_.size());
  std::vector<Vector> parts(batches.size());
  for (size_t column = 0; column < encoders_.size(); ++column) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = std::move(batches[i].columns[column]);
    group.blocks.push_back(encoders_[column].encode(parts, rows));
  }
  written_.push_back(std::make_shared<const RowGroup>(std::move(group)));
}

}  // namespace swathe
