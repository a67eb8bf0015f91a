// Finds an aggregate function by name and types, and tells what is true of it.
#include "functions/aggregate.h"

#include "base/names.h"
#include "functions/aggregate_catalog.h"

namespace swathe {
namespace {

const AggregateDefinition* find_definition(std::string_view name) {
  const auto is_it = [name](std::string_view known) { return same_name(known, name); };
  for (const AggregateTopic& topic : aggregate_topics()) {
    for (const AggregateDefinition& function : topic.functions) {
      if (is_it(function.info.name) || std::ranges::any_of(function.aliases, is_it))
        return &function;
    }
  }
  return nullptr;
}

void check_clause(const AggregateDefinition& definition, std::string_view name,
                  AggregateClause clause, Span span) {
  const bool within_group = clause >= AggregateClause::kWithinGroup;
  if (within_group && !definition.within_group) {
    throw SqlError(ErrorCode::kWrongObjectType, span, "{} does not take WITHIN GROUP", name);
  }
  if (!within_group && !definition.plain) {
    throw SqlError(ErrorCode::kWrongObjectType, span, "{} needs WITHIN GROUP", name)
        .with_hint(fmt::format("write {}", definition.info.example));
  }
}

}  // namespace

std::span<const AggregateTopic> aggregate_topics() {
  static const AggregateTopic topics[] = {aggregate_totals(), aggregate_choices(),
                                          aggregate_statistics(), aggregate_quantiles(),
                                          aggregate_collections()};
  return topics;
}

Vector finish_as_folded(const AggregateFunction& /*self*/, std::span<const Vector> folded) {
  return folded[0];
}

bool is_ordered(const Type& type) {
  return type.id() != TypeId::kJson && std::ranges::all_of(type.fields(), is_ordered, &Field::type);
}

Owner CollectedRows::validity() const {
  if (std::ranges::find(groups, 0U, &ListEntry::size) == groups.end()) return nullptr;
  const Array<uint8_t> valid(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) valid[i] = groups[i].size != 0;
  return valid.memory();
}

Value AggregateFunction::empty_result() const {
  const bool counts = name.find("count") != std::string::npos;
  return counts ? Value::bigint(0) : Value::null(result);
}

bool AggregateFunction::can_fail(const Range& argument, double rows) const {
  if (direct_arguments != 0 || name.ends_with("object_agg")) return true;
  if (result.id() == TypeId::kInterval) return name == "sum" || name == "avg" || name == "median";
  if (name != "sum") return false;
  if (result.is_floating()) return result.id() == TypeId::kReal;
  const Range values = argument.intersect(parameters[0].range());
  const double largest =
      std::max(-static_cast<double>(values.min), static_cast<double>(values.max));
  return largest * rows >= 0.99 * static_cast<double>(result.range().max);
}

bool AggregateFunction::picks_an_argument() const {
  return folds[0].input == FoldInput::kValue &&
         (folds[0].fold == Fold::kMin || folds[0].fold == Fold::kMax);
}

bool AggregateFunction::ignores_duplicates() const {
  const Fold fold = folds[0].fold;
  return picks_an_argument() || fold == Fold::kBitAnd || fold == Fold::kBitOr ||
         fold == Fold::kSketch;
}

bool AggregateFunction::is_repeatable() const {
  const auto rounds = [](Fold fold) {
    return fold == Fold::kFloatSum || fold == Fold::kProduct || fold == Fold::kMoments;
  };
  return order != RowOrder::kOfCall && std::ranges::none_of(folds, rounds, &FoldStep::fold);
}

bool AggregateFunction::collects() const { return folds[0].fold == Fold::kCollect; }

bool is_aggregate_name(std::string_view name) { return find_definition(name) != nullptr; }

std::vector<std::string> aggregate_names() {
  std::vector<std::string> names;
  for (const AggregateTopic& topic : aggregate_topics()) {
    for (const AggregateDefinition& function : topic.functions) {
      names.emplace_back(function.info.name);
      for (const std::string_view alias : function.aliases) names.emplace_back(alias);
    }
  }
  return names;
}

AggregatePtr resolve_aggregate(std::string_view name, std::span<const Type> arguments, Span span,
                               AggregateClause clause) {
  if (const AggregateDefinition* definition = find_definition(name)) {
    check_clause(*definition, name, clause, span);
    const bool takes_so_many = arguments.size() >= definition->fewest_arguments &&
                               arguments.size() <= definition->most_arguments;
    if (auto function = takes_so_many ? definition->resolve({arguments, clause}) : std::nullopt) {
      if (function->name.empty()) function->name = definition->info.name;
      function->descending = clause == AggregateClause::kWithinGroupDescending;
      return std::make_shared<const AggregateFunction>(std::move(*function));
    }
  }
  std::string types;
  for (const Type& type : arguments) types += (types.empty() ? "" : ", ") + type.to_string();
  throw SqlError(ErrorCode::kUnknownFunction, span, "there is no aggregate {}({})", name, types);
}

}  // namespace swathe
