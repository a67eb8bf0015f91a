// What the functions and casts on JSON share.
//
// JSON is valid text as it was written. JSONB is the same in a normal form, that of PostgreSQL's
// output: keys sorted and unique, one space after each comma and colon, plain numbers and the
// fewest escapes. Any value within it is in that form too, and equal values have equal text.
#pragma once

#include "functions/json_reader.h"
#include "functions/nested_text.h"

namespace swathe {

/// A function under its json_ name, and under its jsonb_ name.
using JsonFunctionInfo = FunctionInfo[2];

/// `define` is given the type that the name stands for.
void add_json_pair(Registry& registry, const JsonFunctionInfo& info,
                   const std::function<MaybeDefinition(const Call&, const Type& named)>& define);

/// The type that the call's first argument is taken as: JSONB if either it or `named` is that, and
/// otherwise JSON. None unless it is JSON or text.
std::optional<Type> first_json(const Call& call, const Type& named = TypeId::kJson);

/// A value as it is, or with `as_text` as `->>` gives it. None stands for NULL, as an empty `value`
/// does. Only a string with escapes is copied, into `buffer`.
inline std::optional<std::string_view> json_result(std::string_view value, bool as_text,
                                                   std::string& buffer) {
  if (value.empty() || (as_text && value[0] == 'n')) return std::nullopt;
  return as_text && value[0] == '"' ? json_string(value, buffer) : value;
}

/// Adds a json_result().
void add_json_value(std::string_view value, bool as_text, TextColumn& out);

/// A json_result() for each row that is not NULL, where `find(row)` is a part of the first
/// argument.
Vector json_results(VectorCall& call, bool as_text, auto find) {
  const Array<String> results(call.size(), String{});
  TextArena arena;
  std::string buffer;
  call.for_each_row([&](uint32_t row) {
    const std::optional<std::string_view> text = json_result(find(row), as_text, buffer);
    if (!text) return call.give_null(row);
    results[row] =
        text->data() == buffer.data() ? arena.copy(*text) : String(text->data(), text->size());
  });
  Vector texts = Vector::view(results);
  texts.set_heap(heap_for(arena, call.arguments().first(1)));
  return texts;
}

/// In quotes, and with the fewest escapes.
void write_json_string(std::string_view text, TextColumn& out);

/// A JSONB array or object, but for the item whose value is the stretch `removed` of it.
void write_without(std::string_view container, std::string_view removed, TextColumn& out);

/// Throws before a function that calls itself for each level runs out of stack.
void check_json_depth(int depth);

/// The normal form of each row's valid JSON.
Vector normalize_json(VectorCall& call, const Vector& texts);

/// From text or the other kind of JSON.
Definition define_text_to_json(const Type& from, const Type& to);
/// From any type, as to_json() does.
Definition define_to_json(const Type& from, const Type& to);
/// To any type that is neither nested nor JSON.
Definition define_json_to_scalar(const Type& from, const Type& to);
/// For a value within a list, struct or map: null becomes NULL, and a string its text.
FunctionPtr json_part_cast(const Type& from, const Type& to);
/// Like split_nested_text(). The values stay JSON.
bool split_json(std::string_view text, const Type& to, TextParts& parts);

// Each is in the file of that name.
void add_json(Registry& registry);
void add_json_paths(Registry& registry);
void add_json_builders(Registry& registry);
void add_jsonb_operators(Registry& registry);
void add_jsonb_changes(Registry& registry);

}  // namespace swathe
