// Comparing and changing JSONB. These read the normal form, in which a string has only one
// spelling.
#include "functions/json.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr FunctionInfo kContains{"contains_all", "Whether the first has all that the second has.",
                                 "'{\"a\": [1, 2], \"b\": 3}'::jsonb @> '{\"a\": [2]}'", "true"};
constexpr FunctionInfo kContainedIn{"contained_in", "The same, the other way round.",
                                    "'[1, 3]' <@ '[1, 2]'::jsonb", "false"};
constexpr FunctionInfo kExists{"jsonb_exists", "Whether text is a key, or a string in an array.",
                               "jsonb_exists('{\"a\": null}', 'a')", "true"};
constexpr FunctionInfo kExistsAny{"jsonb_exists_any", "Whether any of a list is.",
                                  "jsonb_exists_any('[\"a\"]', ARRAY['a', 'b'])", "true"};
constexpr FunctionInfo kExistsAll{"jsonb_exists_all", "Whether all are.",
                                  "jsonb_exists_all('[\"a\"]', ARRAY['a', 'b'])", "false"};
constexpr FunctionInfo kConcatenate{
    "concat_operator", "Merges two objects, or else joins the values into an array.",
    "'{\"a\": 1, \"b\": 2}'::jsonb || '{\"a\": 3}'", "{\"a\": 3, \"b\": 2}"};
constexpr FunctionInfo kMinus{"minus", "Without a key or string, a list of those, or an element.",
                              "'{\"a\": 1, \"b\": 2}'::jsonb - 'a'", "{\"b\": 2}"};
constexpr JsonFunctionInfo kStripNulls{
    {"json_strip_nulls", "Without the members that are null, at any depth.",
     "json_strip_nulls('{\"a\": null, \"b\": [null]}')", "{\"b\":[null]}"},
    {"jsonb_strip_nulls", "The same.", "jsonb_strip_nulls('[{\"a\": null}, 1]')", "[{}, 1]"}};
constexpr FunctionInfo kPretty{"jsonb_pretty", "As text, with an item on each line.",
                               "replace(jsonb_pretty('[1]'), chr(10), '/')", "[/    1/]"};

bool is_container(std::string_view value) { return json_kind(value) >= JsonKind::kArray; }

template <class Test>
bool any_item(std::string_view container, Test test) {
  for (JsonItems items(container); items.next();) {
    if (test(items)) return true;
  }
  return false;
}

std::string_view without_trailing_zeros(std::string_view number) {
  if (number.find('.') == number.npos) return number;
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return number.substr(0, number.size() - number.ends_with('.'));
}

bool contains(std::string_view whole, std::string_view part) {
  const JsonKind kind = json_kind(whole);
  if (kind != json_kind(part)) return false;
  if (kind == JsonKind::kNumber)
    return without_trailing_zeros(whole) == without_trailing_zeros(part);
  if (!is_container(whole)) return whole == part;
  return !any_item(part, [&](const JsonItems& wanted) {
    return !any_item(whole, [&](const JsonItems& item) {
      return item.key() == wanted.key() && contains(item.value(), wanted.value());
    });
  });
}

/// At the top, an array also contains its bare scalars.
bool contains_at_top(std::string_view whole, std::string_view part) {
  if (json_kind(whole) != JsonKind::kArray || is_container(part)) return contains(whole, part);
  return any_item(whole, [&](const JsonItems& item) { return contains(item.value(), part); });
}

/// Whether the call has two arguments, of which one is JSON and the other JSON or a literal.
bool is_on_json(const Call& call) {
  return ends_with(call, 0, {Type::jsonb(), Type::jsonb()}) &&
         std::ranges::any_of(call.types, is_json);
}

auto containment(size_t whole) {
  return [whole](const Call& call) -> MaybeDefinition {
    if (!is_on_json(call)) return std::nullopt;
    const auto body = [whole](VectorCall& c) {
      return compute_rows(c, [a = c.strings(whole), b = c.strings(1 - whole)](uint32_t row) {
        return contains_at_top(view_of(a[row]), view_of(b[row]));
      });
    };
    return Definition{{Type::jsonb(), Type::jsonb()},
                      TypeId::kBoolean,
                      body,
                      Nulls::kStrict,
                      false,
                      kLibraryCost};
  };
}

