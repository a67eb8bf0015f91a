#include "plan/catalog.h"

#include "base/names.h"

namespace swathe {

const CatalogEntry* Catalog::find(std::string_view name) const {
  const auto found = entries_.find(fold_case(name));
  return found == entries_.end() ? nullptr : found->second.get();
}

std::vector<std::string> Catalog::names() const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : entries_) names.push_back(entry->name);
  return names;
}

void Catalog::put(CatalogEntry entry) {
  std::string key = fold_case(entry.name);
  entries_[std::move(key)] = std::make_shared<const CatalogEntry>(std::move(entry));
}

void Catalog::remove(std::string_view name) { entries_.erase(fold_case(name)); }

}  // namespace swathe
