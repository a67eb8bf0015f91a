#include "io/files/find.h"

#include <glob.h>
#include <sys/stat.h>

#include <utility>

#include "base/confinement.h"
#include "base/folder.h"
#include "io/files/glob.h"
#include "io/files/spool.h"
#include "io/files/system.h"
#include "io/s3/s3.h"

namespace swathe {
namespace {

class LocalTree final : public FolderTree {
 public:
  explicit LocalTree(const ReadContext& context) : context_(context) {}

  Kind kind_of(const std::string& path) const override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return Kind::kNothing;
    return S_ISDIR(status.st_mode) ? Kind::kFolder : Kind::kFile;
  }

  std::vector<Entry> list(const std::string& folder, bool deep) const override {
    if (!deep) return entries_of(folder);
    std::vector<Entry> files;
    add_files(folder, "", {}, files);
    return files;
  }

 private:
  using Identity = std::pair<dev_t, ino_t>;

  /// A folder that may not be read is an error, since leaving it out would lose rows.
  std::vector<Entry> entries_of(const std::string& folder) const {
    std::vector<Entry> entries;
    const auto add = [&](const std::string& name, EntryHint hint) {
      context_.cancellation().check();
      entries.push_back(
          {name, hint != EntryHint::kFile && kind_of(folder + name) == Kind::kFolder});
    };
    const int error = list_folder(folder + ".", add).value();
    if (error == 0 || error == ENOENT || error == ENOTDIR) return entries;
    throw system_error("list", folder, error);
  }

  /// Follows links, except those that lead back to a folder `above`.
  void add_files(const std::string& root, const std::string& folder, std::vector<Identity> above,
                 std::vector<Entry>& files) const {
    check_allowed(context_.settings(), root + folder + ".", root + folder);
    struct stat status{};
    if (stat((root + folder + ".").c_str(), &status) == 0) {
      const Identity identity(status.st_dev, status.st_ino);
      if (std::ranges::count(above, identity) > 0) return;
      above.push_back(identity);
    }
    for (const auto& [name, is_folder] : entries_of(root + folder)) {
      if (!is_folder) files.push_back({folder + name});
      if (is_folder && !is_hidden(name)) add_files(root, folder + name + "/", above, files);
    }
  }

  const ReadContext& context_;
};

/// Expands the leading ~ or ~user.
std::string with_home(const std::string& path) {
  const std::string first = path.substr(0, path.find('/'));
  if (first.find_first_of("*?[") != first.npos) return path;
  glob_t home{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> cleanup(&home, globfree);
  if (glob(first.c_str(), GLOB_TILDE, nullptr, &home) != 0 || home.gl_pathc != 1) return path;
  return home.gl_pathv[0] + path.substr(first.size());
}

std::vector<InputFile> find_local(std::string pattern, bool exact, const ReadContext& context) {
  constexpr std::string_view kFileScheme = "file://";
  if (pattern.starts_with(kFileScheme)) pattern.erase(0, kFileScheme.size());
  if (const size_t colon = pattern.find("://"); colon < pattern.find('/')) {
    throw SqlError(ErrorCode::kNotSupported, "cannot open \"{}\": {}:// is not supported", pattern,
                   pattern.substr(0, colon));
  }
  if (pattern.starts_with('~')) {
    // A refusal must not tell who has a home, or where.
    const std::string written = std::exchange(pattern, with_home(pattern));
    check_allowed(context.settings(), pattern, written);
  }
  if (exact) return {local_file(pattern)};
  std::vector<InputFile> files;
  for (std::string& path : expand_glob(LocalTree(context), pattern, context.settings())) {
    context.cancellation().check();
    files.push_back(local_file(std::move(path)));
  }
  return files;
}

}  // namespace

std::vector<InputFile> find_files(const ReadRequest& request, const ReadContext& context) {
  if (request.patterns.empty()) {
    throw SqlError(ErrorCode::kInvalidArgument, "the list of files is empty");
  }
  std::vector<InputFile> files;
  for (const std::string& pattern : request.patterns) {
    if (pattern.find('\0') != std::string::npos) {
      throw SqlError(ErrorCode::kInvalidArgument, "a path cannot hold a zero byte");
    }
    std::vector<InputFile> found;
    if (pattern == kStandardInput || pattern == "-") {
      found = {standard_input(context)};
    } else if (pattern.starts_with(kS3Scheme)) {
      found = find_in_s3(pattern, request, context);
    } else {
      found = find_local(pattern, request.exact, context);
    }
    if (found.empty()) throw SqlError(ErrorCode::kFileNotFound, "no file matches \"{}\"", pattern);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

}  // namespace swathe
