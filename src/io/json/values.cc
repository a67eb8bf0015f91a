#include "io/json/values.h"

#include <unordered_map>

#include "base/names.h"
#include "functions/coercion.h"
#include "functions/json_reader.h"
#include "functions/nested_types.h"
#include "functions/text_form.h"
#include "io/convert.h"
#include "vector/concatenate.h"
#include "vector/mask.h"
#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe::json {
namespace {

[[noreturn]] void fail_changed(const char* at) {
  throw Problem{at, ErrorCode::kIo, "the file changed while it was being read"};
}

SWATHE_KERNEL const char* skip_string(const char* at) {
  for (++at;; at += 2) {
    at = find_byte(at, [](ByteBlock c) { return (c == '"') | (c == '\\') | (c == 0); });
    if (*at == '"') return at + 1;
    if (*at == 0) fail_changed(at);
  }
}

const char* skip_container(const char* at) {
  for (size_t depth = 0;;) {
    // Brackets and braces differ in one bit.
    at = find_byte(at, [](ByteBlock c) {
      return (c == '"') | ((c | ' ') == '{') | ((c | ' ') == '}') | (c == 0);
    });
    if (*at == 0) fail_changed(at);
    if (*at == '"') {
      at = skip_string(at);
    } else if ((depth += (*at++ | ' ') == '{' ? 1 : -1) == 0) {
      return at;
    }
  }
}

/// The value at `at`, which moves to its end.
SWATHE_KERNEL Raw take_value(const char*& at) {
  const char* const start = at;
  if (*at == '"') {
    at = skip_string(at);
  } else if ((*at | ' ') == '{') {
    at = skip_container(at);
  } else {
    at = find_byte(at, [](ByteBlock c) { return (c <= ' ') | (c == ',') | ((c | ' ') == '}'); });
    if (at == start) fail_changed(at);
    if (*start == 'n') return {};
  }
  return {start, at};
}

/// Past spaces, and a comma or colon between them.
SWATHE_KERNEL const char* skip_mark(const char* at, char mark) {
  at = skip_spaces(at);
  return *at == mark ? skip_spaces(at + 1) : at;
}

Owner validity_of(std::span<const Raw> values) {
  if (std::ranges::none_of(values, &Raw::empty)) return nullptr;
  return generate_array(values.size(), [&](size_t i) -> uint8_t { return !values[i].empty(); })
      .memory();
}

/// None unless `parse(value, out)` succeeds for all.
template <class T, class Parse>
std::optional<Vector> parse_all(std::span<const Raw> values, const Type& type, Parse parse) {
  const Array<T> slots(values.size());
  T* out = slots.data();
  for (const Raw value : values) {
    *out = 0;
    if (!value.empty() && !parse(value, *out)) return std::nullopt;
    ++out;
  }
  Vector result = Vector::view(slots);
  if (!type.is_integer_backed()) return result;
  result.set_range(measure_range(result));
  return type.range().contains(result.range()) ? std::optional(narrow(result)) : std::nullopt;
}

/// A short number without an exponent, as `digits` with `scale` of them after the point.
SWATHE_KERNEL bool parse_plain_number(Raw text, int64_t& digits, int& scale) {
  const bool negative = text[0] == '-';
  text.remove_prefix(negative);
  if (text.size() > kByteBlock) return false;
  const uint32_t others =
      bytes_where(text.data(), [](ByteBlock c) { return (c < '0') | (c > '9'); }) &
      ((1U << text.size()) - 1);
  const size_t point = std::countr_zero(others | 1U << text.size());
  digits = static_cast<int64_t>(value_of_digits(text.data(), point));
  scale = 0;
  if (others != 0) {
    if (others != 1U << point || text[point] != '.') return false;
    scale = static_cast<int>(text.size() - point - 1);
    digits = digits * kPowersOfTen<int64_t>[scale] +
             static_cast<int64_t>(value_of_digits(&text[point] + 1, scale));
  }
  digits = negative ? -digits : digits;
  return true;
}

SWATHE_KERNEL bool parse_exact(Raw text, int wanted_scale, int64_t& out) {
  int scale = 0;
  if (!parse_plain_number(text, out, scale)) {
    return wanted_scale == 0 && parse_integer(text, out) == Fault::kNone;
  }
  return scale <= wanted_scale && wanted_scale <= 18 &&
         !__builtin_mul_overflow(out, kPowersOfTen<int64_t>[wanted_scale - scale], &out);
}

SWATHE_KERNEL bool parse_double(Raw text, double& out) {
  int64_t digits = 0;
  int scale = 0;
  if (!parse_plain_number(text, digits, scale) || digits == 0) {
    return parse_floating(text, out) == Fault::kNone;
  }
  // Both are exact, or else the divisor is 1, so there is just one rounding.
  out = static_cast<double>(digits) / static_cast<double>(kPowersOfTen<int64_t>[scale]);
  return true;
}

SWATHE_KERNEL bool parse_ticks(Raw quoted, const Type& type, int64_t& out) {
  if (quoted[0] != '"') return false;
  const Moment moment = parse_moment(quoted.substr(1, quoted.size() - 2));
  if (type.id() == TypeId::kDate) {
    out = moment.seconds / kSecondsPerDay;
    return moment.kind == Moment::Kind::kDate;
  }
  const bool nanos = type.scale() == 9;
  if (nanos ? !moment.fits_nanoseconds() : moment.nanoseconds % 1000 != 0) return false;
  out = moment.seconds * kPowersOfTen<int64_t>[type.scale()] +
        moment.nanoseconds / (nanos ? 1 : 1000);
  return moment.kind != Moment::Kind::kNone &&
         (moment.kind == Moment::Kind::kZoned) == (type.id() == TypeId::kTimestampTz);
}

bool holds_non_finite(const Shape* shape) {
  return shape &&
         (shape->seen & Shape::kNonFinite || holds_non_finite(shape->elements.get()) ||
          holds_non_finite(shape->map_values.get()) ||
          std::ranges::any_of(shape->members, [](const Shape& s) { return holds_non_finite(&s); }));
}

/// A value of type JSON must be strictly that, so NaN and Infinity get quotes.
std::string_view quote_non_finite(Raw value, std::string& buffer) {
  buffer.clear();
  for (const char* at = value.begin(); at < value.end();) {
    const char* const start = at;
    const bool non_finite = *at == 'N' || at[*at == '-'] == 'I';
    non_finite || *at == '"' ? void(take_value(at)) : void(++at);
    buffer.append(non_finite, '"').append(start, at).append(non_finite, '"');
  }
  return buffer;
}

/// Writers give a column of integers a point when it has gaps: 7.0.
Raw without_zero_fraction(Raw number) {
  const size_t last = number.find_last_not_of('0');
  return last != number.npos && number[last] == '.' ? number.substr(0, last) : number;
}

}  // namespace

