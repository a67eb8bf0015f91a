// Cuts a stream of batches into a table's row groups, and encodes them.
//
// It holds back half a group more than it needs, so that the end of a long stream can be shared
// between two groups and neither is small.
#pragma once

#include <deque>

#include "storage/block_encoder.h"
#include "storage/table.h"

namespace swathe {

/// A group with fewer rows than this is worth merging with its neighbours.
inline constexpr uint32_t kSmallGroupRows = kBlockRows / 2;

/// Used by one thread at a time.
class GroupWriter {
 public:
  GroupWriter(const Schema& schema, std::span<const ColumnSummary> columns, const WorkerPool& pool);
  GroupWriter(const GroupWriter&) = delete;
  GroupWriter& operator=(const GroupWriter&) = delete;

  /// The node of the thread that does the writing.
  void set_node(uint32_t node) { memory_.set_node(node); }
  void add(Batch batch);
  /// Ends a stream and returns its groups. Another stream may follow.
  std::vector<RowGroupPtr> flush();

  BlockEncoder& encoder(size_t column) { return encoders_[column]; }

 private:
  void write_group(uint32_t rows);

  BlockMemory memory_;
  std::vector<BlockEncoder> encoders_;
  std::deque<Batch> pending_;
  uint64_t pending_rows_ = 0;
  std::vector<RowGroupPtr> written_;
};

}  // namespace swathe
