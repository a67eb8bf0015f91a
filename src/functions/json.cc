// What a JSON value is, and what it holds.
#include "functions/json.h"

namespace swathe {
namespace {

constexpr FunctionInfo kValid{"json_valid", "Whether text is JSON.", "json_valid('[1,]')", "false"};
constexpr JsonFunctionInfo kTypeOf{
    {"json_typeof", "`object`, `array`, `string`, `number`, `boolean` or `null`.",
     "json_typeof('1.5')", "number"},
    {"jsonb_typeof", "The same.", "jsonb_typeof('null')", "null"}};
constexpr JsonFunctionInfo kArrayLength{
    {"json_array_length", "The number of elements of an array.", "json_array_length('[1, [2, 3]]')",
     "2"},
    {"jsonb_array_length", "The same.", "jsonb_array_length('[]')", "0"}};
constexpr JsonFunctionInfo kElements{
    {"json_array_elements", "A row for each element of an array.",
     "json_array_elements('[{\"a\":1}]')", "{\"a\":1}"},
    {"jsonb_array_elements", "The same.", "jsonb_array_elements('[{\"a\":1}]')", "{\"a\": 1}"}};
constexpr JsonFunctionInfo kElementsText{
    {"json_array_elements_text", "The same as text.", "json_array_elements_text('[\"a\"]')", "a"},
    {"jsonb_array_elements_text", "The same.", "jsonb_array_elements_text('[1e2]')", "100"}};
constexpr JsonFunctionInfo kEach{
    {"json_each", "A row with the `key` and `value` of each member of an object.",
     "value FROM json_each('{\"a\": \"x\"}')", "\"x\""},
    {"jsonb_each", "The same.", "value FROM jsonb_each('{\"a\": 1, \"a\": 2}')", "2"}};
constexpr JsonFunctionInfo kEachText{
    {"json_each_text", "The same as text.", "value FROM json_each_text('{\"a\": \"x\"}')", "x"},
    {"jsonb_each_text", "The same.", "key FROM jsonb_each_text('{\"a\": \"x\"}')", "a"}};
constexpr JsonFunctionInfo kObjectKeys{
    {"json_object_keys", "A row for each key.", "json_object_keys('{\"a\": 1}')", "a"},
    {"jsonb_object_keys", "The same.", "jsonb_object_keys('{\"a\": 1, \"a\": 2}')", "a"}};
constexpr FunctionInfo kKeys{"json_keys", "The list of the keys.",
                             "json_keys('{\"b\": 1, \"a\": 2}')", "{b,a}"};

MaybeDefinition define_valid(const Call& call) {
  if (call.size() != 1 || !first_json(call)) return std::nullopt;
  const auto body = [](VectorCall& c) {
    return compute_rows(
        c, [texts = c.strings(0)](uint32_t row) { return is_valid_json(view_of(texts[row])); });
  };
  return Definition{{TypeId::kText}, TypeId::kBoolean, body, Nulls::kStrict, false, kLibraryCost};
}

MaybeDefinition define_type_of(const Call& call, const Type& named) {
  const std::optional<Type> type = first_json(call, named);
  if (!type || call.size() != 1) return std::nullopt;
  const auto body = [](VectorCall& c) {
    static constexpr const char* kNames[] = {"null",   "boolean", "number",
                                             "string", "array",   "object"};
    return write_rows(c, [values = c.strings(0)](uint32_t row, TextColumn& out) {
      out << kNames[static_cast<size_t>(json_kind(trim_json(view_of(values[row]))))];
    });
  };
  return Definition{{*type}, TypeId::kText, body};
}

/// A row's value, or an empty view, and a fault, if it is of another kind.
std::string_view expect(VectorCall& call, uint32_t row, const String& text, JsonKind kind) {
  const std::string_view value = trim_json(view_of(text));
  if (json_kind(value) == kind) return value;
  call.fail(row, Fault::kInvalidArgument);
  return {};
}

MaybeDefinition define_array_length(const Call& call, const Type& named) {
  const std::optional<Type> type = first_json(call, named);
  if (!type || call.size() != 1) return std::nullopt;
  const auto body = [](VectorCall& c) {
    return compute_rows(c, [&, values = c.strings(0)](uint32_t row) {
      return static_cast<int32_t>(count_json_items(expect(c, row, values[row], JsonKind::kArray)));
    });
  };
  return Definition{{*type}, TypeId::kInteger, body, Nulls::kStrict, true, kLibraryCost};
}

/// What is listed of each item of an array or, if there are keys, of an object.
struct Listing {
  bool keys;
  bool values;
  bool as_text;