Raw take_record(const char*& at) {
  const Raw record = take_value(at);
  at = skip_to_record(skip_mark(at, ','));
  return record;
}

Members::Members(std::span<const Field> fields, const Shape* shape) : shapes_(fields.size()) {
  if (shape) keys_ = shape->keys;
  fields_.resize(keys_.size(), Keys::kMissing);
  for (const bool exact : {true, false}) {
    for (size_t field = 0; field < fields.size() && shape; ++field) {
      if (shapes_[field]) continue;
      size_t key = keys_.find(fields[field].name);
      for (size_t other = 0; !exact && key == Keys::kMissing && other < keys_.size(); ++other) {
        if (same_name(keys_.name(other), fields[field].name)) key = other;
      }
      if (shape->map_values && key == Keys::kMissing) {
        key = keys_.add(fields[field].name);
        fields_.push_back(Keys::kMissing);
      }
      if (key == Keys::kMissing || fields_[key] != Keys::kMissing) continue;
      fields_[key] = field;
      shapes_[field] = shape->map_values ? shape->map_values.get() : &shape->members[key];
    }
  }
}

void Members::take_record(const char*& at, Raw* values, size_t stride) const {
  if (*at == '{') {
    at = skip_to_record(skip_mark(split(at, values, stride), ','));
  } else if (const Raw record = json::take_record(at); !record.empty()) {
    throw Problem{record.data(), ErrorCode::kInvalidText, "expected an object"};
  }
}

const char* Members::split(const char* at, Raw* values, size_t stride) const {
  std::string buffer;
  at = skip_spaces(at + 1);
  for (size_t key = 0; *at != '}'; ++key) {
    if (keys_.is_at(at, key)) [[likely]] {
      at = skip_spaces(at + keys_.label_size(key));
    } else {
      if (*at != '"') fail_changed(at);
      const Raw quoted(at, skip_string(at));
      key = keys_.find(json_string(quoted, buffer));
      at = skip_mark(quoted.end(), ':');
    }
    const Raw value = take_value(at);
    const size_t field = key == Keys::kMissing ? key : fields_[key];
    if (field != Keys::kMissing) values[field * stride] = value;
    at = skip_mark(at, ',');
  }
  return at + 1;
}

Converter::Converter(Type type, const Shape* shape, std::string name)
    : type_(std::move(type)), name_(std::move(name)), has_non_finite_(holds_non_finite(shape)) {
  if (is_struct(type_)) {
    members_ = Members(type_.fields(), shape);
    for (const Field& field : type_.fields()) {
      parts_.emplace_back(field.type, members_.shape_of(parts_.size()), name_ + "." + field.name);
    }
  } else if (is_list(type_)) {
    parts_.emplace_back(element_of(type_), shape ? shape->elements.get() : nullptr, name_);
  } else if (is_map(type_)) {
    Shape values;
    if (shape && shape->map_values) values.merge(*shape->map_values);
    for (size_t i = 0; shape && i < shape->members.size(); ++i) values.merge(shape->members[i]);
    parts_.emplace_back(key_of(type_), nullptr, name_);
    parts_.emplace_back(value_of(type_), &values, name_);
  } else if (type_.id() != TypeId::kText && type_ != TypeId::kJson) {
    from_text_ = resolve_cast(TypeId::kText, type_, CastContext::kExplicit);
  }
}

