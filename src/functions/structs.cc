// Making structs and reading their fields. Neither copies a value.
#include "base/names.h"
#include "functions/lists.h"

namespace swathe {
namespace {

constexpr FunctionInfo kPack{"struct_pack", "A struct, also written `{'name': x, ...}`.",
                             "struct_pack(a := 1, b := 'x')", "(1,x)"};
constexpr FunctionInfo kRow{"row", "A struct whose fields are named f1, f2 and so on.",
                            "ROW(1, NULL, 'a b')", "(1,,\"a b\")"};
constexpr FunctionInfo kExtract{"struct_extract", "`s.name`: a field, by its name or position.",
                                "struct_extract({'a': 1, 'b': 2}, 'b')", "2"};
constexpr FunctionInfo kSubscript{"subscript", "`s['name']` is the same.", "({'a': 1})['a']", "1"};

/// A quoted literal makes a field of text, whereas NULL leaves the type open.
Type field_type(const Call& call, size_t argument) {
  const Value* literal = call.literal(argument);
  const bool is_text = is_unknown(call.types[argument]) && !(literal && literal->is_null());
  return is_text ? TypeId::kText : call.types[argument];
}

/// With `named`, a literal name comes before each value.
MaybeDefinition define_struct(const Call& call, bool named) {
  const size_t stride = named ? 2 : 1;
  if (call.size() % stride != 0) return std::nullopt;
  std::vector<Type> parameters;
  std::vector<Field> fields;
  for (size_t i = 0; i < call.size(); i += stride) {
    if (named && !text_literal(call, i)) return std::nullopt;
    std::string name = named ? *text_literal(call, i) : default_field_name(i);
    if (std::ranges::count(fields, name, &Field::name) > 0) {
      throw SqlError(ErrorCode::kDuplicateColumn, "the field \"{}\" is given twice", name);
    }
    if (named) parameters.emplace_back(TypeId::kText);
    fields.push_back({std::move(name), parameters.emplace_back(field_type(call, i + stride - 1))});
  }
  const auto body = [stride](VectorCall& c) {
    std::vector<Vector> values;
    for (size_t i = stride - 1; i < c.arguments().size(); i += stride) values.push_back(c[i]);
    return Vector::structure(c.size(), std::move(values));
  };
  return Definition{
      std::move(parameters), Type::structure(std::move(fields)), body, Nulls::kOwn, false, 1};
}

size_t field_named_by(const Type& type, const Value& key) {
  const std::span<const Field> fields = type.fields();
  if (key.type().is_integer()) {
    if (key.as_integer() >= 1 && key.as_integer() <= std::ssize(fields))
      return key.as_integer() - 1;
    throw SqlError(ErrorCode::kUnknownColumn, "{} has no field number {}", type.to_string(),
                   format_value(key));
  }
  if (const std::optional<size_t> found = find_field(type, key.as_text())) return *found;
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  throw SqlError(ErrorCode::kUnknownColumn, "{} has no field named \"{}\"", type.to_string(),
                 key.as_text())
      .with_suggestion(closest_name(key.as_text(), names));
}

MaybeDefinition define_extract(const Call& call) {
  if (call.size() != 2 || !is_struct(call.types[0])) return std::nullopt;
  const Value* key = call.literal(1);
  if (!text_literal(call, 1) && !(key && !key->is_null() && key->type().is_integer())) {
    throw SqlError(ErrorCode::kTypeMismatch,
                   "a struct's field must be given by a literal name or position");
  }
  const Type type = settled(call.types[0]);
  const size_t index = field_named_by(type, *key);
  return Definition{.parameters = {type, settled(call.types[1])},
                    .result = type.fields()[index].type,
                    .body = [index](VectorCall& c) { return c[0].children()[index]; },
                    .nulls = Nulls::kPropagated,
                    .cost = 1};
}

}  // namespace

void add_structs(Registry& registry) {
  registry.begin_topic("Structs");
  add_defined(registry, kPack, [](const Call& call) { return define_struct(call, true); });
  add_defined(registry, kRow, [](const Call& call) { return define_struct(call, false); });
  add_defined(registry, kExtract, define_extract);
  add_defined(registry, kSubscript, define_extract);
}

}  // namespace swathe