bool is_string(std::string_view value, std::string_view text) {
  std::string buffer;
  return json_kind(value) == JsonKind::kString && json_string(value, buffer) == text;
}

/// Whether an item is a member with that key, or an element that is that string.
bool is_named(const JsonItems& item, std::string_view name) {
  return is_string(item.key().empty() ? item.value() : item.key(), name);
}

bool exists(std::string_view value, std::string_view name) {
  if (!is_container(value)) return is_string(value, name);
  return any_item(value, [&](const JsonItems& item) { return is_named(item, name); });
}

/// A second argument that is text, or a list of text.
class Names {
 public:
  explicit Names(const Vector& names)
      : lists_(names.physical() == Physical::kList ? trim_lists(names) : Vector()),
        texts_(flatten(lists_.size() > 0 ? elements_of(lists_) : names)) {}

  /// Whether `test` holds for any of a row's names that are not NULL.
  template <class Test>
  bool any(uint32_t row, Test test) const {
    const auto [offset, size] = lists_.size() > 0 ? entries_of(lists_)[row] : ListEntry{row, 1};
    for (uint32_t i = offset; i < offset + size; ++i) {
      if (!texts_.is_null(i) && test(text_at(texts_, i))) return true;
    }
    return false;
  }

 private:
  Vector lists_;
  Vector texts_;
};

auto existence(const Type& names, bool all) {
  return [=](const Call& call) -> MaybeDefinition {
    if (!first_json(call) || !ends_with(call, 1, {names})) return std::nullopt;
    const auto body = [all](VectorCall& c) {
      return compute_rows(c, [all, values = c.strings(0), wanted = Names(c[1])](uint32_t row) {
        const auto decides = [&](auto name) { return exists(view_of(values[row]), name) != all; };
        return wanted.any(row, decides) != all;
      });
    };
    return Definition{{Type::jsonb(), names}, TypeId::kBoolean, body};
  };
}

/// A string gets the fewest escapes.
void write_plainly(std::string_view value, TextColumn& out) {
  if (json_kind(value) != JsonKind::kString) return void(out << value);
  std::string buffer;
  write_json_string(json_string(value, buffer), out);
}

/// Writes the items of a container that `keep` accepts, each by `write_value`. The gap comes after
/// each comma and colon.
template <class Keep, class Write>
void rewrite(std::string_view container, std::string_view gap, TextColumn& out, Keep keep,
             Write write_value) {
  out << container.front();
  bool first = true;
  for (JsonItems items(container); items.next();) {
    if (!keep(items)) continue;
    if (!std::exchange(first, false)) out << ',' << gap;
    if (!items.key().empty()) write_plainly(items.key(), out), out << ':' << gap;
    write_value(items.value());
  }
  out << container.back();
}

Vector concatenate_values(VectorCall& call) {
  const String *left = call.strings(0), *right = call.strings(1);
  const Vector joined = write_rows(call, [&](uint32_t row, TextColumn& out) {
    const std::string_view a = view_of(left[row]), b = view_of(right[row]);
    const std::string_view brackets = a.starts_with('{') && b.starts_with('{') ? "{}" : "[]";
    const auto items = [&](std::string_view value) {
      return value.starts_with(brackets[0]) ? value.substr(1, value.size() - 2) : value;
    };
    out << brackets[0] << items(a) << (items(a).empty() || items(b).empty() ? "" : ",") << items(b)
        << brackets[1];
  });
  return normalize_json(call, joined);
}

Vector remove_names(VectorCall& call) {
  const Names names(call[1]);
  return write_rows(call, [&, values = call.strings(0)](uint32_t row, TextColumn& out) {
    const std::string_view value = view_of(values[row]);
    if (!is_container(value)) return call.fail(row, Fault::kInvalidArgument);
    const auto keep = [&](const JsonItems& item) {
      return !names.any(row, [&](std::string_view name) { return is_named(item, name); });
    };
    rewrite(value, " ", out, keep, [&](std::string_view item) { out << item; });
  });
}