Vector Converter::convert(std::span<const Raw> values, const Text& text) const {
  if (values.empty()) return Vector::from_values(type_, {});
  if (type_.is_nested()) {
    return with_nulls(is_struct(type_) ? to_structs(values, text) : to_lists(values, text),
                      validity_of(values));
  }
  if (std::optional<Vector> quick = convert_quickly(values)) {
    return with_nulls(std::move(*quick), validity_of(values));
  }
  const Vector texts = with_nulls(to_texts(values, text), validity_of(values));
  if (!from_text_) return texts;
  std::vector<RowFault> faults;
  Vector result = from_text_->apply({&texts, 1}, texts.size(), faults);
  if (faults.empty()) return result;
  refuse(values[faults[0].row],
         faults[0].fault == Fault::kOverflow ? ErrorCode::kOverflow : ErrorCode::kInvalidText);
}

/// For the usual spellings. Any other value sends all through the cast from text.
std::optional<Vector> Converter::convert_quickly(std::span<const Raw> values) const {
  if (is_exact_number(type_)) {
    return parse_all<int64_t>(values, type_, [scale = type_.scale()](Raw text, int64_t& out) {
      return parse_exact(text, scale, out);
    });
  }
  if (type_.id() == TypeId::kDate || is_timestamp(type_)) {
    return parse_all<int64_t>(
        values, type_, [this](Raw text, int64_t& out) { return parse_ticks(text, type_, out); });
  }
  if (type_.id() == TypeId::kDouble) {
    return parse_all<double>(values, type_,
                             [](Raw text, double& out) { return parse_double(text, out); });
  }
  if (type_.id() != TypeId::kBoolean) return std::nullopt;
  return parse_all<int8_t>(values, type_, [](Raw text, int8_t& out) {
    out = text[0] == 't';
    return text[0] == 't' || text[0] == 'f';
  });
}

Vector Converter::to_texts(std::span<const Raw> values, const Text& text) const {
  Arena arena;
  arena.retain(text.owner());
  std::string buffer;
  const bool as_json = is_json(type_);
  Vector texts = generate(values.size(), [&](size_t i) {
    Raw value = values[i];
    if (value.empty()) return String("", 0);
    if (as_json && has_non_finite_) return copy_string(quote_non_finite(value, buffer), arena);
    if (!as_json && value[0] == '"') {
      if (any_byte_where(value.data(), value.size(), [](ByteBlock c) { return c == '\\'; })) {
        return copy_string(json_string(value, buffer), arena);
      }
      value = value.substr(1, value.size() - 2);
    } else if (type_.is_integer()) {
      value = without_zero_fraction(value);
    }
    return String(value.data(), value.size());
  });
  texts.set_heap({arena.owner()});
  return texts;
}

Vector Converter::to_structs(std::span<const Raw> values, const Text& text) const {
  const size_t size = values.size();
  const Array<Raw> members(size * parts_.size(), Raw());
  for (size_t row = 0; row < size; ++row) {
    if (values[row].empty()) continue;
    if (values[row][0] != '{') refuse(values[row]);
    members_.split(values[row].data(), &members[row], size);
  }
  std::vector<Vector> fields;
  for (const Converter& part : parts_) {
    fields.push_back(part.convert({&members[fields.size() * size], size}, text));
  }
  return Vector::structure(size, std::move(fields));
}

/// Also for maps.
Vector Converter::to_lists(std::span<const Raw> values, const Text& text) const {
  const bool has_keys = is_map(type_);
  const Array<ListEntry> entries(values.size());
  Array<Raw> keys, items;
  std::unordered_map<std::string, size_t> places;
  std::string buffer;
  for (size_t row = 0; row < values.size(); ++row) {
    const Raw value = values[row];
    const size_t first = items.size();
    if (!value.empty() && value[0] != (has_keys ? '{' : '[')) refuse(value);
    if (has_keys) places = {};
    for (const char* at = value.empty() ? nullptr : skip_spaces(value.data() + 1);
         at && at < value.end() - 1; at = skip_mark(at, ',')) {
      size_t place = items.size();
      if (has_keys) {
        const Raw key = take_value(at);
        at = skip_mark(at, ':');
        place = places.emplace(json_string(key, buffer), place).first->second;
        keys.resize(std::max(keys.size(), place + 1), key);
      }
      items.resize(std::max(items.size(), place + 1));
      items[place] = take_value(at);
    }
    entries[row] = {static_cast<uint32_t>(first), static_cast<uint32_t>(items.size() - first)};
  }
  Vector elements = parts_.back().convert(items, text);
  if (has_keys)
    elements = Vector::structure(items.size(), {parts_[0].convert(keys, text), elements});
  return Vector::list(entries, std::move(elements));
}

void Converter::refuse(Raw value, ErrorCode code) const {
  throw Problem{
      value.data(), code,
      fmt::format("{:.60} is not a valid {} for \"{}\"", value, type_.to_string(), name_)};
}

}  // namespace swathe::json
