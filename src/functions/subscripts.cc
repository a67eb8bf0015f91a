// Subscripts and slices of lists and of text. A slice shares its list's elements.
#include "functions/lists.h"
#include "kernel/slice.h"

namespace swathe {
namespace {

constexpr FunctionInfo kSubscript{
    "subscript", "`x[i]`: an element, counting from 1, or NULL. Of text, a character.",
    "(ARRAY[4, 5, 6])[2]", "5"};
constexpr FunctionInfo kSlice{"slice", "`x[a:b]`: the elements, or characters, from a to b.",
                              "(ARRAY[4, 5, 6])[2:]", "{5,6}"};
constexpr FunctionInfo kExtract{"list_extract", "Like `x[i]`, with -1 for the last element.",
                                "list_extract(ARRAY[4, 5, 6], -1)", "6"};
constexpr FunctionInfo kListSlice{"list_slice", "Like `x[a:b]`, with -1 for the last element.",
                                  "list_slice(ARRAY[4, 5, 6], -2, -1)", "{5,6}"};
constexpr FunctionInfo kTrim{"trim_array", "Without the last n elements, which must be there.",
                             "trim_array(ARRAY[4, 5, 6], 1)", "{4,5}"};

Vector pick_element(VectorCall& call, bool from_end) {
  const int64_t* positions = call.integers(1);
  const std::span<const ListEntry> lists = entries_of(call[0]);
  const Selection places(call.size(), 0);
  const Array<uint8_t> found(call.size(), 0);
  call.for_each_row([&](uint32_t row) {
    const Stretch one = find_stretch(lists[row].size, positions[row], positions[row], from_end);
    if (one.begin < one.end) found[row] = 1, places[row] = lists[row].offset + one.begin;
  });
  return gather_or_null(elements_of(call[0]), places, found);
}

/// The part of each list that `stretch_of(row, size)` names.
template <class F>
Vector cut_lists(VectorCall& call, F stretch_of) {
  const std::span<const ListEntry> lists = entries_of(call[0]);
  const Array<ListEntry> parts(call.size(), {});
  call.for_each_row([&](uint32_t row) {
    const Stretch part = stretch_of(row, lists[row].size);
    parts[row] = {lists[row].offset + part.begin, part.end - part.begin};
  });
  return Vector::list(parts, elements_of(call[0]));
}

/// Whether so many numbers follow the first argument. As in PostgreSQL, fractions are rounded.
bool has_positions(const Call& call, size_t count) {
  const auto is_position = [](const Type& type) { return type.is_numeric() || is_unknown(type); };
  return call.size() == 1 + count && std::ranges::all_of(call.types.subspan(1), is_position);
}

FunctionPtr on_text(const FunctionInfo& info, const Call& call, const Loop& loop) {
  if (!fits(call.types[0], TypeId::kText)) return nullptr;
  std::vector<Type> parameters(call.size(), TypeId::kBigInt);
  parameters[0] = TypeId::kText;
  return make_function({.name = info.name,
                        .parameters = std::move(parameters),
                        .result = TypeId::kText,
                        .cost = kTextCost},
                       {{loop}});
}

FunctionPtr resolve_subscript(const FunctionInfo& info, const Call& call, bool from_end) {
  if (!has_positions(call, 1)) return nullptr;
  if (!is_list(call.types[0]))
    return on_text(info, call, kLoop<TextSlice, String(String, int64_t)>);
  const Type type = settled(call.types[0]);
  const auto body = [from_end](VectorCall& c) { return pick_element(c, from_end); };
  return make_function(info.name, {.parameters = {type, TypeId::kBigInt},
                                   .result = element_of(type),
                                   .body = body,
                                   .nulls = Nulls::kPropagated,
                                   .cost = kDivisionCost});
}

FunctionPtr resolve_slice(const FunctionInfo& info, const Call& call, bool from_end) {
  const Type number = TypeId::kBigInt;
  if (!has_positions(call, 2)) return nullptr;
  const Type& type = call.types[0];
  if (!is_list(type))
    return on_text(info, call, kLoop<TextSlice, String(String, int64_t, int64_t)>);
  const auto body = [from_end](VectorCall& c) {
    return cut_lists(c, [=, first = c.integers(1), last = c.integers(2)](uint32_t row, uint32_t n) {
      return find_stretch(n, first[row], last[row], from_end);
    });
  };
  return make_function(info.name, Definition{{type, number, number}, type, body});
}

MaybeDefinition define_trim(const Call& call) {
  const std::optional<Type> type = first_list(call);
  if (!type || !ends_with(call, 1, {TypeId::kBigInt})) return std::nullopt;
  const auto body = [](VectorCall& c) {
    return cut_lists(c, [&, counts = c.integers(1)](uint32_t row, uint32_t size) {
      if (counts[row] >= 0 && counts[row] <= size) return Stretch{0, size - uint32_t(counts[row])};
      c.fail(row, Fault::kSubscriptOutOfRange);
      return Stretch{};
    });
  };
  return Definition{{*type, TypeId::kBigInt}, *type, body, Nulls::kStrict, true};
}

}  // namespace

void add_subscripts(Registry& registry) {
  registry.add(kSubscript, [](const Call& c) { return resolve_subscript(kSubscript, c, false); });
  registry.add(kSlice, [](const Call& c) { return resolve_slice(kSlice, c, false); });
  registry.add(kExtract, [](const Call& c) { return resolve_subscript(kExtract, c, true); });
  registry.add(kListSlice, [](const Call& c) { return resolve_slice(kListSlice, c, true); });
  add_defined(registry, kTrim, define_trim);
  registry.add_alias("array_extract", kExtract.name);
  registry.add_alias("list_element", kExtract.name);
  registry.add_alias("array_slice", kListSlice.name);
}

}  // namespace swathe
