// The function reference, and the SQL test of its examples, are generated from each kInfo. Run this
// test with SWATHE_UPDATE_MANUAL=1 to write them afresh.
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "functions/registry.h"

namespace swathe {
namespace {

constexpr std::string_view kIntroduction = R"(# Functions and operators

A function gives NULL if any argument is NULL, unless its entry says otherwise. Overflow is an
error, and `TRY(...)` turns an error into NULL. Types and casts are in [types.md](types.md).

This page is generated from the functions themselves, and every example runs as a test. After a
change, run `SWATHE_UPDATE_MANUAL=1 build/release/tests/functions_test`.
)";

/// Code in a cell of a Markdown table.
std::string code(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return "`" + cell + "`";
}

std::string names_of(const FunctionInfo& info) {
  const std::string_view symbol = operator_symbol(info.name);
  std::string names = symbol.empty() ? code(info.name) : code(symbol) + ", " + code(info.name);
  for (const std::string& alias : Registry::instance().aliases_of(info.name))
    names += ", " + code(alias);
  return names;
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
    page +=
        fmt::format("\n## {}\n\n| Name | Meaning | Example | Result |\n| --- | --- | --- | --- |\n",
                    topic.title);
    for (const FunctionInfo* info : topic.functions) {
      page += fmt::format("| {} | {} | {} | {} |\n", names_of(*info), info->summary,
                          code(info->example), code(info->result));
    }
  }
  expect_file("docs/functions.md", page);
}

TEST(Manual, EveryExampleIsASqlTest) {
  std::string test = "# The examples of docs/functions.md. Generated: see that page.\n";
  for (const Registry::Topic& topic : Registry::instance().topics()) {
    for (const FunctionInfo* info : topic.functions) {
      test += fmt::format("\nquery T\nSELECT {}\n----\n{}\n", info->example, info->result);
    }
  }
  expect_file("tests/sql/functions/examples.test", test);
}

}  // namespace
}  // namespace swathe
