// Splits text into a list at a delimiter.
#include "functions/row_function.h"
#include "functions/text_topics.h"
#include "functions/unicode.h"

namespace swathe {
namespace {

constexpr FunctionInfo kToArray{
    "string_to_array",
    "Lists the parts between delimiters, or the characters if the delimiter is NULL. Parts that "
    "equal a third argument become NULL. Empty text has no parts.",
    "string_to_array('a,-,c', ',', '-')::text", "{a,NULL,c}"};
constexpr FunctionInfo kSplit{
    "string_split",
    "The same, but an empty delimiter gives the characters, and empty text has one part.",
    "string_split('a b', ' ')::text", "{a,b}"};

/// An empty delimiter lies between any two characters.
void for_each_part(std::string_view text, std::string_view delimiter, auto take) {
  if (delimiter.empty() && !text.empty()) {
    while (!text.empty()) take(take_character(text));
    return;
  }
  for (uint32_t at;
       !text.empty() && (at = bytes_of(text).find(bytes_of(delimiter))) != kNotFound;) {
    take(text.substr(0, at));
    text.remove_prefix(at + delimiter.size());
  }
  take(text);
}

void string_to_array(const Row& row, RowResult& out) {
  if (row.is_null(0)) return out.set_null();
  if (row.text(0).empty()) return;
  const bool has_null_text = row.size() == 3 && !row.is_null(2);
  const auto take = [&](std::string_view part) {
    has_null_text&& part == row.text(2) ? out.add_null() : out.add_part(part);
  };
  if (!row.is_null(1) && row.text(1).empty()) return take(row.text(0));
  for_each_part(row.text(0), row.is_null(1) ? "" : row.text(1), take);
}

void string_split(const Row& row, RowResult& out) {
  for_each_part(row.text(0), row.text(1), [&](std::string_view part) { out.add_part(part); });
}

}  // namespace

void add_splitting(Registry& registry) {
  const Type text = TypeId::kText, list = Type::list(text);
  add_row_function(registry, kToArray, {text, text, text}, 2, list,
                   {string_to_array, RowCode::kSeesNulls, never_fails});
  add_row_function(registry, kSplit, {text, text}, 2, list,
                   {string_split, RowCode::kStrict, never_fails});
  registry.add_alias("split", kSplit.name);
  registry.add_alias("str_split", kSplit.name);
}

}  // namespace swathe
