// Turns SQL text into checked statements with plans.
#pragma once

#include "base/settings.h"
#include "plan/catalog.h"
#include "plan/plan.h"

namespace swathe {

namespace ast {
struct Statement;
}

struct ParsedStatement {
  std::shared_ptr<const ast::Statement> tree;
  Span span;
  /// The highest $n, or the number of question marks.
  uint32_t parameter_count = 0;
};

/// Parses any number of statements, separated by semicolons. Spans count from the start of `sql`.
std::vector<ParsedStatement> parse(std::string_view sql);

struct BoundSelect {
  Query query;
};

struct BoundExplain {
  Query query;
  bool analyze = false;
  bool verbose = false;
  bool json = false;
};

struct BoundCreateTable {
  std::string name;
  Schema schema;
  std::vector<ColumnConstraints> constraints;
  std::optional<Query> query;  ///< Its columns match the schema.
  bool or_replace = false;
  bool if_not_exists = false;
  Span span;  ///< Of the name, here and below.
};

struct BoundCreateView {
  CatalogEntry view;
  bool or_replace = false;
  bool if_not_exists = false;
  Span span;
};

struct BoundInsert {
  std::string table;
  Query query;  ///< Its columns match the table's.
  Span span;
};

struct BoundDrop {
  std::vector<std::string> names;
  bool view = false;
  bool if_exists = false;
  Span span;
};

struct BoundSet {
  std::string name;
  std::optional<std::string> value;  ///< None for RESET and DEFAULT.
  Span span;
};

struct BoundShow {
  std::string name;
  Span span;
};

using BoundStatement = std::variant<BoundSelect, BoundExplain, BoundCreateTable, BoundCreateView,
                                    BoundInsert, BoundDrop, BoundSet, BoundShow>;

/// Parameters become constants. Whether a name can be created or dropped is left to the caller.
BoundStatement bind(const ParsedStatement& statement, const Catalog& catalog,
                    const Settings& settings, std::span<const Value> parameters);

}  // namespace swathe
