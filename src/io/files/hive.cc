#include "io/files/hive.h"

#include <charconv>
#include <set>

#include "base/names.h"
#include "functions/function.h"
#include "io/utf8.h"

namespace swathe {
namespace {

constexpr std::string_view kHiveNull = "__HIVE_DEFAULT_PARTITION__";
/// Some writers' NULL, which is taken for one only where it cannot be text.
constexpr std::string_view kPlainNull = "NULL";

std::string unescape(std::string_view text, const InputFile& file) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const char* digits = text.data() + i + 1;
    uint8_t byte = 0;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  if (is_utf8(plain)) return plain;
  throw SqlError(ErrorCode::kInvalidEncoding, "a folder of \"{}\" is not named in UTF-8",
                 file.path())
      .with_hint("hive_partitioning => false ignores the folders' names");
}

std::optional<Value> cast(const Value& value, const Type& to) {
  if (value.type() == to) return value;
  const FunctionPtr function = resolve_cast(value.type(), to, CastContext::kExplicit);
  Value result;
  if (function && function->apply_row({&value, 1}, result) == Fault::kNone) return result;
  return std::nullopt;
}

/// Other writers pad: 2.0 for a whole DOUBLE, and a timestamp to all its fractional digits.
std::string_view without_padding(const Type& type, std::string_view text) {
  if (type.id() == TypeId::kDouble && text.ends_with(".0")) text.remove_suffix(2);
  if (type.id() == TypeId::kTimestamp && text.find('.') != text.npos) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  return text;
}

/// Whether the type gives back each of the texts, and keeps them apart.
bool spells_all(const Type& type, const std::set<std::string>& texts) {
  std::set<std::string_view> seen;
  return std::ranges::all_of(texts, [&](const std::string& text) {
    // Words such as "infinity" and "NaN" are more likely to be text.
    if (type.id() != TypeId::kBoolean && text.find_first_of("0123456789") == text.npos)
      return false;
    const std::optional<Value> value = cast(Value::text(text), type);
    const std::string_view plain = without_padding(type, text);
    return value && cast(*value, TypeId::kText) == Value::text(std::string(plain)) &&
           seen.insert(plain).second;
  });
}

}  // namespace

Type HiveColumn::guess_type() const {
  std::set<std::string> distinct;
  for (const std::optional<std::string>& text : texts) {
    if (text && *text != kPlainNull) distinct.insert(*text);
  }
  for (const Type type :
       {TypeId::kBigInt, TypeId::kDouble, TypeId::kDate, TypeId::kTimestamp, TypeId::kBoolean}) {
    if (!distinct.empty() && spells_all(type, distinct)) return type;
  }
  return TypeId::kText;
}

Value HiveColumn::value(size_t file, const Type& type) const {
  const std::optional<std::string>& text = texts[file];
  if (!text || (*text == kPlainNull && type.id() != TypeId::kText)) return Value::null(type);
  if (const std::optional<Value> value = cast(Value::text(*text), type)) return *value;
  throw SqlError(ErrorCode::kInvalidText, "its folder's \"{}\" is not a valid {}", *text,
                 type.to_string());
}

std::vector<HiveColumn> find_hive_columns(std::span<const InputFile> files) {
  std::vector<HiveColumn> columns;
  for (size_t i = 0; i < files.size(); ++i) {
    std::string_view rest = files[i].path();
    for (size_t slash; (slash = rest.find('/')) != rest.npos; rest.remove_prefix(slash + 1)) {
      const std::string_view folder = rest.substr(0, slash);
      const size_t equals = folder.find('=');
      if (equals == 0 || equals == folder.npos) continue;
      const std::string name = unescape(folder.substr(0, equals), files[i]);
      auto column = std::ranges::find_if(columns, [&](auto& c) { return same_name(c.name, name); });
      if (column == columns.end()) {
        column = columns.insert(column, HiveColumn{name});
        column->texts.resize(files.size());
      }
      const std::string_view text = folder.substr(equals + 1);
      column->texts[i] = text == kHiveNull ? std::nullopt : std::optional(unescape(text, files[i]));
    }
  }
  return columns;
}

}  // namespace swathe
