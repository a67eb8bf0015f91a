// The functions on text, other than LIKE.
#include "functions/coercion.h"
#include "functions/letter_case.h"
#include "functions/packed_text.h"
#include "functions/text_batches.h"
#include "functions/text_topics.h"
#include "kernel/text_edit.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// concat and concat_ws, which take any number of arguments and skip those that are NULL.
class Concat final : public TotalFunction {
 public:
  static constexpr FunctionInfo kInfo[] = {
      {"concat", "Joins the text of all the arguments that are not NULL.", "concat('a', NULL, 1)",
       "a1"},
      {"concat_ws", "The same, with the first argument between the others.",
       "concat_ws('-', 'a', NULL, 1)", "a-1"}};

  Concat(std::vector<Type> parameters, bool separated)
      : TotalFunction({.name = kInfo[separated].name,
                       .parameters = parameters,
                       .result = TypeId::kText,
                       .strict = false,
                       .cost = kTextCost * static_cast<int>(parameters.size())}),
        separated_(separated) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& /*faults*/) const override {
    std::vector<Vector> parts;
    for (const Vector& argument : arguments)
      parts.push_back(flatten(is_integer(argument.physical()) ? as_letters(argument) : argument));
    Vector result = Vector::allocate(Physical::kString, size);
    if (const std::optional<PackedText> packed = pack(parts, size)) {
      packed->unpack(result.mutable_data<String>());
      result.set_heap({packed->memory()});
      return result;
    }
    TextArena arena;
    for (uint32_t row = 0; row < size; ++row)
      result.mutable_data<String>()[row] = join(parts, row, arena);
    result.set_heap({arena.owner()});
    if (separated_) result.set_validity(parts[0].validity_memory());
    return result;
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    std::vector<Vector> row;
    for (const Value& argument : arguments) row.push_back(Vector::constant(argument, 1));
    std::vector<RowFault> none;
    result = apply(row, 1, none).value(TypeId::kText, 0);
    return Fault::kNone;
  }

 private:
  static Vector as_letters(const Vector& booleans) {
    const Array<String> letters(2);
    for (const bool x : {false, true}) letters[x] = String(boolean_letter(x).data(), 1);
    return Vector::encoded(flatten(booleans),
                           std::make_shared<const Vector>(Vector::view(letters)));
  }

  /// None if there are NULLs to skip.
  std::optional<PackedText> pack(std::span<const Vector> parts, uint32_t size) const {
    if (size < 2 || std::ranges::any_of(parts, &Vector::validity)) return std::nullopt;
    std::vector<TextInput> inputs;
    for (const Vector& part : parts.subspan(separated_)) {
      if (separated_ && !inputs.empty()) inputs.push_back({parts[0].data<String>()});
      inputs.push_back({part.data<String>()});
    }
    return PackedText::pack(inputs, size);
  }

  String join(std::span<const Vector> parts, uint32_t row, TextArena& arena) const {
    const String separator = separated_ ? parts[0].data<String>()[row] : String{};
    parts = parts.subspan(separated_);
    size_t room = 0;
    for (const Vector& part : parts)
      room += part.is_null(row) ? 0 : size_t{part.data<String>()[row].size()} + separator.size();
    char *bytes = arena.allocate(room), *next = bytes;
    for (const Vector& part : parts) {
      if (!part.is_null(row))
        next = Bytes(separator).copy_to(Bytes(part.data<String>()[row]).copy_to(next));
    }
    return {bytes, static_cast<uint32_t>(room == 0 ? 0 : room - separator.size())};
  }

  bool separated_;
};

bool is_text(const Type& type) { return type.id() == TypeId::kText || is_unknown(type); }

/// One side must be text, or both bytes.
FunctionPtr resolve_concatenate(const Call& call) {
  if (call.size() != 2) return nullptr;
  const std::optional<Type> common = common_type_of(call.types);
  const bool bytes = common == TypeId::kBytea;
  if (common && common->id() == TypeId::kJson) return nullptr;
  if (!bytes && (std::ranges::none_of(call.types, is_text) ||
                 std::ranges::any_of(call.types, &Type::is_nested)))
    return nullptr;
  const Type type = bytes ? TypeId::kBytea : TypeId::kText;
  return make_function({.name = Concatenate::kInfo.name,
                        .parameters = {type, type},
                        .result = type,
                        .cost = kTextCost},
                       {{kLoop<Concatenate, String(String, String)>}});
}

/// For a kernel that faults only if input number `index` is outside `safe`.
OutcomeRule safe_within(size_t index, Range safe) {
  return [=](std::span<const Bounds> in) { return Outcome{{}, !safe.contains(in[index].range)}; };
}

constexpr FunctionInfo kSubstr{"substr", "The same, with positions only.", "substr('swathe', 4)",
                               "the"};

/// A quoted literal after the text is a pattern for substring(), but a number for substr().
template <bool kTakesPattern>
FunctionPtr resolve_substring(const Call& call) {
  if (call.size() < 2) return nullptr;
  std::vector<Type> types(call.types.begin(), call.types.end());
  const std::span<Type> rest = std::span(types).subspan(1);
  if (kTakesPattern) {
    if (!std::ranges::all_of(types, is_text) || std::ranges::none_of(rest, is_unknown))
      return nullptr;
  } else if (std::ranges::count(rest, Type(TypeId::kText)) > 0) {
    return nullptr;
  }
  std::ranges::replace_if(rest, is_unknown, Type(kTakesPattern ? TypeId::kText : TypeId::kBigInt));
  return Registry::instance().find(Substring::kInfo.name, {types});
}

