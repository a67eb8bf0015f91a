#include "api/catalog_changes.h"

#include "api/queries.h"
#include "base/names.h"
#include "storage/table.h"

namespace swathe::api {
namespace {

using Kind = CatalogEntry::Kind;

std::string_view noun(Kind kind) {
  switch (kind) {
    case Kind::kTable: return "table";
    case Kind::kView: return "view";
    case Kind::kRegistered: return "registered table";
  }
  SWATHE_UNREACHABLE();
}

void check_kind(const CatalogEntry& entry, Kind kind, Span span) {
  if (entry.kind == kind) return;
  throw SqlError(ErrorCode::kWrongObjectType, span, "\"{}\" is a {}, not a {}", entry.name,
                 noun(entry.kind), noun(kind));
}

const CatalogEntry& find_existing(const Catalog& catalog, std::string_view name, Kind kind,
                                  Span span) {
  if (const CatalogEntry* entry = catalog.find(name)) return *entry;
  throw SqlError(ErrorCode::kUnknownTable, span, "no {} named \"{}\"", noun(kind), name)
      .with_suggestion(closest_name(name, catalog.names()));
}

SqlError name_taken(const CatalogEntry& entry, Span span) {
  return {ErrorCode::kDuplicateTable, span, "a {} named \"{}\" already exists", noun(entry.kind),
          entry.name};
}

/// False if IF NOT EXISTS leaves nothing to do.
template <class Create>
bool should_create(const Catalog& catalog, std::string_view name, Kind kind, const Create& create) {
  const CatalogEntry* existing = catalog.find(name);
  if (!existing) return true;
  if (create.if_not_exists) return false;
  if (!create.or_replace) throw name_taken(*existing, create.span);
  check_kind(*existing, kind, create.span);
  return true;
}

/// Returns the number of rows added.
uint64_t put_with_rows(Catalog& catalog, CatalogEntry table, const Query& query,
                       const RunContext& context) {
  const uint64_t before = table.source->row_count();
  table.source = append_query(table, query, context);
  const uint64_t added = table.source->row_count() - before;
  catalog.put(std::move(table));
  return added;
}

}  // namespace

std::optional<uint64_t> create_table(Catalog& catalog, const BoundCreateTable& create,
                                     const RunContext& context) {
  if (!should_create(catalog, create.name, Kind::kTable, create)) return std::nullopt;
  CatalogEntry table{Kind::kTable, create.name, make_empty_table(create.schema),
                     create.constraints};
  table.constraints.resize(create.schema.size());
  if (create.query) return put_with_rows(catalog, std::move(table), *create.query, context);
  catalog.put(std::move(table));
  return std::nullopt;
}

uint64_t insert_rows(Catalog& catalog, const BoundInsert& insert, const RunContext& context) {
  const CatalogEntry& table = find_existing(catalog, insert.table, Kind::kTable, insert.span);
  check_kind(table, Kind::kTable, insert.span);
  return put_with_rows(catalog, table, insert.query, context);
}

void create_view(Catalog& catalog, const BoundCreateView& create) {
  if (should_create(catalog, create.view.name, Kind::kView, create)) catalog.put(create.view);
}

void drop_entries(Catalog& catalog, const BoundDrop& drop) {
  const Kind kind = drop.view ? Kind::kView : Kind::kTable;
  for (const std::string& name : drop.names) {
    if (drop.if_exists && !catalog.find(name)) continue;
    const CatalogEntry& entry = find_existing(catalog, name, kind, drop.span);
    // Registered data is something of both, and either statement drops it.
    if (entry.kind != Kind::kRegistered) check_kind(entry, kind, drop.span);
  }
  for (const std::string& name : drop.names) catalog.remove(name);
}

void register_source(Catalog& catalog, std::string_view name, SourcePtr source) {
  const CatalogEntry* existing = catalog.find(name);
  if (existing && existing->kind != Kind::kRegistered) throw name_taken(*existing, {});
  catalog.put({Kind::kRegistered, std::string(name), std::move(source)});
}

void unregister_source(Catalog& catalog, std::string_view name) {
  check_kind(find_existing(catalog, name, Kind::kRegistered, {}), Kind::kRegistered, {});
  catalog.remove(name);
}

}  // namespace swathe::api
