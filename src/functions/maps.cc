// Maps: lists of keys and values, in the order given, whose keys are distinct and never NULL.
#include "functions/lists.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr FunctionInfo kMap{"map", "A map from a list of keys and a list of as many values.",
                            "map(ARRAY['a', 'b'], ARRAY[1, 2])", "{a=1, b=2}"};
constexpr FunctionInfo kFromEntries{"map_from_entries", "A map from a list of pairs.",
                                    "map_from_entries(ARRAY[ROW('a', 1)])", "{a=1}"};
constexpr FunctionInfo kSubscript{"subscript", "`m[key]`: the key's value, or NULL.",
                                  "(map(ARRAY['a'], ARRAY[1]))['a']", "1"};
constexpr FunctionInfo kExtractValue{"map_extract_value", "The same.",
                                     "map_extract_value(map(ARRAY['a'], ARRAY[1]), 'a')", "1"};
constexpr FunctionInfo kExtract{"map_extract", "A list of the key's value, or an empty list.",
                                "element_at(map(ARRAY['a'], ARRAY[1]), 'a')", "{1}"};
constexpr FunctionInfo kContains{"map_contains", "Whether it has the key.",
                                 "map_contains(map(ARRAY['a'], ARRAY[1]), 'b')", "false"};
constexpr FunctionInfo kKeys{"map_keys", "The list of keys.", "map_keys(map(ARRAY['a'], ARRAY[1]))",
                             "{a}"};
constexpr FunctionInfo kValues{"map_values", "The list of values.",
                               "map_values(map(ARRAY['a'], ARRAY[1]))", "{1}"};
constexpr FunctionInfo kEntries{"map_entries", "The list of structs of a `key` and a `value`.",
                                "map_entries(map(ARRAY['a'], ARRAY[1]))", "{\"(a,1)\"}"};

/// The lists of the keys, for 0, or of the values, for 1.
Vector side_of(const Vector& maps, size_t side) {
  return with_elements(maps, elements_of(maps).children()[side]);
}

Vector zip_maps(VectorCall& call) {
  const Array<uint8_t> matched(call.size(), 0);
  call.for_each_row([&](uint32_t row) {
    matched[row] = entries_of(call[0])[row].size == entries_of(call[1])[row].size;
    if (!matched[row]) call.fail(row, Fault::kInvalidArgument);
  });
  const Vector keys = compact_lists(with_nulls(call[0], matched.memory()));
  const Vector values = compact_lists(with_nulls(call[1], matched.memory()));
  const Vector maps = with_elements(
      keys, Vector::structure(elements_of(keys).size(), {elements_of(keys), elements_of(values)}));
  check_keys(call, maps);
  return maps;
}

MaybeDefinition define_map(const Call& call) {
  if (call.size() == 0) {
    const Type type = Type::map({}, {});
    const auto body = [type](VectorCall& c) {
      return Vector::constant(Value::nested(type, {}), c.size());
    };
    return Definition{{}, type, body};
  }
  if (call.size() != 2) return std::nullopt;
  std::vector<Type> lists;
  for (const Type& type : call.types) {
    if (!is_list(type) && !is_unknown(type)) return std::nullopt;
    lists.push_back(is_list(type) ? type : Type::list(TypeId::kText));
  }
  const Type type = Type::map(element_of(lists[0]), element_of(lists[1]));
  return Definition{std::move(lists), type, zip_maps, Nulls::kStrict, true};
}

MaybeDefinition define_from_entries(const Call& call) {
  const std::optional<Type> type = first_list(call);
  if (!type || call.size() != 1) return std::nullopt;
  const Type& pair = element_of(*type);
  if (!is_struct(pair) || pair.fields().size() != 2) return std::nullopt;
  const auto body = [](VectorCall& c) {
    const Vector lists = compact_lists(c[0]);
    const Vector& pairs = elements_of(lists);
    const Vector maps = with_elements(
        lists, Vector::structure(pairs.size(), {field_of(pairs, 0), field_of(pairs, 1)}));
    check_keys(c, maps);
    return maps;
  };
  const Type result = Type::map(pair.fields()[0].type, pair.fields()[1].type);
  return Definition{{*type}, result, body, Nulls::kStrict, true};
}

