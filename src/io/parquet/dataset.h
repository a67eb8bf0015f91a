// Parquet files that make one table: their common schema and all their row groups.
#pragma once

#include "io/parquet/footer.h"

namespace swathe {

struct DatasetFile {
  std::string path;
  std::shared_ptr<const Footer> footer;
  std::vector<size_t> columns;  ///< The file's column for each of the dataset's.

  const FileColumn& column(size_t i) const { return footer->columns()[columns[i]]; }
};

struct RowGroup {
  const DatasetFile* file;
  size_t index;  ///< Within the file.
  uint64_t rows;

  const ChunkClaims& claims(size_t column) const {
    return file->footer->claims(index, file->columns[column]);
  }
};

struct Dataset {
  /// Throws if the files' columns disagree.
  explicit Dataset(const std::vector<std::string>& paths);
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;

  Schema schema;
  std::vector<DatasetFile> files;
  std::vector<RowGroup> groups;  ///< In order, without the empty ones.
  uint64_t rows = 0;
};

}  // namespace swathe
