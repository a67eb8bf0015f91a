// What a Parquet file says about itself: its columns, row groups and statistics.
//
// A view's files are opened again for each query, so footers stay in a bounded process-wide cache,
// with the bounds and samples that the planner has asked of them. No query's answer is made from
// those samples. A footer is shared between threads, and holds no file descriptor.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "base/fork.h"
#include "base/once.h"
#include "io/parquet/columns.h"
#include "io/parquet/pages.h"
#include "storage/source.h"

namespace swathe {

/// What a writer claims about one column chunk.
struct ChunkClaims {
  SplitBounds bounds;
  bool nullable = true;
};

class Footer {
 public:
  /// From the cache, if the file has not changed.
  static std::shared_ptr<const Footer> of(const InputFile& file);

  explicit Footer(const InputFile& file);

  const FileVersion& version() const { return version_; }
  const std::shared_ptr<parquet::FileMetaData>& metadata() const { return metadata_; }
  /// The file's own come first, and then the parts of the nested ones.
  const std::vector<FileColumn>& columns() const { return columns_; }
  size_t own_column_count() const;
  /// The number of rows in each row group.
  const std::vector<uint64_t>& group_rows() const { return group_rows_; }
  /// The row groups that have rows.
  const std::vector<size_t>& filled_groups() const { return filled_groups_; }
  uint64_t row_count() const { return row_count_; }

  /// For a leaf.
  ChunkLocation locate(size_t group, size_t column) const;
  /// Where one of a row group's chunks lies, or an empty range if the footer is wrong about it.
  ByteRange bytes_of(size_t group, int leaf) const;

  /// Leaves out whatever could mislead.
  const ChunkClaims& claims(size_t group, size_t column) const;

  /// The number of distinct values in a chunk that is all dictionary-encoded, and 0 for another.
  uint32_t distinct_values(const InputFile& file, size_t group, size_t column) const;

  /// Remembers what `make` returns: `count` rows from among the first `span` of a chunk.
  Vector sample(size_t group, size_t column, uint32_t span, uint32_t count,
                const std::function<Vector()>& make) const;

  /// Roughly the bytes that this holds: to begin with, and with the samples and claims so far.
  size_t metadata_bytes() const { return metadata_bytes_; }
  size_t weight() const { return metadata_bytes_ + added_bytes_; }

 private:
  struct ColumnClaims {
    Once once;
    std::vector<ChunkClaims> groups;
  };

  FileVersion version_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<FileColumn> columns_;
  std::vector<uint64_t> group_rows_;
  std::vector<size_t> filled_groups_;
  int64_t row_count_ = 0;
  size_t metadata_bytes_ = 0;

  mutable std::vector<ColumnClaims> claims_;
  mutable std::atomic<size_t> added_bytes_ = 0;
  mutable ForkSafeMutex mutex_;  ///< For the two maps.
  mutable std::map<std::pair<size_t, size_t>, uint32_t> distinct_values_;
  mutable std::map<std::tuple<size_t, size_t, uint32_t, uint32_t>, Vector> samples_;
};

/// The bounds that a writer's minimum and maximum give, without whatever could mislead.
SplitBounds decode_bounds(const ValueFormat& format, const std::string& min,
                          const std::string& max);

}  // namespace swathe
