#include "functions/nested_types.h"

#include "base/names.h"
#include "functions/coercion.h"

namespace swathe {
namespace {

using enum CastContext;

bool is_anonymous(const Type& structure) {
  size_t position = 0;
  return std::ranges::all_of(structure.fields(), [&](const Field& field) {
    return field.name == default_field_name(position++);
  });
}

/// A quoted literal within a list or struct is already text, but may still be stored as anything.
std::optional<CastContext> part_context(const Type& from, const Type& to) {
  const std::optional<CastContext> context = cast_context(from, to);
  return context == kExplicit && from.id() == TypeId::kText ? kAssignment : context;
}

/// The stricter of the two, if there are both.
std::optional<CastContext> both(std::optional<CastContext> a, std::optional<CastContext> b) {
  return a && b ? std::max(a, b) : std::nullopt;
}

std::optional<CastContext> between_structs(const Type& from, const Type& to) {
  const std::optional<FieldMatch> match = match_fields(from, to);
  if (!match) return std::nullopt;
  std::optional<CastContext> context = match->context;
  for (size_t i = 0; i < to.fields().size(); ++i) {
    if (const auto source = match->sources[i]) {
      context = both(context, part_context(from.fields()[*source].type, to.fields()[i].type));
    }
  }
  return context;
}

std::optional<CastContext> from_struct_to_map(const Type& from, const Type& to) {
  std::optional<CastContext> context = both(kAssignment, part_context(TypeId::kText, key_of(to)));
  for (const Field& field : from.fields()) {
    context = both(context, part_context(field.type, value_of(to)));
  }
  return context;
}

std::optional<Type> common_struct(const Type& a, const Type& b) {
  if (is_anonymous(a) && !is_anonymous(b)) return common_struct(b, a);
  const std::optional<FieldMatch> match = match_fields(b, a);
  if (!match || match->context != kImplicit) return std::nullopt;
  std::vector<Field> fields;
  for (const Field& field : a.fields()) {
    const auto type = common_type(field.type, b.fields()[*match->sources[fields.size()]].type);
    if (!type) return std::nullopt;
    fields.push_back({field.name, *type});
  }
  return Type::structure(std::move(fields));
}

}  // namespace

Type settled(const Type& type) {
  if (is_unknown(type)) return TypeId::kText;
  if (is_list(type)) return Type::list(settled(element_of(type)));
  if (is_map(type)) return Type::map(settled(key_of(type)), settled(value_of(type)));
  if (!is_struct(type)) return type;
  std::vector<Field> fields;
  for (const Field& field : type.fields()) fields.push_back({field.name, settled(field.type)});
  return Type::structure(std::move(fields));
}

std::string default_field_name(size_t position) { return fmt::format("f{}", position + 1); }

std::optional<size_t> find_field(const Type& structure, std::string_view name) {
  const std::span<const Field> fields = structure.fields();
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(fields, [&](const Field& f) { return same_name(f.name, name); });
  }
  return found == fields.end() ? std::nullopt : std::optional<size_t>(found - fields.begin());
}

std::optional<FieldMatch> match_fields(const Type& from, const Type& to) {
  const size_t count = from.fields().size();
  FieldMatch match{std::vector<std::optional<size_t>>(to.fields().size()),
                   count == to.fields().size() ? kImplicit : kAssignment};
  size_t named = 0;
  for (; named < count; ++named) {
    const std::optional<size_t> target = find_field(to, from.fields()[named].name);
    if (!target || match.sources[*target]) break;
    match.sources[*target] = named;
  }
  if (named == count) return match;
  if (count != to.fields().size()) return std::nullopt;
  for (size_t i = 0; i < count; ++i) match.sources[i] = i;
  const bool alike = std::ranges::equal(from.fields(), to.fields(), {}, &Field::name, &Field::name);
  match.context = alike || is_anonymous(from) || is_anonymous(to) ? kImplicit : kExplicit;
  return match;
}

std::optional<CastContext> nested_cast_context(const Type& from, const Type& to) {
  if (is_struct(from) && is_map(to)) return from_struct_to_map(from, to);
  if (from.id() != to.id()) return std::nullopt;
  if (is_struct(from)) return between_structs(from, to);
  return part_context(element_of(from), element_of(to));
}

std::optional<Type> common_nested_type(const Type& a, const Type& b) {
  if (a.id() != b.id()) return std::nullopt;
  if (is_struct(a)) return common_struct(a, b);
  const std::optional<Type> element = common_type(element_of(a), element_of(b));
  if (!element) return std::nullopt;
  return is_list(a) ? Type::list(*element)
                    : Type::map(element->fields()[0].type, element->fields()[1].type);
}

}  // namespace swathe
