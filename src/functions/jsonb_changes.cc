// Setting, inserting and deleting the value at a path within JSONB.
#include "functions/json.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr FunctionInfo kSetPath{
    "jsonb_set",
    "Replaces the value at a path. Adds it if the last step is missing, unless given `false`.",
    "jsonb_set('{\"a\": [1]}', '{a,0}', '2')", "{\"a\": [2]}"};
constexpr FunctionInfo kInsert{
    "jsonb_insert", "Adds a member, or an element before another, or given `true` after it.",
    "jsonb_insert('[1, 3]', '{1}', '2')", "[1, 2, 3]"};
constexpr FunctionInfo kDeletePath{"jsonb_delete_path", "Without the value at a path.",
                                   "jsonb_delete_path('{\"a\": [1, 2]}', '{a,-1}')",
                                   "{\"a\": [1]}"};

enum class Change : uint8_t { kReplace, kSet, kInsertBefore, kInsertAfter, kDelete };

/// Writes one value with a change made to it, though not in the normal form.
struct Editor {
  Change change;
  std::string_view addition;
  const Vector& steps;
  uint32_t last_step;
  TextColumn& out;

  /// `step` is a row of `steps`.
  Fault write(std::string_view value, uint32_t step) const {
    if (steps.is_null(step)) return Fault::kNullNotAllowed;
    if (json_kind(value) < JsonKind::kArray) {
      out << value;
      return Fault::kNone;
    }
    const std::string_view name = text_at(steps, step);
    const bool is_array = json_kind(value) == JsonKind::kArray;
    const std::optional<int64_t> index = parse_json_index(name);
    if (is_array && !index) return Fault::kInvalidText;
    const std::string_view found =
        is_array ? json_element(value, *index) : json_member(value, name, true);
    if (found.empty()) {
      write_without_match(value, step == last_step, name, is_array && *index < 0);
      return Fault::kNone;
    }
    if (step == last_step) return write_at_match(value, found);
    out << before(value, found);
    const Fault fault = write(found, step + 1);
    out << after(value, found);
    return fault;
  }

 private:
  static std::string_view before(std::string_view whole, std::string_view part) {
    return {whole.begin(), part.begin()};
  }
  static std::string_view after(std::string_view whole, std::string_view part) {
    return {part.end(), whole.end()};
  }

  void write_without_match(std::string_view container, bool is_last, std::string_view name,
                           bool in_front) const {
    if (!is_last || change == Change::kReplace || change == Change::kDelete) {
      out << container;
      return;
    }
    const std::string_view items = container.substr(1, container.size() - 2);
    const std::string_view comma = items.empty() ? "" : ",";
    out << container.front();
    if (!in_front) out << items << comma;
    if (container.front() == '{') write_json_string(name, out), out << ':';
    out << addition;
    if (in_front) out << comma << items;
    out << container.back();
  }

  Fault write_at_match(std::string_view container, std::string_view found) const {
    if (change == Change::kDelete) {
      write_without(container, found, out);
      return Fault::kNone;
    }
    out << before(container, found);
    if (change == Change::kInsertAfter) out << found << ',';
    out << addition;
    if (change == Change::kInsertBefore) out << ',' << found;
    out << after(container, found);
    return fault_if(change >= Change::kInsertBefore && container.front() == '{',
                    Fault::kInvalidArgument);
  }
};

/// A fourth argument chooses `changes[0]` if it is false, and `changes[1]` if it is true.
struct ChangeAtPath {
  Change usual;
  std::array<Change, 2> changes;

  Vector operator()(VectorCall& call) const {
    const Vector paths = trim_lists(call[1]), steps = flatten(elements_of(paths));
    const String* values = call.strings(0);
    const String* additions = call.arguments().size() > 2 ? call.strings(2) : values;
    const int64_t* flags = call.arguments().size() > 3 ? call.integers(3) : nullptr;
    const Vector changed = write_rows(call, [&](uint32_t row, TextColumn& out) {
      const std::string_view value = view_of(values[row]);
      const auto [first, size] = entries_of(paths)[row];
      const Change change = flags ? changes[flags[row]] : usual;
      if (json_kind(value) < JsonKind::kArray) return call.fail(row, Fault::kInvalidArgument);
      const bool adds = change != Change::kReplace && change != Change::kDelete;
      if (size == 0 || (!adds && value.size() == 2)) return void(out << value);
      const Editor editor{change, view_of(additions[row]), steps, first + size - 1, out};
      if (const Fault fault = editor.write(value, first); fault != Fault::kNone)
        call.fail(row, fault);
    });
    return normalize_json(call, changed);
  }
};

/// It takes from `least` to `most` of: a value, a path, what to add and a flag.
auto changing(size_t least, size_t most, ChangeAtPath body) {
  return [=](const Call& call) -> MaybeDefinition {
    if (!first_json(call) || call.size() < least || call.size() > most) return std::nullopt;
    std::vector<Type> parameters{Type::jsonb(), Type::list(TypeId::kText), Type::jsonb(),
                                 TypeId::kBoolean};
    parameters.resize(call.size());
    if (!std::ranges::equal(call.types.subspan(1), std::span(parameters).subspan(1), fits)) {
      return std::nullopt;
    }
    return Definition{parameters, Type::jsonb(), body, Nulls::kStrict, true, 4 * kLibraryCost};
  };
}

}  // namespace

void add_jsonb_changes(Registry& registry) {
  using enum Change;
  add_defined(registry, kSetPath, changing(3, 4, {kSet, {kReplace, kSet}}));
  add_defined(registry, kInsert, changing(3, 4, {kInsertBefore, {kInsertBefore, kInsertAfter}}));
  add_defined(registry, kDeletePath, changing(2, 2, {kDelete}));
}

}  // namespace swathe
