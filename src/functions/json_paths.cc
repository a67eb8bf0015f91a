// Reaching into JSON: by a key or an index, by a list of those, or by a path such as $.a[0].
#include "functions/json.h"
#include "functions/lists.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr FunctionInfo kGet{"json_get", "A member by its key, or an element, counting from 0.",
                            "'{\"a\": [1, 2]}'::json -> 'a' -> -1", "2"};
constexpr FunctionInfo kGetText{"json_get_text", "The same as text. JSON's null gives NULL.",
                                "'{\"a\": \"x\"}'::json ->> 'a'", "x"};
constexpr FunctionInfo kSubscript{"subscript", "`j[key]` is `j -> key`.",
                                  "('{\"a\": [1, 2]}'::jsonb)['a'][0]", "1"};
constexpr FunctionInfo kGetPath{"json_get_path", "The value at a list of keys and indexes.",
                                "'{\"a\": [1, 2]}'::json #> '{a,1}'", "2"};
constexpr FunctionInfo kGetPathText{"json_get_path_text", "The same as text.",
                                    "'{\"a\": [\"x\"]}'::json #>> '{a,0}'", "x"};
constexpr JsonFunctionInfo kExtractPath{
    {"json_extract_path", "Like `#>`, with the steps as arguments.",
     "json_extract_path('{\"a\": [1e2]}', 'a', '0')", "1e2"},
    {"jsonb_extract_path", "The same.", "jsonb_extract_path('{\"a\": [1e2]}', 'a', '0')", "100"}};
constexpr JsonFunctionInfo kExtractPathText{
    {"json_extract_path_text", "Like `#>>`.", "json_extract_path_text('{\"a\": \"x\"}', 'a')", "x"},
    {"jsonb_extract_path_text", "The same.", "jsonb_extract_path_text('[\"x\"]', '0')", "x"}};
constexpr FunctionInfo kExtract{"json_extract",
                                "The value at a path. A literal path with `*` gives a list.",
                                "json_extract('{\"a\": [1, 2]}', '$.a[1]')", "2"};
constexpr FunctionInfo kExtractString{
    "json_extract_string", "The same as text.",
    "json_extract_string('[{\"a\": \"x\"}, {\"a\": 1}]', '$[*].a')", "{x,1}"};

/// A step of a path. It applies to an object if it has a key, and to an array if it has an index.
struct Step {
  std::optional<std::string> key;
  std::optional<int64_t> index;
  std::optional<JsonKind> all_of;  ///< For a wildcard.
};

using Path = std::vector<Step>;

/// `."a key"`, `.key` or `.*`, after its point.
std::optional<Step> take_member_step(std::string_view& rest) {
  const bool quoted = rest.starts_with('"');
  const size_t end = quoted ? rest.find('"', 1) : std::min(rest.find_first_of(".["), rest.size());
  if (end == rest.npos || end == 0) return std::nullopt;
  const std::string_view key = rest.substr(quoted, end - quoted);
  rest.remove_prefix(end + quoted);
  return key == "*" && !quoted ? Step{.all_of = JsonKind::kObject} : Step{std::string(key)};
}

/// `[2]`, `[-1]`, `[#-1]` or `[*]`, after its first bracket.
std::optional<Step> take_element_step(std::string_view& rest) {
  const size_t end = rest.find(']');
  if (end == rest.npos) return std::nullopt;
  const std::string_view inside = rest.substr(0, end);
  rest.remove_prefix(end + 1);
  if (inside == "*") return Step{.all_of = JsonKind::kArray};
  const std::optional<int64_t> index = parse_json_index(inside.substr(inside.starts_with("#-")));
  return index ? std::optional(Step{.index = index}) : std::nullopt;
}

/// `/a/0`, in which ~1 stands for a slash and ~0 for a tilde.
Path parse_pointer(std::string_view text) {
  Path path;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '/') {
      path.push_back({""});
    } else if (text.substr(i, 2) == "~0" || text.substr(i, 2) == "~1") {
      *path.back().key += text[++i] == '0' ? '~' : '/';
    } else {
      *path.back().key += text[i];
    }
  }
  for (Step& step : path) step.index = parse_json_index(*step.key);
  return path;
}

