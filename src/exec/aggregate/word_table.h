// Numbers 64-bit words from zero, in the order in which they are first seen. For one thread.
#pragma once

#include "exec/bucket_table.h"
#include "vector/vector.h"

namespace swathe {

/// The group of each row of a batch.
struct Grouping {
  Array<uint32_t> groups;
  Selection first_rows;  ///< The rows that start new groups, in the groups' order.
};

/// Completes `groups` by the grouping of the `rows` that have none yet.
Grouping with_missing(const Array<uint32_t>& groups, Rows rows, const Grouping& missing);

class WordTable {
 public:
  /// On average, with the room to grow.
  static constexpr uint32_t kBytesPerWord = 44;

  /// Makes room for so many words in all.
  void reserve(size_t count);
  /// `hashes` stand for the words, so all their bits must be well mixed.
  Grouping assign(std::span<const uint64_t> hashes);
  /// Gives the hashes by group, and starts again from none. Keeps its room.
  Array<uint64_t> clear();

 private:
  Grouping enter(std::span<const uint64_t> hashes);

  BucketTable table_;
  Array<uint64_t> hashes_;  ///< By group.
  bool most_are_new_ = true;
};

}  // namespace swathe