  Vector operator()(VectorCall& call) const {
    const String* texts = call.strings(0);
    TextParts parts;
    const TextColumn& counted = keys ? parts.keys : parts.values;
    const Array<ListEntry> entries = collect_entries(call, counted, [&](uint32_t row) {
      JsonItems items(expect(call, row, texts[row], keys ? JsonKind::kObject : JsonKind::kArray));
      while (items.next()) {
        if (keys) add_json_value(items.key(), true, parts.keys);
        if (values) add_json_value(items.value(), as_text, parts.values);
      }
    });
    const Vector names = std::move(parts.keys).finish(), items = std::move(parts.values).finish();
    if (keys && values)
      return Vector::list(entries, Vector::structure(names.size(), {names, items}));
    return Vector::list(entries, keys ? names : items);
  }
};

MaybeDefinition define_listing(const Call& call, const Type& named, Listing listing) {
  const std::optional<Type> type = first_json(call, named);
  if (!type || call.size() != 1) return std::nullopt;
  Type item = listing.as_text ? TypeId::kText : *type;
  if (listing.keys && listing.values) item = element_of(Type::map(TypeId::kText, item));
  return Definition{{*type}, Type::list(item), listing, Nulls::kStrict, true, 4 * kLibraryCost};
}

void add_listing(Registry& registry, const JsonFunctionInfo& info, Listing listing) {
  add_json_pair(registry, info, [listing](const Call& call, const Type& named) {
    return define_listing(call, named, listing);
  });
}

}  // namespace

void add_json_pair(Registry& registry, const JsonFunctionInfo& info,
                   const std::function<MaybeDefinition(const Call&, const Type&)>& define) {
  add_defined(registry, info[0],
              [define](const Call& call) { return define(call, TypeId::kJson); });
  add_defined(registry, info[1],
              [define](const Call& call) { return define(call, Type::jsonb()); });
}

std::optional<Type> first_json(const Call& call, const Type& named) {
  if (call.size() == 0) return std::nullopt;
  const Type& type = call.types[0];
  if (!is_json(type) && !fits(type, TypeId::kText)) return std::nullopt;
  return type == Type::jsonb() ? type : named;
}

void add_json_value(std::string_view value, bool as_text, TextColumn& out) {
  std::string buffer;
  const std::optional<std::string_view> text = json_result(value, as_text, buffer);
  text ? out.add(*text) : out.add_null();
}

void add_json(Registry& registry) {
  registry.begin_topic("JSON");
  add_json_paths(registry);
  add_defined(registry, kValid, define_valid);
  add_json_pair(registry, kTypeOf, define_type_of);
  add_json_pair(registry, kArrayLength, define_array_length);
  const Listing keys{.keys = true, .as_text = true};
  add_listing(registry, kElements, {.values = true});
  add_listing(registry, kElementsText, {.values = true, .as_text = true});
  add_listing(registry, kEach, {.keys = true, .values = true});
  add_listing(registry, kEachText, {.keys = true, .values = true, .as_text = true});
  add_listing(registry, kObjectKeys, keys);
  add_defined(registry, kKeys,
              [keys](const Call& call) { return define_listing(call, TypeId::kJson, keys); });
  add_json_builders(registry);
  add_jsonb_operators(registry);
  add_jsonb_changes(registry);
}

}  // namespace swathe
