// Lists and removes folders.
//
// libstdc++ 12's directory iterators, which its remove_all() uses, allocate inside noexcept
// functions, and so end the process if memory runs out. These throw instead.
#pragma once

#include <filesystem>
#include <functional>

namespace swathe {

/// What a folder itself says of an entry, which a link and some file systems leave open.
enum class EntryHint : uint8_t { kFile, kUnknown };

/// Calls `visit` for each entry but `.` and `..`. Returns the system's error if it cannot go on.
std::error_code list_folder(const std::string& folder,
                            const std::function<void(std::string name, EntryHint)>& visit);

// These follow no link inside the folder, and throw std::filesystem::filesystem_error.

std::vector<std::string> names_in(const std::filesystem::path& folder);

/// Calls `visit` for all that is under `path`, and then for `path` itself.
void walk_upwards(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&, bool is_folder)>& visit);

}  // namespace swathe
