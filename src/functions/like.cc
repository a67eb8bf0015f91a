// LIKE and ILIKE. A constant pattern is compiled, and any other goes to the kernel row by row.
#include "kernel/like.h"

#include "functions/coercion.h"
#include "functions/letter_case.h"
#include "functions/like_pattern.h"
#include "functions/registry.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

const String kDefaultEscape("\\", 1);

struct ILike {
  static constexpr FunctionInfo kInfo{.name = "ilike",
                                      .summary = "LIKE in any letter case.",
                                      .example = "'Café' ILIKE 'CAFÉ%'",
                                      .result = "true"};

  static Fault apply(const String& x, const String& pattern, bool& out, TextArena& arena) {
    return apply(x, pattern, kDefaultEscape, out, arena);
  }

  static Fault apply(const String& x, const String& pattern, const String& escape, bool& out,
                     TextArena& arena) {
    if (!Like::is_valid(pattern, escape)) return Fault::kInvalidEscape;
    String text;
    Lower::apply(x, text, arena);
    return Like::apply(text, lower_pattern(pattern, escape, arena), out);
  }

  /// The result has the default escape, since lowering could turn a letter into the given one.
  static String lower_pattern(Bytes pattern, Bytes escape, TextArena& arena) {
    std::string rewritten;
    while (pattern.size > 0) {
      const LikeToken token = LikeToken::first_of(pattern, escape);
      if (token.kind == LikeToken::kLiteral) rewritten += '\\';
      rewritten.append(token.literal.data, token.literal.size);
      pattern = token.rest;
    }
    String lowered;
    Lower::apply(arena.copy(rewritten), lowered, arena);
    return lowered;
  }
};

Outcome like_outcome(std::span<const Bounds> in) {
  const auto text = [&](size_t i) {
    return Bytes(in[i].constant->as_text().data(), in[i].constant->as_text().size());
  };
  const bool known = in[1].constant && (in.size() == 2 || in[2].constant);
  return {{0, 1}, !known || !Like::is_valid(text(1), in.size() == 2 ? kDefaultEscape : text(2))};
}

class LikeFunction final : public KernelFunction {
 public:
  LikeFunction(Signature signature, Loop loop, bool any_case)
      : KernelFunction(std::move(signature), {{loop}, like_outcome}), any_case_(any_case) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    TextArena arena;
    const std::optional<LikePattern> pattern = compile(arguments, arena);
    if (!pattern) return KernelFunction::apply(arguments, size, faults);
    const Vector text = flatten(arguments[0]);
    const Array<String> lowered(any_case_ ? size : 0);
    for (size_t i = 0; i < lowered.size(); ++i)
      Lower::apply(text.data<String>()[i], lowered[i], arena);
    const Array<uint8_t> matches(size);
    pattern->match({any_case_ ? lowered.data() : text.data<String>(), size}, matches.data());
    Vector result = Vector::booleans(matches);
    result.set_validity(text.validity_memory());
    return result;
  }

 private:
  std::optional<LikePattern> compile(std::span<const Vector> arguments, TextArena& arena) const {
    const auto is_known = [](const Vector& x) { return x.is_constant() && !x.is_null(0); };
    if (arguments[0].is_constant() || !std::ranges::all_of(arguments.subspan(1), is_known))
      return std::nullopt;
    const String& pattern = *arguments[1].data<String>();
    const String& escape = arguments.size() == 2 ? kDefaultEscape : *arguments[2].data<String>();
    if (!any_case_ || !Like::is_valid(pattern, escape))
      return LikePattern::compile(pattern, escape);
    return LikePattern::compile(ILike::lower_pattern(pattern, escape, arena), kDefaultEscape);
  }

  bool any_case_;
};

template <class Op>
FunctionPtr resolve_like(const Call& call) {
  if (call.size() < 2 || call.size() > 3 || common_type_of(call.types) != TypeId::kText)
    return nullptr;
  constexpr bool kAnyCase = std::is_same_v<Op, ILike>;
  return std::make_shared<LikeFunction>(
      Signature{.name = Op::kInfo.name,
                .parameters = std::vector<Type>(call.size(), TypeId::kText),
                .result = TypeId::kBoolean,
                .cost = kAnyCase ? kLibraryCost : kTextCost},
      call.size() == 2 ? kLoop<Op, bool(String, String)> : kLoop<Op, bool(String, String, String)>,
      kAnyCase);
}

}  // namespace

void add_like(Registry& registry) {
  registry.add(Like::kInfo, resolve_like<Like>);
  registry.add(ILike::kInfo, resolve_like<ILike>);
}

}  // namespace swathe
