// LIKE, ILIKE and the searches that are special cases of them. A constant pattern is compiled, and
// any other goes to the kernel row by row.
#include "kernel/like.h"

#include "functions/letter_case.h"
#include "functions/like_pattern.h"
#include "functions/text_batches.h"
#include "functions/text_buffer.h"
#include "functions/text_topics.h"
#include "kernel/text_search.h"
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
    TextBuffer rewritten;
    while (pattern.size > 0) {
      const LikeToken token = LikeToken::first_of(pattern, escape);
      if (token.kind == LikeToken::kLiteral) rewritten += '\\';
      rewritten += {token.literal.data, token.literal.size};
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

/// Makes a pattern from the constants that follow the text, unless they are not valid.
using Compiler = std::optional<LikePattern> (*)(std::span<const Vector> constants);

template <bool kAnyCase>
std::optional<LikePattern> compile_like(std::span<const Vector> constants) {
  const String& pattern = *constants[0].data<String>();
  const String& escape = constants.size() == 1 ? kDefaultEscape : *constants[1].data<String>();
  if (!kAnyCase || !Like::is_valid(pattern, escape)) return LikePattern::compile(pattern, escape);
  TextArena arena;
  return LikePattern::compile(ILike::lower_pattern(pattern, escape, arena), kDefaultEscape);
}

template <class Op>
std::optional<LikePattern> compile_search(std::span<const Vector> constants) {
  const std::string needle(view_of(*constants[0].data<String>()));
  LikePattern pattern{.exact = false};
  if (std::is_same_v<Op, StartsWith>) pattern.prefix = needle;
  if (std::is_same_v<Op, EndsWith>) pattern.suffix = needle;
  if (std::is_same_v<Op, Contains> && !needle.empty()) pattern.pieces = {needle};
  return pattern;
}

class PatternFunction final : public KernelFunction {
 public:
  PatternFunction(const FunctionInfo& info, Kernel kernel, Compiler compile)
      : KernelFunction({.name = info.name,
                        .parameters = std::vector<Type>(kernel.loops[0].input_count, TypeId::kText),
                        .result = TypeId::kBoolean,
                        .cost = &info == &ILike::kInfo ? kLibraryCost : kTextCost},
                       kernel),
        compile_(compile),
        any_case_(&info == &ILike::kInfo) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    const auto is_known = [](const Vector& x) { return x.is_constant() && !x.is_null(0); };
    const bool worthwhile =
        !arguments[0].is_constant() && std::ranges::all_of(arguments.subspan(1), is_known);
    const std::optional<LikePattern> pattern =
        worthwhile ? compile_(arguments.subspan(1)) : std::nullopt;
    if (!pattern) return KernelFunction::apply(arguments, size, faults);

    const Vector text = flatten(arguments[0]);
    TextArena arena;
    const Array<String> lowered(any_case_ ? size : 0);
    kBatchLoop<kLoop<Lower, String(String)>, batch_lower>.run({.inputs = {text.data<String>()},
                                                               .steps = {1},
                                                               .output = lowered.data(),
                                                               .arena = &arena,
                                                               .size = lowered.size()});
    const Array<uint8_t> matches(size);
    pattern->match({any_case_ ? lowered.data() : text.data<String>(), size}, matches.data());
    Vector result = Vector::booleans(matches);
    result.set_validity(text.validity_memory());
    return result;
  }

 private:
  Compiler compile_;
  bool any_case_;
};

template <class Op, class... Shapes>
void add_pattern(Registry& registry, Compiler compile, const OutcomeRule& rule = nullptr) {
  (registry.add(Op::kInfo, std::make_shared<PatternFunction>(
                               Op::kInfo, Kernel{{kLoop<Op, Shapes>}, rule}, compile)),
   ...);
}

}  // namespace

void add_like(Registry& registry) {
  using Binary = bool(String, String);
  using Escaped = bool(String, String, String);
  add_pattern<Like, Binary, Escaped>(registry, compile_like<false>, like_outcome);
  add_pattern<ILike, Binary, Escaped>(registry, compile_like<true>, like_outcome);
  add_pattern<StartsWith, Binary>(registry, compile_search<StartsWith>);
  add_pattern<EndsWith, Binary>(registry, compile_search<EndsWith>);
  add_pattern<Contains, Binary>(registry, compile_search<Contains>);
  registry.add_alias("prefix", StartsWith::kInfo.name);
  registry.add_alias("suffix", EndsWith::kInfo.name);
  add_regular_expressions(registry);
  add_binary(registry);
}

}  // namespace swathe
