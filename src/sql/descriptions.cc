#include "sql/descriptions.h"

#include "base/names.h"
#include "base/setting_names.h"
#include "sql/syntax/tree_builder.h"

namespace swathe::binding {
namespace {

Schema text_columns(std::initializer_list<std::string> names) {
  Schema schema;
  for (const std::string& name : names) schema.push_back({name, TypeId::kText});
  return schema;
}

/// The stored table that the query reads and outputs as it is, or null.
const CatalogEntry* whole_table(const Context& context, const ast::Query& query) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (!select || query.with || select->from.size() != 1 || select->items.size() != 1)
    return nullptr;
  const auto* star = select->items[0].expr->as<ast::Star>();
  const auto* table = std::get_if<ast::TableName>(&select->from[0]->node);
  if (!star || !star->is_plain() || !table) return nullptr;
  const std::string& name = table->path.back().text;
  const auto hides = [&](const CommonTable& common) { return same_name(common.name, name); };
  if (std::ranges::any_of(context.common_tables, hides)) return nullptr;
  if (table->path.size() > 1 && same_name(table->path[0].text, "information_schema"))
    return nullptr;
  const CatalogEntry* entry = context.catalog.find(name);
  return entry && entry->kind == CatalogEntry::Kind::kTable ? entry : nullptr;
}

std::string key_of(const CatalogEntry& table, size_t column) {
  std::string key;
  for (const Index& index : table.indexes) {
    if (!index.is_key() || std::ranges::count(index.columns, column) == 0) continue;
    if (index.kind == Index::Kind::kPrimaryKey) return "PRI";
    key = "UNI";
  }
  return key;
}

std::string quoted(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) literal.append(c == '\'' ? 2 : 1, c);
  return literal + "'";
}

struct Statistic {
  std::string_view name;
  std::string_view type;
  std::string_view aggregate;  ///< Of the column {0}.
  bool (*applies)(const Type&);
};

bool is_any(const Type& /*type*/) { return true; }
bool is_number(const Type& type) { return type.is_numeric(); }
bool is_ordered(const Type& type) { return !type.is_nested() && type.id() != TypeId::kJson; }
bool is_quantity(const Type& type) {
  return type.is_numeric() || (type.id() >= TypeId::kDate && type.id() <= TypeId::kTimestampTz);
}

constexpr Statistic kStatistics[] = {
    {"min", "text", "min({0})", is_ordered},
    {"max", "text", "max({0})", is_ordered},
    {"approx_unique", "bigint", "approx_count_distinct({0})", is_ordered},
    {"avg", "text", "avg({0}::double)", is_number},
    {"std", "text", "stddev_samp({0}::double)", is_number},
    {"q25", "text", "percentile_disc(0.25) WITHIN GROUP (ORDER BY {0})", is_quantity},
    {"q50", "text", "percentile_disc(0.5) WITHIN GROUP (ORDER BY {0})", is_quantity},
    {"q75", "text", "percentile_disc(0.75) WITHIN GROUP (ORDER BY {0})", is_quantity},
    {"count", "bigint", "count(*)", is_any},
    {"null_percentage", "decimal(9,2)", "100 - 100 * count({0})::double / nullif(count(*), 0)",
     is_any},
};

/// Computes all statistics in one pass over `summarized`, whose columns are c0, c1 and so on, and
/// then makes a row of each column's.
std::string summary_sql(std::span<const Column> columns) {
  std::string totals, rows;
  for (size_t i = 0; i < columns.size(); ++i) {
    rows += fmt::format("{}SELECT {} AS place, {} AS column_name, {} AS column_type",
                        i == 0 ? "" : " UNION ALL ", i, quoted(columns[i].name),
                        quoted(columns[i].type.to_string()));
    for (const auto& [name, type, aggregate, applies] : kStatistics) {
      const std::string value = applies(columns[i].type)
                                    ? fmt::format(fmt::runtime(aggregate), fmt::format("c{}", i))
                                    : "NULL";
      totals += fmt::format("({})::{} AS {}_{}, ", value, type, name, i);
      rows += fmt::format(", {0}_{1} AS {0}", name, i);
    }
    rows += " FROM totals";
  }
  return fmt::format(
      "WITH totals AS (SELECT {} FROM summarized) SELECT * EXCLUDE (place) FROM ({}) ORDER BY "
      "place",
      totals, rows);
}

}  // namespace

