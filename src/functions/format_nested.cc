// Writes lists, structs and maps. Their parts are cast to text together, and then joined.
#include "base/names.h"
#include "functions/nested_text.h"
#include "functions/text_reader.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// How a container writes its parts.
struct Style {
  std::string_view special;  ///< A part with one of these, or with a space, is quoted.
  std::string_view null;
  bool doubles_quotes;  ///< Rather than putting a backslash before them.
};

constexpr Style kListStyle{"{},\"\\", "NULL", false};
constexpr Style kStructStyle{"(),\"\\", "", true};
constexpr Style kMapStyle{"{}()[],=:\"'\\", "NULL", false};

void write_part(const Vector& texts, uint32_t row, const Style& style, TextColumn& out) {
  if (texts.is_null(row)) {
    out << style.null;
    return;
  }
  const std::string_view text = text_at(texts, row);
  const auto is_special = [&](char c) {
    return !TextReader::is_digit(c) && !TextReader::is_letter(c) &&
           (TextReader::is_space(c) || style.special.find(c) != style.special.npos);
  };
  if (!text.empty() && !(text.size() == style.null.size() && same_name(text, style.null)) &&
      std::ranges::none_of(text, is_special)) {
    out << text;
    return;
  }
  out << '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out << (style.doubles_quotes ? c : '\\');
    out << c;
  }
  out << '"';
}

std::vector<Vector> texts_of(VectorCall& call, std::span<const FunctionPtr> casts,
                             std::span<const Vector> parts) {
  std::vector<Vector> texts;
  for (const Vector& part : parts) texts.push_back(flatten(call.apply(*casts[texts.size()], part)));
  return texts;
}

Vector write_lists(VectorCall& call, std::span<const FunctionPtr> casts) {
  const Vector lists = trim_lists(call[0]), texts = texts_of(call, casts, lists.children())[0];
  const bool of_lists = is_list(casts[0]->signature().parameters[0]);
  return write_rows(call, [&](uint32_t row, TextColumn& out) {
    const auto [offset, size] = entries_of(lists)[row];
    out << '{';
    for (uint32_t i = offset; i < offset + size; ++i) {
      if (i > offset) out << ',';
      if (of_lists && !texts.is_null(i)) {
        out << text_at(texts, i);
      } else {
        write_part(texts, i, kListStyle, out);
      }
    }
    out << '}';
  });
}

Vector write_structs(VectorCall& call, std::span<const FunctionPtr> casts) {
  const std::vector<Vector> fields = texts_of(call, casts, call[0].children());
  return write_rows(call, [&](uint32_t row, TextColumn& out) {
    out << '(';
    for (const Vector& field : fields) {
      if (&field != fields.data()) out << ',';
      write_part(field, row, kStructStyle, out);
    }
    out << ')';
  });
}

Vector write_maps(VectorCall& call, std::span<const FunctionPtr> casts) {
  const Vector maps = trim_lists(call[0]);
  const std::vector<Vector> sides = texts_of(call, casts, elements_of(maps).children());
  return write_rows(call, [&](uint32_t row, TextColumn& out) {
    const auto [offset, size] = entries_of(maps)[row];
    out << '{';
    for (uint32_t i = offset; i < offset + size; ++i) {
      if (i > offset) out << ", ";
      write_part(sides[0], i, kMapStyle, out);
      write_part(sides[1], i, kMapStyle, out << '=');
    }
    out << '}';
  });
}

Vector write_booleans(VectorCall& call) {
  return write_rows(call, [flags = call.integers(0)](uint32_t row, TextColumn& out) {
    out << (flags[row] ? 't' : 'f');
  });
}

}  // namespace

FunctionPtr part_to_text(const Type& type) {
  if (type.id() != TypeId::kBoolean)
    return resolve_cast(type, TypeId::kText, CastContext::kExplicit);
  return make_function("cast", Definition{{type}, TypeId::kText, write_booleans});
}

Definition define_nested_to_text(const Type& from) {
  std::vector<FunctionPtr> casts;
  for (const Field& part : (is_map(from) ? element_of(from) : from).fields()) {
    casts.push_back(part_to_text(part.type));
  }
  const auto write = is_list(from) ? write_lists : is_map(from) ? write_maps : write_structs;
  return {.parameters = {from},
          .result = TypeId::kText,
          .body = [write, casts](VectorCall& call) { return write(call, casts); },
          .cost = 4 * kLibraryCost};
}

}  // namespace swathe