Vector remove_element(VectorCall& call) {
  const int64_t* indexes = call.integers(1);
  return write_rows(call, [&, values = call.strings(0)](uint32_t row, TextColumn& out) {
    const std::string_view value = view_of(values[row]);
    if (json_kind(value) != JsonKind::kArray) return call.fail(row, Fault::kInvalidArgument);
    write_without(value, json_element(value, indexes[row]), out);
  });
}

MaybeDefinition define_minus(const Call& call) {
  if (call.size() != 2 || !is_json(call.types[0])) return std::nullopt;
  for (const Type& what : {Type(TypeId::kText), Type::list(TypeId::kText), Type(TypeId::kBigInt)}) {
    if (!fits(call.types[1], what)) continue;
    const auto body = what.is_integer() ? remove_element : remove_names;
    return Definition{{Type::jsonb(), what}, Type::jsonb(), body, Nulls::kStrict, true};
  }
  return std::nullopt;
}

void strip_nulls(std::string_view value, std::string_view gap, int depth, TextColumn& out) {
  check_json_depth(depth);
  if (!is_container(value)) return write_plainly(value, out);
  const auto keep = [](const JsonItems& item) {
    return item.key().empty() || item.value() != "null";
  };
  rewrite(value, gap, out, keep, [&](auto item) { strip_nulls(item, gap, depth + 1, out); });
}

MaybeDefinition define_strip_nulls(const Call& call, const Type& named) {
  const std::optional<Type> type = first_json(call, named);
  if (!type || call.size() != 1) return std::nullopt;
  const auto body = [gap = *type == Type::jsonb() ? " " : ""](VectorCall& c) {
    return write_rows(c, [gap, values = c.strings(0)](uint32_t row, TextColumn& out) {
      strip_nulls(trim_json(view_of(values[row])), gap, 0, out);
    });
  };
  return Definition{{*type}, *type, body, Nulls::kStrict, false, 2 * kLibraryCost};
}

void write_pretty(std::string_view value, int depth, TextColumn& out) {
  if (!is_container(value)) return void(out << value);
  const auto start_line = [&](int level) {
    out << '\n';
    for (int i = 0; i < level; ++i) out << "    ";
  };
  out << value.front();
  std::string_view separator;
  for (JsonItems items(value); items.next(); separator = ",") {
    out << separator;
    start_line(depth + 1);
    if (!items.key().empty()) out << items.key() << ": ";
    write_pretty(items.value(), depth + 1, out);
  }
  start_line(depth);
  out << value.back();
}

MaybeDefinition define_pretty(const Call& call) {
  if (!first_json(call) || call.size() != 1) return std::nullopt;
  const auto body = [](VectorCall& c) {
    return write_rows(c, [values = c.strings(0)](uint32_t row, TextColumn& out) {
      write_pretty(view_of(values[row]), 0, out);
    });
  };
  return Definition{{Type::jsonb()}, TypeId::kText, body, Nulls::kStrict, false, 2 * kLibraryCost};
}

}  // namespace

void write_without(std::string_view container, std::string_view removed, TextColumn& out) {
  const auto keep = [&](const JsonItems& item) { return item.value().data() != removed.data(); };
  rewrite(container, " ", out, keep, [&](std::string_view item) { out << item; });
}

void add_jsonb_operators(Registry& registry) {
  const Type names = Type::list(TypeId::kText);
  add_defined(registry, kContains, containment(0));
  add_defined(registry, kContainedIn, containment(1));
  add_defined(registry, kExists, existence(TypeId::kText, false));
  add_defined(registry, kExistsAny, existence(names, false));
  add_defined(registry, kExistsAll, existence(names, true));
  add_defined(registry, kConcatenate, [](const Call& call) -> MaybeDefinition {
    if (!is_on_json(call)) return std::nullopt;
    return Definition{{Type::jsonb(), Type::jsonb()}, Type::jsonb(), concatenate_values};
  });
  add_defined(registry, kMinus, define_minus);
  add_json_pair(registry, kStripNulls, define_strip_nulls);
  add_defined(registry, kPretty, define_pretty);
}

}  // namespace swathe
