// Splits text into a list at a delimiter.
#include "functions/packed_text.h"
#include "functions/row_function.h"
#include "functions/text_topics.h"
#include "functions/unicode.h"
#include "vector/nested.h"
#include "vector/reshape.h"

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

/// Cuts all rows at once. A row of empty text has one part only if `splits_empty`.
Vector split_packed(const PackedText& text, Bytes delimiter, bool splits_empty) {
  ByteMarks ends = text.find(delimiter);
  ends.add_before(text.later_starts());
  const Array<uint32_t> places = ends.places();
  const Array<String> parts(ends.count());
  const Array<ListEntry> lists(text.row_count());
  vectorized([&, bytes = text.data(), out = parts.data(), count = parts.size()] {
    const uint32_t* const part_ends = places.data();
    const uint32_t more = delimiter.size - 1;
    for (uint32_t i = 0, begin = 0; i < count; ++i) {
      const uint32_t end = part_ends[i];
      out[i] = padded_string(bytes + begin, end - begin);
      begin = end + 1 + more * (bytes[end] != 0);
    }
    for (uint32_t row = 0, first = 0; row < lists.size(); ++row) {
      const uint32_t next = ends.count_before(text.end(row) + 1);
      lists[row] = {first, (next - first) * (splits_empty | (text.end(row) > text.begin(row)))};
      first = next;
    }
  });
  Vector elements = Vector::view(parts);
  elements.set_heap({text.memory()});
  return Vector::list(lists, std::move(elements));
}

/// Has a quicker way for a constant delimiter.
class SplitFunction final : public RowFunction {
 public:
  using RowFunction::RowFunction;

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    const Vector& delimiter = arguments[1];
    if (arguments.size() == 2 && size > 1 && delimiter.is_constant() && !delimiter.is_null(0) &&
        PackedText::can_find(*delimiter.data<String>())) {
      const Vector text = flatten(arguments[0]);
      const TextInput input{text.data<String>()};
      if (const std::optional<PackedText> packed = PackedText::pack({&input, 1}, size)) {
        const bool splits_empty = signature().name == kSplit.name;
        Vector lists = split_packed(*packed, *delimiter.data<String>(), splits_empty);
        return with_nulls(std::move(lists), text.validity_memory());
      }
    }
    return RowFunction::apply(arguments, size, faults);
  }
};

}  // namespace

void add_splitting(Registry& registry) {
  const Type text = TypeId::kText, list = Type::list(text);
  add_row_function<SplitFunction>(registry, kToArray, {text, text, text}, 2, list,
                                  {string_to_array, RowCode::kSeesNulls, never_fails});
  add_row_function<SplitFunction>(registry, kSplit, {text, text}, 2, list,
                                  {string_split, RowCode::kStrict, never_fails});
  registry.add_alias("split", kSplit.name);
  registry.add_alias("str_split", kSplit.name);
}

}  // namespace swathe