/// Text that starts with neither `$` nor `/` is one key.
std::optional<Path> parse_path(std::string_view text) {
  if (text.starts_with('/')) return parse_pointer(text);
  if (!text.starts_with('$')) return Path{{std::string(text)}};
  Path path;
  for (text.remove_prefix(1); !text.empty();) {
    const char mark = std::exchange(text, text.substr(1))[0];
    const std::optional<Step> step = mark == '.'   ? take_member_step(text)
                                     : mark == '[' ? take_element_step(text)
                                                   : std::nullopt;
    if (!step) return std::nullopt;
    path.push_back(*step);
  }
  return path;
}

bool is_single(const std::optional<Path>& path) {
  return path && std::ranges::none_of(*path, [](const Step& s) { return s.all_of.has_value(); });
}

/// How one function reads its JSON and gives its results.
struct Reach {
  bool is_jsonb;
  bool as_text;

  Reach(const Type& type, bool text) : is_jsonb(type == Type::jsonb()), as_text(text) {}

  /// Takes steps up to the first wildcard, and leaves the others in `path`.
  std::string_view follow(std::string_view value, std::span<const Step>& path) const {
    for (; !path.empty() && !path[0].all_of; path = path.subspan(1)) {
      const Step& step = path[0];
      value = step.index && value.starts_with('[') ? json_element(value, *step.index)
              : step.key                           ? json_member(value, *step.key, is_jsonb)
                                                   : std::string_view();
    }
    return value;
  }

  void add_matches(std::string_view value, std::span<const Step> path, TextColumn& out) const {
    value = follow(value, path);
    if (value.empty()) return;
    if (path.empty()) return add_json_value(value, as_text, out);
    if (json_kind(value) != path[0].all_of) return;
    for (JsonItems items(value); items.next();) add_matches(items.value(), path.subspan(1), out);
  }

  /// What `find(row, value)` gives for the first argument's rows.
  template <class Find>
  Vector each(VectorCall& call, Find find) const {
    const String* texts = call.strings(0);
    return json_results(call, as_text,
                        [&](uint32_t row) { return find(row, trim_json(view_of(texts[row]))); });
  }

  /// In PostgreSQL's JSONB, a scalar is its own only element.
  Vector by_index(VectorCall& call) const {
    return each(call, [&, indexes = call.integers(1)](uint32_t row, std::string_view value) {
      const bool is_itself = is_jsonb && json_kind(value) < JsonKind::kArray &&
                             (indexes[row] == 0 || indexes[row] == -1);
      return is_itself ? value : json_element(value, indexes[row]);
    });
  }

  /// A key such as `$.a` that is not there is read as a path, as in DuckDB.
  Vector by_key(VectorCall& call) const {
    PathCache paths;
    return each(call, [&, keys = call.strings(1)](uint32_t row, std::string_view value) {
      const std::string_view key = view_of(keys[row]), found = json_member(value, key, is_jsonb);
      if (!found.empty() || !(key.starts_with("$.") || key.starts_with("$["))) return found;
      return paths.follow(*this, value, key).value_or(found);
    });
  }

  Vector by_path(VectorCall& call) const {
    PathCache paths;
    return each(call, [&, texts = call.strings(1)](uint32_t row, std::string_view value) {
      const std::optional<std::string_view> found = paths.follow(*this, value, view_of(texts[row]));
      if (!found) call.fail(row, Fault::kInvalidArgument);
      return found.value_or("");
    });
  }

  Vector by_steps(VectorCall& call, const Vector& all_steps) const {
    const Vector lists = trim_lists(all_steps), steps = flatten(elements_of(lists));
    return each(call, [&](uint32_t row, std::string_view value) {
      const auto [offset, size] = entries_of(lists)[row];
      for (uint32_t i = offset; i < offset + size; ++i) {
        if (steps.is_null(i)) return std::string_view();
        const std::string_view step = text_at(steps, i);
        const std::optional<int64_t> index =
            value.starts_with('[') ? parse_json_index(step) : std::nullopt;
        value = index ? json_element(value, *index) : json_member(value, step, is_jsonb);
      }
      return value;
    });
  }

 private:
  /// Parses a path only when it differs from the last one.
  class PathCache {
   public:
    /// None if the path is malformed, or has a wildcard.
    std::optional<std::string_view> follow(const Reach& reach, std::string_view value,
                                           std::string_view text) {
      if (text_ != text) {
        text_ = text, path_ = parse_path(text);
        if (!is_single(path_)) path_.reset();
      }
      if (!path_) return std::nullopt;
      std::span<const Step> steps = *path_;
      return reach.follow(value, steps);
    }

