// Casts from text to JSON, and from JSON to other types.
#include "functions/json.h"

namespace swathe {
namespace {

Vector as_it_is(VectorCall& call) { return call[0]; }

Vector as_text(VectorCall& call) {
  const String* values = call.strings(0);
  TextColumn out;
  for (uint32_t row = 0; row < call.size(); ++row) {
    add_json_value(call.is_null(row) ? "" : trim_json(view_of(values[row])), true, out);
  }
  return std::move(out).finish();
}

/// The same rows, but NULL where they are null.
Vector without_nulls(VectorCall& call) {
  const String* values = call.strings(0);
  const Array<uint8_t> kept(call.size(), 0);
  call.for_each_row([&](uint32_t row) { kept[row] = trim_json(view_of(values[row])) != "null"; });
  return with_nulls(call[0], kept.memory());
}

JsonKind kind_for(const Type& type) {
  if (type.id() == TypeId::kBoolean) return JsonKind::kBoolean;
  return type.is_numeric() ? JsonKind::kNumber : JsonKind::kString;
}

}  // namespace

Definition define_text_to_json(const Type& from, const Type& to) {
  const bool checks = !is_json(from), normalizes = to == Type::jsonb();
  const auto body = [=](VectorCall& call) {
    if (checks) {
      call.for_each_row([&, texts = call.strings(0)](uint32_t row) {
        if (!is_valid_json(view_of(texts[row]))) call.fail(row, Fault::kInvalidText);
      });
    }
    return normalizes ? normalize_json(call, call[0]) : call[0];
  };
  const bool works = checks || normalizes;
  return {{from}, to, body, Nulls::kStrict, works, works ? 4 * kLibraryCost : 1};
}

Definition define_json_to_scalar(const Type& from, const Type& to) {
  if (to.id() == TypeId::kText) return {{from}, to, as_it_is, Nulls::kStrict, false, 1};
  // A number with a fraction becomes an integer by being rounded.
  const Type parsed = to.is_integer() ? Type::decimal(Type::kMaxPrecision, 0) : to;
  const auto body = [parse = resolve_cast(TypeId::kText, parsed, CastContext::kExplicit),
                     convert = resolve_cast(parsed, to, CastContext::kExplicit),
                     kind = kind_for(to)](VectorCall& call) {
    call.for_each_row([&, values = call.strings(0)](uint32_t row) {
      if (json_kind(trim_json(view_of(values[row]))) != kind)
        call.fail(row, Fault::kInvalidArgument);
    });
    return call.apply(*convert, call.apply(*parse, as_text(call)));
  };
  return {{from}, to, body, Nulls::kStrict, true, 2 * kLibraryCost};
}

FunctionPtr json_part_cast(const Type& from, const Type& to) {
  FunctionPtr cast = resolve_cast(from, to, CastContext::kExplicit);
  if (is_json(to) || to.is_nested()) return cast;
  const auto body = [cast, to](VectorCall& call) {
    return to.id() == TypeId::kText ? as_text(call) : call.apply(*cast, without_nulls(call));
  };
  return make_function("cast", Definition{{from}, to, body, Nulls::kPropagated, true});
}

bool split_json(std::string_view text, const Type& to, TextParts& parts) {
  text = trim_json(text);
  if (json_kind(text) != (is_list(to) ? JsonKind::kArray : JsonKind::kObject)) return false;
  for (JsonItems items(text); items.next();) {
    if (!is_list(to)) add_json_value(items.key(), true, parts.keys);
    parts.values.add(items.value());
  }
  return true;
}

}  // namespace swathe
