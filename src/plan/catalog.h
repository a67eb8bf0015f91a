// The tables and views of a database at one moment.
//
// A catalog is a value. A statement reads one for its whole run; a change makes a new one, which
// shares the old one's entries.
#pragma once

#include <map>

#include "storage/source.h"

namespace swathe {

/// What a table demands of a column's values beyond its type.
struct ColumnConstraints {
  bool not_null = false;
  std::optional<uint32_t> max_length;  ///< In characters, from VARCHAR(n) or CHAR(n).
};

struct CatalogEntry {
  enum class Kind : uint8_t { kTable, kView, kRegistered };

  Kind kind;
  std::string name;
  /// kTable: a Table. kRegistered: the caller's Arrow data.
  SourcePtr source;
  /// kTable: one for each column.
  std::vector<ColumnConstraints> constraints;
  /// kView: the query, which is bound anew at each use, and names for its first columns.
  std::string view_sql;
  std::vector<std::string> view_columns;
};

class Catalog {
 public:
  /// Matches in any letter case. Null if there is none.
  const CatalogEntry* find(std::string_view name) const;
  std::vector<std::string> names() const;

  /// Adds the entry, replacing any of that name.
  void put(CatalogEntry entry);
  void remove(std::string_view name);

 private:
  std::map<std::string, std::shared_ptr<const CatalogEntry>> entries_;  ///< By folded name.
};

}  // namespace swathe
