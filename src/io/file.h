// Files on disk.
//
// They are read with pread and never mapped: touching a mapping of a file that someone has
// truncated would kill the process.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "memory/array.h"

namespace swathe {

/// One state of one file. Writing to the file, or replacing it, gives another.
struct FileVersion {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;  ///< Unlike the time of modification, this cannot be set back.

  auto operator<=>(const FileVersion&) const = default;
};

class File {
 public:
  explicit File(std::string path);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  const std::string& path() const { return path_; }
  /// As it was when the file was opened.
  const FileVersion& version() const { return version_; }

  /// Throws unless all the bytes are there, and as they were when the file was opened.
  Array<uint8_t> read(uint64_t offset, size_t size) const;

 private:
  std::string path_;
  int descriptor_;
  FileVersion version_;
};

/// The files that each path or glob names, a glob's in bytewise order. Throws if one names none.
std::vector<std::string> expand_paths(std::span<const std::string> patterns);

}  // namespace swathe
