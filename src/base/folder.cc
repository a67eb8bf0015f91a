#include "base/folder.h"

#include <dirent.h>

#include <memory>

namespace swathe {

namespace fs = std::filesystem;

std::error_code list_folder(const std::string& folder,
                            const std::function<void(std::string name, EntryHint)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (listing) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (!entry) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    visit(std::string(name), entry->d_type == DT_REG ? EntryHint::kFile : EntryHint::kUnknown);
  }
  return {errno, std::generic_category()};
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  const std::error_code error =
      list_folder(folder, [&](std::string name, EntryHint) { names.push_back(std::move(name)); });
  if (error) throw fs::filesystem_error("list", folder, error);
  return names;
}

void walk_upwards(const fs::path& path,
                  const std::function<void(const fs::path&, bool is_folder)>& visit) {
  const bool is_folder = fs::is_directory(fs::symlink_status(path));
  if (is_folder) {
    for (const std::string& name : names_in(path)) walk_upwards(path / name, visit);
  }
  visit(path, is_folder);
}

}  // namespace swathe
