// Making JSON from other values. The parts of one kind are converted together, and then joined.
#include "functions/json.h"
#include "functions/text_reader.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr JsonFunctionInfo kToJson{
    {"to_json", "Any value as JSON. Lists become arrays, and structs and maps objects.",
     "to_json({'b': [1, NULL], 'a': 'x'})", "{\"b\":[1,null],\"a\":\"x\"}"},
    {"to_jsonb", "The same.", "to_jsonb({'b': 1, 'a': 'x'})", "{\"a\": \"x\", \"b\": 1}"}};
constexpr JsonFunctionInfo kBuildObject{
    {"json_build_object", "An object from keys and values in turn.",
     "json_build_object('a', 1, 'b', NULL)", "{\"a\" : 1, \"b\" : null}"},
    {"jsonb_build_object", "The same.", "jsonb_build_object('b', 1, 'a', 2)",
     "{\"a\": 2, \"b\": 1}"}};
constexpr JsonFunctionInfo kBuildArray{
    {"json_build_array", "An array of the arguments.", "json_build_array(1, 'a', NULL)",
     "[1, \"a\", null]"},
    {"jsonb_build_array", "The same.", "jsonb_build_array()", "[]"}};

/// ISO 8601 has a T before the time, and minutes in the offset.
void write_timestamp(std::string_view text, bool zoned, TextColumn& out) {
  const size_t space = text.find(' ');
  if (space == text.npos) return write_json_string(text, out);
  const size_t end = std::min(text.find(' ', space + 1), text.size());
  const std::string_view time = text.substr(space + 1, end - space - 1);
  const bool whole_hours = zoned && time.size() - time.find_first_of("+-") == 3;
  out << '"' << text.substr(0, space) << 'T' << time << (whole_hours ? ":00" : "")
      << text.substr(end) << '"';
}

/// `text` is the value's cast to text.
void write_scalar(const Type& type, std::string_view text, TextColumn& out) {
  if (is_timestamp(type)) return write_timestamp(text, type.id() == TypeId::kTimestampTz, out);
  const bool is_number = type.is_numeric() && TextReader::is_digit(text.back());
  if (!is_number && type.id() != TypeId::kBoolean) return write_json_string(text, out);
  out << text;
}

/// Converts vectors of one type.
class Converter {
 public:
  explicit Converter(Type type) : type_(std::move(type)) {
    for (const Field& part : (is_map(type_) ? element_of(type_) : type_).fields()) {
      parts_.emplace_back(part.type);
    }
    if (!type_.is_nested()) to_text_ = resolve_cast(type_, TypeId::kText, CastContext::kExplicit);
  }

  /// Flat, and with `null` for NULL. It never fails.
  Vector convert(VectorCall& call, const Vector& values) const {
    if (!type_.is_nested()) {
      const Vector texts = flatten(call.apply(*to_text_, values));
      if (!texts.validity() && (is_exact_number(type_) || is_json(type_))) return texts;
      return each(texts, [&](uint32_t row, TextColumn& out) {
        if (!is_json(type_)) return write_scalar(type_, text_at(texts, row), out);
        out << text_at(texts, row);
      });
    }
    if (is_struct(type_)) return convert_structs(call, values);
    const Vector lists = trim_lists(values);
    const std::vector<Vector> parts =
        convert_parts(call, is_map(type_) ? elements_of(lists) : lists);
    return each(lists, [&](uint32_t row, TextColumn& out) {
      const auto [offset, size] = entries_of(lists)[row];
      out << (is_map(type_) ? '{' : '[');
      for (uint32_t i = offset; i < offset + size; ++i) {
        if (i > offset) out << ',';
        if (is_map(type_)) write_key(text_at(parts[0], i), out) << ':';
        out << text_at(parts.back(), i);
      }
      out << (is_map(type_) ? '}' : ']');
    });
  }

  /// A key is a string, whatever it was made from.
  static TextColumn& write_key(std::string_view json, TextColumn& out) {
    if (json.starts_with('"')) return out << json;
    write_json_string(json, out);
    return out;
  }

 private:
  template <class F>
  static Vector each(const Vector& values, F write) {
    TextColumn out;
    for (uint32_t row = 0; row < values.size(); ++row) {
      values.is_null(row) ? void(out << "null") : write(row, out);
      out.end_value();
    }
    return std::move(out).finish();
  }

  std::vector<Vector> convert_parts(VectorCall& call, const Vector& nested) const {
    std::vector<Vector> parts;
    for (const Vector& child : nested.children()) {
      parts.push_back(parts_[parts.size()].convert(call, child));
    }
    return parts;
  }