PlanPtr bind_columns(Context& context, const ast::Query& query) {
  const PlanPtr plan = bind_query(context, nullptr, query).plan;
  const CatalogEntry* table = whole_table(context, query);
  std::vector<std::vector<Value>> rows;
  for (const Column& column : plan->columns()) {
    const size_t place = rows.size();
    const ColumnConstraints rules = table ? table->constraints.at(place) : ColumnConstraints();
    const std::string type =
        rules.max_length ? fmt::format("VARCHAR({})", *rules.max_length) : column.type.to_string();
    rows.push_back({Value::text(column.name), Value::text(type),
                    Value::text(rules.not_null ? "NO" : "YES"),
                    text_or_null(table ? key_of(*table, place) : ""),
                    text_or_null(rules.default_sql), Value()});
  }
  return literal_rows(
      context, text_columns({"column_name", "column_type", "null", "key", "default", "extra"}),
      rows);
}

PlanPtr bind_summary(Context& context, const ast::Query& query) {
  const PlanPtr input = bind_query(context, nullptr, query).plan;
  CommonTable summarized{.name = "summarized", .plan = input, .columns = input->columns()};
  for (size_t i = 0; i < summarized.columns.size(); ++i) {
    summarized.columns[i].name = fmt::format("c{}", i);
  }
  const std::string sql = summary_sql(input->columns());
  syntax::TreeBuilder tree(sql, query.span);
  const ast::Query& summary = *std::get<ast::Subquery>(tree.parse().at(0).statement->node).query;
  context.common_tables.push_back(std::move(summarized));
  PlanPtr plan = bind_query(context, nullptr, summary).plan;
  context.common_tables.pop_back();
  return plan;
}

PlanPtr bind_description(Context& context, const ast::TableFunction& function) {
  const auto* subject = function.args.size() == 1 ? function.args[0]->as<ast::Subquery>() : nullptr;
  const std::string name = fold_case(function.path[0].text);
  if (!subject || (name != "describe" && name != "summarize")) return nullptr;
  return (name == "describe" ? bind_columns : bind_summary)(context, *subject->query);
}

PlanPtr bind_show(Context& context, const ast::Name& name) {
  std::vector<std::vector<Value>> rows;
  if (same_name(name.text, "tables")) {
    for (const std::string& table : context.catalog.names()) rows.push_back({Value::text(table)});
    return literal_rows(context, text_columns({"name"}), rows);
  }
  if (same_name(name.text, "all")) {
    std::vector<std::string> settings = setting_names();
    std::ranges::sort(settings);
    for (const std::string& setting : settings) {
      rows.push_back({Value::text(setting), Value::text(context.settings.get(setting))});
    }
    return literal_rows(context, text_columns({"name", "setting"}), rows);
  }
  try {
    rows.push_back({Value::text(context.settings.get(name.text))});
  } catch (SqlError& error) {
    throw std::move(error).at(name.span);
  }
  return literal_rows(context, text_columns({name.text}), rows);
}

PlanPtr literal_rows(Context& context, const Schema& schema,
                     const std::vector<std::vector<Value>>& rows) {
  Values values;
  for (const Field& field : schema)
    values.columns.push_back(context.new_column(field.type, field.name));
  for (const std::vector<Value>& row : rows) {
    std::vector<ExprPtr>& exprs = values.rows.emplace_back();
    for (const Value& value : row) {
      exprs.push_back(
          make_constant(value.is_null() ? Value::null(schema[exprs.size()].type) : value));
    }
  }
  return make_plan<Values>(std::move(values));
}

Value text_or_null(std::string text) {
  return text.empty() ? Value() : Value::text(std::move(text));
}

}  // namespace swathe::binding
