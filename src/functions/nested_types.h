// Takes list, struct, map and JSON types apart, and says which of them convert to which.
#pragma once

#include "functions/function.h"

namespace swathe {

inline bool is_list(const Type& type) { return type.id() == TypeId::kList; }
inline bool is_map(const Type& type) { return type.id() == TypeId::kMap; }
inline bool is_struct(const Type& type) { return type.id() == TypeId::kStruct; }
inline bool is_json(const Type& type) { return type.id() == TypeId::kJson; }

/// A list's element, or a map's entry.
inline const Type& element_of(const Type& type) { return type.fields()[0].type; }
inline const Type& key_of(const Type& map) { return element_of(map).fields()[0].type; }
inline const Type& value_of(const Type& map) { return element_of(map).fields()[1].type; }

/// The same with TEXT in place of what is unknown, at any depth. `[]` and `[NULL]` are lists of
/// unknown elements until their context gives them a type.
Type settled(const Type& type);

/// The name of a field that was given none, counting from zero: f1, f2 and so on.
std::string default_field_name(size_t position);

/// The field of that exact name, or else the first of that name in any letter case.
std::optional<size_t> find_field(const Type& structure, std::string_view name);

/// How a cast fills one struct from another.
struct FieldMatch {
  /// For each field of the result, the field that it comes from. Any other is NULL.
  std::vector<std::optional<size_t>> sources;
  CastContext context;
};

/// By name if every field has a namesake, and otherwise by position.
std::optional<FieldMatch> match_fields(const Type& from, const Type& to);

/// cast_context() and common_type() for two types that are both nested.
std::optional<CastContext> nested_cast_context(const Type& from, const Type& to);
std::optional<Type> common_nested_type(const Type& a, const Type& b);

}  // namespace swathe
