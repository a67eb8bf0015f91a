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

#include "io/parquet/pages.h"
#include "storage/source.h"

namespace parquet {
class FileMetaData;
}

namespace swathe {

struct ArrowFormat;

struct FileColumn {
  std::string name;
  ValueFormat format;
  int leaf = -1;  ///< Its place among a row group's chunks, unless it is nested.
  /// For a nested column, how libparquet's Arrow reader gives it.
  std::shared_ptr<const ArrowFormat> nested;
};

/// What a writer claims about one column chunk.
struct ChunkClaims {
  SplitBounds bounds;
  bool nullable = true;
};

class Footer {
 public:
  /// From the cache, if the file has not changed.
  static std::shared_ptr<const Footer> of(const File& file);

  explicit Footer(const File& file);

  const FileVersion& version() const { return version_; }
  const std::shared_ptr<parquet::FileMetaData>& metadata() const { return metadata_; }
  const std::vector<FileColumn>& columns() const { return columns_; }
  /// The number of rows in each row group.
  const std::vector<uint64_t>& group_rows() const { return group_rows_; }

  ChunkLocation locate(size_t group, size_t column) const;

  /// Leaves out whatever could mislead.
  const ChunkClaims& claims(size_t group, size_t column) const;

  /// The number of distinct values in a chunk that is all dictionary-encoded, and 0 for another.
  uint32_t distinct_values(const std::string& path, size_t group, size_t column) const;

  /// Remembers what `make` returns: `count` rows from among the first `span` of a chunk.
  Vector sample(size_t group, size_t column, uint32_t span, uint32_t count,
                const std::function<Vector()>& make) const;

  /// Roughly the bytes that this holds.
  size_t weight() const { return weight_; }

 private:
  struct ColumnClaims {
    std::once_flag once;
    std::vector<ChunkClaims> groups;
  };

  FileVersion version_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<FileColumn> columns_;
  std::vector<uint64_t> group_rows_;

  mutable std::vector<ColumnClaims> claims_;
  mutable std::atomic<size_t> weight_ = 0;
  mutable std::mutex mutex_;  ///< For the two maps.
  mutable std::map<std::pair<size_t, size_t>, uint32_t> distinct_values_;
  mutable std::map<std::tuple<size_t, size_t, uint32_t, uint32_t>, Vector> samples_;
};

/// Rethrows the current exception, ours or libparquet's, as a SqlError that names the file, and the
/// column if there is one.
[[noreturn]] void rethrow_for_file(std::string_view path, std::string_view column = {});

}  // namespace swathe