  Vector convert_structs(VectorCall& call, const Vector& structs) const {
    const std::vector<Vector> fields = convert_parts(call, structs);
    TextColumn before;
    for (const Field& field : type_.fields()) {
      write_json_string(field.name, before << (before.size() > 0 ? "," : ""));
      (before << ':').end_value();
    }
    const Vector labels = std::move(before).finish();
    return each(structs, [&](uint32_t row, TextColumn& out) {
      out << '{';
      for (size_t i = 0; i < fields.size(); ++i) {
        out << text_at(labels, i) << text_at(fields[i], row);
      }
      out << '}';
    });
  }

  Type type_;
  FunctionPtr to_text_;
  std::vector<Converter> parts_;
};

/// Only JSON as it was written can have a number that is too long for JSONB.
bool holds_plain_json(const Type& type) {
  return type == TypeId::kJson ||
         std::ranges::any_of(type.fields(), holds_plain_json, &Field::type);
}

MaybeDefinition define_build(const Call& call, const Type& result, bool object) {
  if (object && call.size() % 2 != 0) {
    throw SqlError(ErrorCode::kInvalidArgument, "an object needs a value for each key");
  }
  std::vector<Type> parameters;
  std::vector<Converter> converters;
  bool can_fail = false;
  for (size_t i = 0; i < call.size(); ++i) {
    const Type& type = parameters.emplace_back(settled(call.types[i]));
    const bool is_key = object && i % 2 == 0;
    if (is_key && (type.is_nested() || is_json(type))) {
      throw SqlError(ErrorCode::kInvalidArgument, "a key cannot be of type {}", type.to_string());
    }
    can_fail |= is_key ? !text_literal(call, i) : holds_plain_json(type);
    converters.emplace_back(type);
  }
  const auto body = [=](VectorCall& c) {
    std::vector<Vector> parts;
    for (const Vector& x : c.arguments()) parts.push_back(converters[parts.size()].convert(c, x));
    const Vector texts = write_rows(c, [&](uint32_t row, TextColumn& out) {
      out << (object ? '{' : '[');
      for (size_t i = 0; i < parts.size(); ++i) {
        if (i > 0) out << ", ";
        if (object && c[i].is_null(row)) c.fail(row, Fault::kInvalidArgument);
        if (object) Converter::write_key(text_at(parts[i++], row), out) << " : ";
        out << text_at(parts[i], row);
      }
      out << (object ? '}' : ']');
    });
    return result == Type::jsonb() ? normalize_json(c, texts) : texts;
  };
  return Definition{std::move(parameters), result, body, Nulls::kOwn, can_fail, 4 * kLibraryCost};
}

/// A second argument says whether the outermost items go on lines of their own.
MaybeDefinition define_in_lines(const Call& call) {
  if (!ends_with(call, 1, {TypeId::kBoolean}) || !call.types[0].is_nested()) return std::nullopt;
  const Type type = settled(call.types[0]);
  const auto body = [converter = Converter(type)](VectorCall& c) {
    const Vector texts = converter.convert(c, c[0]);
    return write_rows(c, [&, in_lines = c.integers(1)](uint32_t row, TextColumn& out) {
      const std::string_view text = text_at(texts, row);
      const char* written = text.begin();
      for (JsonItems items(text); in_lines[row] && items.next() && items.value().end()[0] == ',';) {
        const char* end = items.value().end() + 1;
        out << std::string_view(std::exchange(written, end), end) << "\n ";
      }
      out << std::string_view(written, text.end());
    });
  };
  return Definition{{type, TypeId::kBoolean}, TypeId::kJson, body};
}

}  // namespace

Definition define_to_json(const Type& from, const Type& to) {
  const bool normalizes = to == Type::jsonb();
  const auto body = [converter = Converter(from), normalizes](VectorCall& call) {
    const Vector texts = converter.convert(call, call[0]);
    return normalizes ? normalize_json(call, texts) : texts;
  };
  return {{from}, to, body, Nulls::kStrict, normalizes && holds_plain_json(from), 4 * kLibraryCost};
}

void add_json_builders(Registry& registry) {
  add_json_pair(registry, kToJson, [](const Call& call, const Type& named) {
    return call.size() == 1 ? define_to_json(settled(call.types[0]), named) : MaybeDefinition();
  });
  add_defined(registry, kToJson[0], define_in_lines);
  add_json_pair(registry, kBuildObject, [](const Call& call, const Type& named) {
    return define_build(call, named, true);
  });
  add_json_pair(registry, kBuildArray, [](const Call& call, const Type& named) {
    return define_build(call, named, false);
  });
  registry.add_alias("row_to_json", kToJson[0].name);
  registry.add_alias("array_to_json", kToJson[0].name);
  registry.add_alias("json_object", kBuildObject[0].name);
  registry.add_alias("json_array", kBuildArray[0].name);
}

}  // namespace swathe