Outcome split_part_outcome(std::span<const Bounds> in) { return {{}, in[2].range.contains(0)}; }

/// Like Registry::add(), for a kernel on text and BIGINTs that has a quicker way for batches.
template <class Op, class Shape, auto kBatch, const Loop& kRows = kLoop<Op, Shape>>
void add_batched(Registry& registry, int cost, const OutcomeRule& rule = nullptr) {
  std::vector<Type> parameters;
  for (const Physical input : std::span(kRows.inputs).first(kRows.input_count))
    parameters.emplace_back(input == Physical::kString ? TypeId::kText : TypeId::kBigInt);
  const Type result = kRows.output == Physical::kString ? TypeId::kText : TypeId::kInteger;
  registry.add(Op::kInfo, std::move(parameters), result, {{kBatchLoop<kRows, kBatch>}, rule}, cost);
}

void add_searches(Registry& registry) {
  const OutcomeRule is_size = always_within({0, kMax<int32_t>});
  add_batched<Length, int32_t(String), batch_length>(registry, kTextCost, is_size);
  registry.add<OctetLength, int32_t(String)>(1, is_size);
  for (const FunctionInfo* info : {&Length::kInfo, &OctetLength::kInfo}) {
    registry.add(*info, {TypeId::kBytea}, TypeId::kInteger,
                 {{kLoop<OctetLength, int32_t(String)>}, is_size});
  }
  for (const Type type : {TypeId::kText, TypeId::kBytea})
    registry.add(BitLength::kInfo, {type}, TypeId::kInteger, {{kLoop<BitLength, int64_t(String)>}});
  add_batched<Position, int32_t(String, String), batch_position>(registry, kTextCost, is_size);
  registry.add<Ascii, int32_t(String)>(kDivisionCost, always_within({0, (1 << 21) - 1}));
  registry.add<Levenshtein, int32_t(String, String)>(4 * kLibraryCost);
  registry.add_alias("len", "length");
  registry.add_alias("strlen", "octet_length");
  registry.add_alias("instr", "strpos");
  registry.add_alias("unicode", "ascii");
  registry.add_alias("char_length", "length");
  registry.add_alias("character_length", "length");
}

void add_parts(Registry& registry) {
  using Counted = String(String, int64_t, int64_t);
  add_batched<Substring, Counted, batch_substring, kSimdLoop<Substring, Counted>>(
      registry, kDivisionCost, safe_within(2, {.min = 0}));
  registry.add<Substring, String(String, int64_t)>(kDivisionCost);
  registry.add(Substring::kInfo, resolve_substring<true>);
  registry.add(kSubstr, resolve_substring<false>);
  registry.add<Left, String(String, int64_t)>(kDivisionCost);
  registry.add<Right, String(String, int64_t)>(kTextCost);
  registry.add<Trim, String(String), String(String, String)>(kTextCost);
  registry.add<LeftTrim, String(String), String(String, String)>(kTextCost);
  registry.add<RightTrim, String(String), String(String, String)>(kTextCost);
  add_batched<SplitPart, String(String, String, int64_t), batch_split_part>(registry, kLibraryCost,
                                                                            split_part_outcome);
  registry.add_alias("trim", "btrim");
}

void add_builders(Registry& registry) {
  registry.add(Concatenate::kInfo, resolve_concatenate);
  for (const bool separated : {false, true}) {
    registry.add(Concat::kInfo[separated], [separated](const Call& call) {
      if (call.size() <= size_t{separated} || (separated && !is_text(call.types[0])))
        return FunctionPtr();
      std::vector<Type> parameters;
      for (const Type& type : call.types) parameters.push_back(written_type(type));
      return FunctionPtr(std::make_shared<Concat>(std::move(parameters), separated));
    });
  }
  add_batched<Upper, String(String), batch_upper>(registry, kLibraryCost);
  add_batched<Lower, String(String), batch_lower>(registry, kLibraryCost);
  registry.add<Initcap, String(String)>(kLibraryCost);
  registry.add<StripAccents, String(String)>(kLibraryCost);
  registry.add<Normalize, String(String), String(String, String)>(kLibraryCost);
  registry.add_alias("ucase", "upper");
  registry.add_alias("lcase", "lower");
  registry.add_alias("nfc_normalize", "normalize");
  add_batched<Translate, String(String, String, String), batch_translate>(registry, kLibraryCost);
  registry
      .add<TextOverlay, String(String, String, int64_t), String(String, String, int64_t, int64_t)>(
          kLibraryCost);
  add_batched<Replace, String(String, String, String), batch_replace>(registry, kLibraryCost);
  add_batched<Reverse, String(String), batch_reverse>(registry, kLibraryCost);
  registry.add<Repeat, String(String, int64_t)>(kLibraryCost);
  const OutcomeRule pad_rule = safe_within(1, {.max = kMaxTextSize / 4});
  registry.add<LeftPad, String(String, int64_t), String(String, int64_t, String)>(kLibraryCost,
                                                                                  pad_rule);
  registry.add<RightPad, String(String, int64_t), String(String, int64_t, String)>(kLibraryCost,
                                                                                   pad_rule);
  registry.add<Chr, String(int64_t)>(kDivisionCost, safe_within(0, {1, 0xd7ff}));
}

}  // namespace

void add_text(Registry& registry) {
  registry.begin_topic("Text");
  add_searches(registry);
  add_parts(registry);
  add_builders(registry);
  add_splitting(registry);
  add_text_formats(registry);
  add_number_formats(registry);
}

}  // namespace swathe
