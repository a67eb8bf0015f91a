// The function reference, and the SQL test of its examples, are generated from each kInfo. Run this
// test with SWATHE_UPDATE_MANUAL=1 to write them afresh.
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "functions/aggregate_catalog.h"
#include "functions/registry.h"
#include "functions/window_manual.h"

namespace swathe {
namespace {

constexpr std::string_view kIntroduction = R"(# Functions and operators

A function gives NULL if any argument is NULL, unless its entry says otherwise. Overflow is an
error, and `TRY(...)` turns an error into NULL. Types and casts are in [types.md](types.md).

This page is generated from the functions themselves, and every example runs as a test. After a
change, run `SWATHE_UPDATE_MANUAL=1 build/release/tests/functions_test`.
)";

constexpr std::string_view kExampleTable =
    "CREATE TABLE t AS SELECT * FROM (VALUES\n"
    "  (1, 10, 'pear'), (2, 20, 'fig'), (3, NULL, 'yam'), (4, 20, NULL), (5, 40, 'fig')) v(x, y, "
    "name)";

constexpr std::string_view kAboutAggregates = R"(
# Aggregate functions

A call is `name([DISTINCT] arguments [ORDER BY keys]) [FILTER (WHERE condition)]`, or with `OVER` a
[window](windows.md) call. Unless its entry says otherwise, a function leaves out the rows with a
NULL argument, and gives NULL if there are no others. One whose result depends on order sees the
rows that tie, or all rows if there is no ORDER BY, in the order of its input, as a scan or a sorted
subquery gives it. Distinct values come sorted. A function of two variables takes y and then x.

The examples from here on select from this table:

```sql
{}
```
)";

constexpr std::string_view kAboutWindows = R"(
# Window functions

[windows.md](windows.md) describes partitions and frames. A result here has the value for each row,
in the order of x.

)";

constexpr std::string_view kTableHead =
    "| Name | Meaning | Example | Result |\n| --- | --- | --- | --- |\n";

/// Code in a cell of a Markdown table.
std::string code(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return "`" + cell + "`";
}

std::string table_row(const FunctionInfo& info, const auto& aliases) {
  const std::string_view symbol = operator_symbol(info.name);
  std::string names = symbol.empty() ? code(info.name) : code(symbol) + ", " + code(info.name);
  for (const std::string_view alias : aliases) names += ", " + code(alias);
  return fmt::format("| {} | {} | {} | {} |\n", names, info.summary, code(info.example),
                     code(info.result));
}

std::string test_record(const FunctionInfo& info, std::string_view rest, std::string_view result) {
  return fmt::format("\nquery T\nSELECT {}{}\n----\n{}\n", info.example, rest, result);
}

std::string one_per_line(std::string values) {
  for (size_t at = 0; (at = values.find(", ", at)) != std::string::npos;)
    values.replace(at, 2, "\n");
  return values;
}

void expect_file(const std::string& name, const std::string& wanted) {
  const std::string path = SWATHE_SOURCE_DIR "/" + name;
  if (std::getenv("SWATHE_UPDATE_MANUAL")) std::ofstream(path) << wanted;
  std::ostringstream found;
  found << std::ifstream(path).rdbuf();
  EXPECT_EQ(found.str(), wanted) << name << " is out of date: run with SWATHE_UPDATE_MANUAL=1";
}

TEST(Manual, ListsEveryFunction) {
  std::string page(kIntroduction);
  for (const Registry::Topic& topic : Registry::instance().topics()) {
    page += fmt::format("\n## {}\n\n{}", topic.title, kTableHead);
    for (const FunctionInfo* info : topic.functions) {
      page += table_row(*info, Registry::instance().aliases_of(info->name));
    }
  }
  page += fmt::format(kAboutAggregates, kExampleTable);
  for (const AggregateTopic& topic : aggregate_topics()) {
    page += fmt::format("\n## {}\n\n{}", topic.title, kTableHead);
    for (const AggregateDefinition& function : topic.functions)
      page += table_row(function.info, function.aliases);
  }
  page += fmt::format("{}{}", kAboutWindows, kTableHead);
  for (const FunctionInfo& info : kWindowFunctions)
    page += table_row(info, std::vector<std::string>());
  expect_file("docs/functions.md", page);
}

TEST(Manual, EveryExampleIsASqlTest) {
  std::string test = "# The examples of docs/functions.md. Generated: see that page.\n";
  for (const Registry::Topic& topic : Registry::instance().topics()) {
    for (const FunctionInfo* info : topic.functions) test += test_record(*info, "", info->result);
  }
  test += fmt::format("\nstatement ok\n{}\n", kExampleTable);
  for (const AggregateTopic& topic : aggregate_topics()) {
    for (const AggregateDefinition& function : topic.functions) {
      test += test_record(function.info, " FROM t", function.info.result);
    }
  }
  for (const FunctionInfo& info : kWindowFunctions) {
    test += test_record(info, " FROM t ORDER BY x", one_per_line(info.result));
  }
  expect_file("tests/sql/functions/examples.test", test);
}

}  // namespace
}  // namespace swathe