/// For each row, a list of the key's value or an empty list.
Vector look_up(VectorCall& call) {
  ElementFinder finder(side_of(call[0], 0), call[1]);
  const Array<ListEntry> found(call.size(), {});
  call.for_each_row([&](uint32_t row) {
    if (const auto at = finder.find(row, row))
      found[row] = {entries_of(call[0])[row].offset + *at, 1};
  });
  return Vector::list(found, elements_of(call[0]).children()[1]);
}

Vector value_for_key(VectorCall& call) {
  const Vector lists = look_up(call);
  const Selection places(call.size());
  const Array<uint8_t> found(call.size());
  std::ranges::transform(entries_of(lists), places.begin(), &ListEntry::offset);
  std::ranges::transform(entries_of(lists), found.begin(), &ListEntry::size);
  return gather_or_null(elements_of(lists), places, found);
}

Vector has_key(VectorCall& call) {
  const Vector lists = look_up(call);
  return compute_rows(call, [&](uint32_t row) { return entries_of(lists)[row].size > 0; });
}

/// For a function of a map and a key. `result` gives its type from that of the values.
auto with_key(Type (*result)(const Type&), Vector (*body)(VectorCall&), Nulls nulls) {
  return [=](const Call& call) -> MaybeDefinition {
    if (call.size() != 2 || !is_map(call.types[0])) return std::nullopt;
    const std::optional<Type> key = common_type(key_of(call.types[0]), call.types[1]);
    if (!key) return std::nullopt;
    const Type map = settled(Type::map(*key, value_of(call.types[0])));
    return Definition{{map, key_of(map)}, result(value_of(map)), body, nulls};
  };
}

/// With no side, the entries as they are.
auto listing(std::optional<size_t> side) {
  return [=](const Call& call) -> MaybeDefinition {
    if (call.size() != 1 || !is_map(call.types[0])) return std::nullopt;
    const Type map = settled(call.types[0]);
    const Type& entry = element_of(map);
    const auto body = [side](VectorCall& c) { return side ? side_of(c[0], *side) : c[0]; };
    return Definition{{map}, Type::list(side ? entry.fields()[*side].type : entry), body};
  };
}

}  // namespace

void check_keys(VectorCall& call, const Vector& maps) {
  const Vector& keys = elements_of(maps).children()[0];
  const RowComparator order(keys, keys);
  Selection places(0);
  call.for_each_row([&](uint32_t row) {
    places.resize(0);
    pick_all(entries_of(maps)[row], places);
    sort_places(places, order);
    if (!places.empty() && keys.is_null(places.end()[-1])) call.fail(row, Fault::kNullNotAllowed);
    const auto same = [&](uint32_t a, uint32_t b) { return order(a, b) == 0; };
    if (std::ranges::adjacent_find(places, same) != places.end()) {
      call.fail(row, Fault::kInvalidArgument);
    }
  });
}

void add_maps(Registry& registry) {
  const auto same = [](const Type& value) { return value; };
  const auto listed = [](const Type& value) { return Type::list(value); };
  const auto boolean = [](const Type& /*value*/) { return Type(TypeId::kBoolean); };
  registry.begin_topic("Maps");
  add_defined(registry, kMap, define_map);
  add_defined(registry, kFromEntries, define_from_entries);
  add_defined(registry, kSubscript, with_key(same, value_for_key, Nulls::kPropagated));
  add_defined(registry, kExtractValue, with_key(same, value_for_key, Nulls::kPropagated));
  add_defined(registry, kExtract, with_key(listed, look_up, Nulls::kStrict));
  add_defined(registry, kContains, with_key(boolean, has_key, Nulls::kStrict));
  add_defined(registry, kKeys, listing(0));
  add_defined(registry, kValues, listing(1));
  add_defined(registry, kEntries, listing(std::nullopt));
  registry.add_alias("element_at", kExtract.name);
}

}  // namespace swathe
