#include "io/file.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "base/error.h"
#include "kernel/prelude.h"

namespace swathe {
namespace {

SqlError open_error(const std::string& path, int number) {
  ErrorCode code = ErrorCode::kIo;
  if (number == ENOENT || number == ENOTDIR) code = ErrorCode::kFileNotFound;
  if (number == EACCES) code = ErrorCode::kPermissionDenied;
  return {code, "cannot open \"{}\": {}", path, std::generic_category().message(number)};
}

FileVersion version_of(const struct stat& status) {
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(Int128{time.tv_sec} * 1'000'000'000 + time.tv_nsec);
  };
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
          nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

std::vector<std::string> match_glob(const std::string& pattern) {
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> cleanup(&matches, globfree);
  glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT | GLOB_BRACE | GLOB_TILDE, nullptr, &matches);
  std::vector<std::string> paths;
  for (const std::string_view path : std::span(matches.gl_pathv, matches.gl_pathc)) {
    if (!path.ends_with('/')) paths.emplace_back(path);
  }
  std::ranges::sort(paths);  // glob's own order depends on the locale.
  return paths;
}

}  // namespace

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
File::File(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw open_error(path_, errno);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw SqlError(ErrorCode::kIo, "\"{}\" is not a regular file", path_);
  }
  version_ = version_of(status);
}

File::~File() { close(descriptor_); }

Array<uint8_t> File::read(uint64_t offset, size_t size) const {
  Array<uint8_t> bytes(size);
  size_t done = 0;
  while (done < size) {
    const ssize_t count = pread(descriptor_, bytes.data() + done, size - done, offset + done);
    if (count == 0) break;
    if (count > 0) {
      done += count;
    } else if (errno != EINTR) {
      throw SqlError(ErrorCode::kIo, "{}", std::generic_category().message(errno));
    }
  }
  // Renaming or deleting an open file leaves its bytes alone, and changes only `changed_ns`.
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || version_of(status).size != version_.size ||
      version_of(status).modified_ns != version_.modified_ns) {
    throw SqlError(ErrorCode::kIo, "it changed while it was being read");
  }
  if (done < size) throw SqlError(ErrorCode::kCorruptData, "it is truncated");
  return bytes;
}

std::vector<std::string> expand_paths(std::span<const std::string> patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    if (pattern.find('\0') != std::string::npos) {
      throw SqlError(ErrorCode::kInvalidArgument, "a path cannot hold a zero byte");
    }
    // A file's name may itself look like a glob.
    if (pattern.find_first_of("*?[{~") == std::string::npos || access(pattern.c_str(), F_OK) == 0) {
      paths.push_back(pattern);
      continue;
    }
    const std::vector<std::string> matches = match_glob(pattern);
    if (matches.empty()) {
      throw SqlError(ErrorCode::kFileNotFound, "no file matches \"{}\"", pattern);
    }
    paths.insert(paths.end(), matches.begin(), matches.end());
  }
  return paths;
}

}  // namespace swathe
