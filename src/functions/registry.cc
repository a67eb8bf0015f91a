#include "functions/registry.h"

#include "base/names.h"
#include "functions/coercion.h"
#include "functions/json.h"
#include "functions/lists.h"

namespace swathe {
namespace {

Type type_held_in(Physical physical) {
  switch (physical) {
    case Physical::kInt8: return TypeId::kBoolean;
    case Physical::kInt32: return TypeId::kInteger;
    case Physical::kInt64: return TypeId::kBigInt;
    case Physical::kFloat: return TypeId::kReal;
    case Physical::kDouble: return TypeId::kDouble;
    case Physical::kString: return TypeId::kText;
    case Physical::kInterval: return TypeId::kInterval;
    default: SWATHE_UNREACHABLE();
  }
}

/// How far the arguments are from the parameters, if implicit casts get them there at all. A
/// literal of unknown type is taken to be like the other arguments, as in PostgreSQL.
std::optional<int> distance(std::span<const Type> arguments, std::span<const Type> parameters) {
  if (arguments.size() != parameters.size()) return std::nullopt;
  int total = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == parameters[i]) continue;
    if (cast_context(arguments[i], parameters[i]) != CastContext::kImplicit) return std::nullopt;
    if (!is_unknown(arguments[i])) {
      total += 3;
    } else {
      total += std::ranges::find(arguments, parameters[i]) != arguments.end() ? 1 : 2;
    }
  }
  return total;
}

[[noreturn]] void throw_no_match(const std::string& name, std::span<const Type> arguments,
                                 Span span) {
  const std::string_view symbol = operator_symbol(name);
  if (!symbol.empty() && arguments.size() == 2) {
    throw SqlError(ErrorCode::kUnknownFunction, span, "there is no operator {} {} {}",
                   arguments[0].to_string(), symbol, arguments[1].to_string());
  }
  std::string types;
  for (const Type& type : arguments) types += (types.empty() ? "" : ", ") + type.to_string();
  const std::vector<std::string> names = Registry::instance().names();
  const bool known = std::ranges::find(names, name) != names.end();
  throw SqlError(ErrorCode::kUnknownFunction, span, "there is no function {}({})", name, types)
      .with_suggestion(known ? "" : closest_name(name, names));
}

}  // namespace

const Registry& Registry::instance() {
  static const Registry registry = [] {
    Registry all;
    for (const auto add :
         {add_arithmetic, add_mathematics, add_comparisons, add_null_handling, add_text, add_like,
          add_datetime, add_date_fields, add_lists, add_structs, add_maps, add_json, add_uuid}) {
      add(all);
    }
    return all;
  }();
  return registry;
}

void Registry::document(const FunctionInfo& info) {
  const auto lists = [&](const Topic& topic) {
    return std::ranges::count(topic.functions, &info) > 0;
  };
  if (std::ranges::none_of(topics_, lists)) topics_.back().functions.push_back(&info);
}

Registry::Overloads& Registry::enter(const FunctionInfo& info) {
  document(info);
  return functions_[info.name];
}

void Registry::add(const FunctionInfo& info, Resolver resolver) {
  enter(info).resolvers.push_back(std::move(resolver));
}

void Registry::add(const FunctionInfo& info, std::vector<Type> parameters, Type result,
                   Kernel kernel, int cost) {
  add(info, make_function({.name = info.name,
                           .parameters = std::move(parameters),
                           .result = std::move(result),
                           .cost = cost},
                          std::move(kernel)));
}

void Registry::add_loop(const FunctionInfo& info, const Loop& loop, int cost,
                        const OutcomeRule& rule) {
  std::vector<Type> parameters;
  for (size_t i = 0; i < loop.input_count; ++i) parameters.push_back(type_held_in(loop.inputs[i]));
  add(info, std::move(parameters), type_held_in(loop.output), {{loop}, rule}, cost);
}

FunctionPtr Registry::find(const std::string& name, const Call& call) const {
  const auto alias = aliases_.find(name);
  const auto entry = functions_.find(alias == aliases_.end() ? name : alias->second);
  if (entry == functions_.end()) return nullptr;
  for (const Resolver& resolver : entry->second.resolvers) {
    if (FunctionPtr function = resolver(call)) return function;
  }
  FunctionPtr best;
  int least = INT32_MAX;
  for (const FunctionPtr& function : entry->second.fixed) {
    const int casts = distance(call.types, function->signature().parameters).value_or(INT32_MAX);
    if (casts < least) best = function, least = casts;
  }
  return best;
}

std::vector<std::string> Registry::names() const {
  std::vector<std::string> names;
  for (const auto& entry : functions_) names.push_back(entry.first);
  for (const auto& entry : aliases_) names.push_back(entry.first);
  return names;
}

std::vector<std::string> Registry::aliases_of(std::string_view name) const {
  std::vector<std::string> aliases;
  for (const auto& [alias, target] : aliases_) {
    if (target == name) aliases.push_back(alias);
  }
  return aliases;
}

std::string_view operator_symbol(std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> kSymbols[] = {
      {"plus", "+"},
      {"minus", "-"},
      {"multiply", "*"},
      {"divide", "/"},
      {"mod", "%"},
      {"concat_operator", "||"},
      {"contains_all", "@>"},
      {"contained_in", "<@"},
      {"overlaps_with", "&&"},
      {"json_get", "->"},
      {"json_get_text", "->>"},
      {"jsonb_delete_path", "#-"},
      {"json_get_path", "#>"},
      {"json_get_path_text", "#>>"},
      {"eq", "="},
      {"ne", "<>"},
      {"lt", "<"},
      {"le", "<="},
      {"gt", ">"},
      {"ge", ">="},
      {"like", "LIKE"},
      {"ilike", "ILIKE"},
      {"is_distinct_from", "IS DISTINCT FROM"},
      {"is_not_distinct_from", "IS NOT DISTINCT FROM"}};
  for (const auto& [function, symbol] : kSymbols) {
    if (function == name) return symbol;
  }
  return "";
}

FunctionPtr resolve_function(std::string_view name, std::span<const Type> arguments, Span span,
                             std::span<const Value* const> literals) {
  constexpr std::string_view kExtract = "extract_";
  const std::string folded = fold_case(name);
  FunctionPtr function;
  try {
    function = folded.starts_with(kExtract) && arguments.size() == 1
                   ? resolve_extract(folded.substr(kExtract.size()), arguments[0], span)
                   : Registry::instance().find(folded, {arguments, literals});
  } catch (SqlError& error) {
    // A resolver does not know where the call was written.
    if (!error.span().empty()) throw;
    throw std::move(error).at(span);
  }
  if (!function) throw_no_match(folded, arguments, span);
  return function;
}

}  // namespace swathe