   private:
    std::optional<std::string_view> text_;
    std::optional<Path> path_;
  };
};

Definition reaching(std::vector<Type> parameters, bool as_text,
                    std::function<Vector(const Reach&, VectorCall&)> find) {
  const Type type = parameters[0];
  const auto body = [reach = Reach(type, as_text), find = std::move(find)](VectorCall& call) {
    return find(reach, call);
  };
  return {std::move(parameters), as_text ? TypeId::kText : type, body, Nulls::kPropagated, false,
          2 * kLibraryCost};
}

MaybeDefinition define_get(const Call& call, bool as_text) {
  const std::optional<Type> type = first_json(call);
  if (type && ends_with(call, 1, {TypeId::kText})) {
    return reaching({*type, TypeId::kText}, as_text, &Reach::by_key);
  }
  if (!type || !ends_with(call, 1, {TypeId::kBigInt})) return std::nullopt;
  return reaching({*type, TypeId::kBigInt}, as_text, &Reach::by_index);
}

MaybeDefinition define_get_path(const Call& call, bool as_text) {
  const std::optional<Type> type = first_json(call);
  const Type steps = Type::list(TypeId::kText);
  if (!type || !ends_with(call, 1, {steps})) return std::nullopt;
  return reaching({*type, steps}, as_text,
                  [](const Reach& reach, VectorCall& c) { return reach.by_steps(c, c[1]); });
}

MaybeDefinition define_extract_path(const Call& call, const Type& named, bool as_text) {
  const std::optional<Type> type = first_json(call, named);
  const auto is_step = [](const Type& step) { return fits(step, TypeId::kText); };
  if (!type || call.size() < 2 || !std::ranges::all_of(call.types.subspan(1), is_step)) {
    return std::nullopt;
  }
  std::vector<Type> parameters(call.size(), TypeId::kText);
  parameters[0] = *type;
  return reaching(std::move(parameters), as_text, [](const Reach& reach, VectorCall& c) {
    return reach.by_steps(c, make_lists(c.arguments().subspan(1), c.size()));
  });
}

MaybeDefinition define_extract(const Call& call, bool as_text) {
  const std::optional<Type> type = first_json(call);
  if (!type || !ends_with(call, 1, {TypeId::kText})) return define_get(call, as_text);
  Definition definition = reaching({*type, TypeId::kText}, as_text, &Reach::by_path);
  const std::string* literal = text_literal(call, 1);
  definition.can_fail = !literal;
  if (!literal) return definition;
  const std::optional<Path> path = parse_path(*literal);
  if (!path) throw SqlError(ErrorCode::kInvalidArgument, "malformed JSON path '{}'", *literal);
  if (is_single(path)) {
    definition.body = [reach = Reach(*type, as_text), path = *path](VectorCall& c) {
      return reach.each(c, [&](uint32_t /*row*/, std::string_view value) {
        std::span<const Step> steps = path;
        return reach.follow(value, steps);
      });
    };
    return definition;
  }
  definition.result = Type::list(definition.result);
  definition.body = [reach = Reach(*type, as_text), path](VectorCall& c) {
    TextColumn matches;
    const Array<ListEntry> entries =
        collect_entries(c, matches, [&, texts = c.strings(0)](uint32_t row) {
          reach.add_matches(trim_json(view_of(texts[row])), *path, matches);
        });
    return Vector::list(entries, std::move(matches).finish());
  };
  return definition;
}

}  // namespace

void add_json_paths(Registry& registry) {
  for (const bool text : {false, true}) {
    add_defined(registry, text ? kGetText : kGet,
                [=](const Call& c) { return define_get(c, text); });
  }
  add_defined(registry, kSubscript, [](const Call& call) {
    return call.size() > 0 && is_json(call.types[0]) ? define_get(call, false) : std::nullopt;
  });
  for (const bool text : {false, true}) {
    add_defined(registry, text ? kGetPathText : kGetPath,
                [=](const Call& call) { return define_get_path(call, text); });
  }
  for (const bool text : {false, true}) {
    add_json_pair(
        registry, text ? kExtractPathText : kExtractPath,
        [=](const Call& c, const Type& type) { return define_extract_path(c, type, text); });
  }
  for (const bool text : {false, true}) {
    add_defined(registry, text ? kExtractString : kExtract,
                [=](const Call& call) { return define_extract(call, text); });
  }
}

}  // namespace swathe
