// The list of scalar functions, and the choice among those that share a name.
#pragma once

#include <map>

#include "functions/kernel_function.h"

namespace swathe {

/// The arguments of a call that is being resolved.
struct Call {
  std::span<const Type> types;
  std::span<const Value* const> literals;

  size_t size() const { return types.size(); }
  const Value* literal(size_t i) const { return i < literals.size() ? literals[i] : nullptr; }
};

/// Makes the function for a family of types, or returns null if the call is not of that family.
using Resolver = std::function<FunctionPtr(const Call&)>;

/// Rough costs, for Signature::cost.
inline constexpr int kDivisionCost = 8, kTextCost = 20, kLibraryCost = 50;

class Registry {
 public:
  struct Topic {
    std::string title;
    std::vector<const FunctionInfo*> functions;
  };

  static const Registry& instance();

  /// Starts a section of the manual.
  void begin_topic(std::string title) { topics_.push_back({std::move(title)}); }
  /// Lists a function in the manual, as adding it also does.
  void document(const FunctionInfo& info);
  /// Resolvers are asked in order, before any function with fixed types is considered.
  void add(const FunctionInfo& info, Resolver resolver);
  /// Of those with fixed types, the one that needs the fewest casts wins, and then the earliest.
  void add(const FunctionInfo& info, FunctionPtr function) {
    enter(info).fixed.push_back(std::move(function));
  }
  void add(const FunctionInfo& info, std::vector<Type> parameters, Type result, Kernel kernel,
           int cost = 1);
  void add_alias(std::string alias, std::string name) {
    aliases_[std::move(alias)] = std::move(name);
  }

  /// Adds Op once for each shape, such as `int32_t(String)`, at the SQL types that those stand for.
  template <class Op, class... Shapes>
  void add(int cost, const OutcomeRule& rule = nullptr) {
    (add_loop(Op::kInfo, kLoop<Op, Shapes>, cost, rule), ...);
  }
  /// The same with kSimdLoop.
  template <class Op, class... Shapes>
  void add_simd(int cost = 1, const OutcomeRule& rule = nullptr) {
    (add_loop(Op::kInfo, kSimdLoop<Op, Shapes>, cost, rule), ...);
  }

  /// Null if nothing fits. The name is in lower case.
  FunctionPtr find(const std::string& name, const Call& call) const;
  std::vector<std::string> names() const;
  std::vector<std::string> aliases_of(std::string_view name) const;
  std::span<const Topic> topics() const { return topics_; }

 private:
  struct Overloads {
    std::vector<Resolver> resolvers;
    std::vector<FunctionPtr> fixed;
  };

  void add_loop(const FunctionInfo& info, const Loop& loop, int cost, const OutcomeRule& rule);
  Overloads& enter(const FunctionInfo& info);

  std::map<std::string, Overloads> functions_;
  std::map<std::string, std::string> aliases_;
  std::vector<Topic> topics_;
};

// Each is in the file of that name.
void add_arithmetic(Registry& registry);
void add_mathematics(Registry& registry);
void add_comparisons(Registry& registry);
void add_null_handling(Registry& registry);
void add_text(Registry& registry);
void add_like(Registry& registry);
void add_datetime(Registry& registry);
void add_date_fields(Registry& registry);

/// `extract_` and the name of a field. Throws if there is no such field, or `type` lacks it.
FunctionPtr resolve_extract(std::string_view field, const Type& type, Span span);

}  // namespace swathe
