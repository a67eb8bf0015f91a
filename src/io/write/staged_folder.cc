#include "io/write/staged_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/confinement.h"
#include "base/folder.h"
#include "io/files/read_context.h"
#include "io/write/staged_file.h"

namespace swathe {
namespace {

namespace fs = std::filesystem;

class NumberedFile final : public Output {
 public:
  NumberedFile(fs::path path, std::string target)
      : path_(std::move(path)), target_(std::move(target)) {
    OutputDescriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666), target_)
        .close();
  }

  void write(std::string_view bytes) override {
    OutputDescriptor file(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_APPEND), target_);
    file.write(bytes);
    file.close();
  }

 private:
  fs::path path_;
  std::string target_;
};

/// Renames that can be taken back.
class Moves {
 public:
  void move(const fs::path& from, const fs::path& to) {
    done_.emplace_back(from, to);  // First, since this could fail too.
    if (std::rename(from.c_str(), to.c_str()) == 0) return;
    const std::error_code error(errno, std::generic_category());
    done_.pop_back();
    throw fs::filesystem_error("rename", error);
  }

  /// Adds to a folder that is there already, and replaces nothing.
  void merge(const fs::path& from, const fs::path& to) {
    if (!fs::exists(fs::symlink_status(to))) return move(from, to);
    check_allowed(ReadContext::current().settings(), to.native());  // It may be a link.
    if (!fs::is_directory(from) || !fs::is_directory(to)) throw write_error(to.native(), EEXIST);
    for (const std::string& name : names_in(from)) merge(from / name, to / name);
  }

  /// False if something could not be moved back.
  bool undo() {
    bool all = true;
    for (; !done_.empty(); done_.pop_back()) {
      all &= std::rename(done_.back().second.c_str(), done_.back().first.c_str()) == 0;
    }
    return all;
  }

  void sync(std::string_view target) const {
    for (const auto& [from, to] : done_) sync_path(to.parent_path(), target);
  }

 private:
  std::vector<std::pair<fs::path, fs::path>> done_;
};

/// What is left has a hidden name, which readers and later writes pass over.
void try_to_remove(const fs::path& folder) noexcept {
  try {
    walk_upwards(folder, [](const fs::path& path, bool) { fs::remove(path); });
  } catch (const std::exception&) {
    rmdir(folder.c_str());  // This needs no memory.
  }
}

template <class Work>
auto naming_target(const std::string& target, Work work) {
  try {
    return work();
  } catch (const fs::filesystem_error& error) {
    throw write_error(target, error.code().value());
  }
}

}  // namespace

// Staging within a folder that exists works also if that is a mount, or its parent is read-only.
StagedFolder::StagedFolder(std::string target)
    : target_(std::move(target)), place_(place_to_write(target_)) {
  naming_target(target_, [&] {
    const bool exists = fs::exists(place_);
    if (exists && !fs::is_directory(place_)) {
      throw SqlError(ErrorCode::kWrongObjectType, "\"{}\" is not a folder", target_);
    }
    staging_ = (exists ? place_ : place_.parent_path()) / staging_name();
    fs::create_directory(staging_);
  });
}

StagedFolder::~StagedFolder() {
  if (!staging_.empty()) try_to_remove(staging_);
}

std::vector<std::string> StagedFolder::entries() const {
  std::vector<std::string> names;
  naming_target(target_, [&] {
    if (fs::exists(place_)) names = names_in(place_);
  });
  std::erase_if(names, [](const std::string& name) { return name.starts_with(kStagingPrefix); });
  return names;
}

std::unique_ptr<Output> StagedFolder::add(std::string path) {
  paths_.push_back(std::move(path));
  return std::make_unique<NumberedFile>(staging_ / std::to_string(paths_.size() - 1), target_);
}

void StagedFolder::commit(const std::function<bool(const std::string&)>& replaced, bool sync) {
  naming_target(target_, [&] {
    arrange(sync);
    std::vector<std::string> removed = entries();
    const bool keeps_some = std::erase_if(removed, std::not_fn(replaced)) > 0;
    if (keeps_some || !swap_whole()) return move_entries(std::move(removed), sync);
    if (sync) sync_path(place_.parent_path(), target_);
  });
}

/// Gives the files their paths, under "new".
void StagedFolder::arrange(bool sync) const {
  const fs::path tree = staging_ / "new";
  const Cancellation& cancellation = ReadContext::current().cancellation();
  for (size_t i = 0; sync && i < paths_.size(); ++i) {
    cancellation.check();
    sync_path(staging_ / std::to_string(i), target_);
  }
  fs::create_directory(tree);
  for (size_t i = 0; i < paths_.size(); ++i) {
    cancellation.check();
    fs::create_directories((tree / paths_[i]).parent_path());
    fs::rename(staging_ / std::to_string(i), tree / paths_[i]);
  }
  if (!sync) return;
  walk_upwards(tree, [&](const fs::path& path, bool is_folder) {
    if (is_folder) sync_path(path, target_);
  });
}

/// False, with nothing changed, if the target must stay the folder that it is.
bool StagedFolder::swap_whole() const {
  const fs::path tree = staging_ / "new";
  if (!fs::exists(place_)) return std::rename(tree.c_str(), place_.c_str()) == 0;
  // Staging beside the target means that someone else has made it since.
  if (staging_.parent_path() != place_ || fs::equivalent(place_, ".")) return false;
  if (!is_allowed(ReadContext::current().settings(), place_.parent_path().native())) return false;
  copy_permissions(place_, OutputDescriptor(open(tree.c_str(), O_RDONLY | O_CLOEXEC), target_));
  const fs::path beside = place_.parent_path() / staging_name();
  if (std::rename(tree.c_str(), beside.c_str()) != 0) return false;
  const bool swapped =
      renameat2(AT_FDCWD, beside.c_str(), AT_FDCWD, place_.c_str(), RENAME_EXCHANGE) == 0;
  swapped ? try_to_remove(beside) : fs::rename(beside, tree);
  return swapped;
}

void StagedFolder::move_entries(std::vector<std::string> removed, bool sync) {
  const fs::path tree = staging_ / "new", old = staging_ / "old";
  const auto is_last = [&](const std::string& name) {
    return !paths_.empty() && name == paths_.back();
  };
  std::vector<std::string> added = names_in(tree);
  std::ranges::partition(removed, is_last);
  std::ranges::partition(added, std::not_fn(is_last));
  fs::create_directory(old);
  Moves moves;
  try {
    for (const std::string& name : removed) moves.move(place_ / name, old / name);
    for (const std::string& name : added) moves.merge(tree / name, place_ / name);
    if (sync) moves.sync(target_);
  } catch (...) {
    if (!moves.undo()) staging_.clear();  // It holds the only copy of something.
    throw;
  }
}

}  // namespace swathe
