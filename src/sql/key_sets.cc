// Expands ROLLUP, CUBE and GROUPING SETS into plain lists of keys.
#include <set>

#include "sql/grouping.h"

namespace swathe::binding {
namespace {

constexpr size_t kMaxSets = 4096;

using KeySet = KeySets::value_type;

KeySet united(const KeySet& a, const KeySet& b) {
  KeySet both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

void check_count(size_t sets, Span span) {
  if (sets <= kMaxSets) return;
  throw SqlError(ErrorCode::kTooComplex, span, "GROUP BY can have at most {} grouping sets",
                 kMaxSets);
}

KeySets product(const KeySets& first, const KeySets& second, Span span) {
  check_count(first.size() * second.size(), span);
  KeySets sets;
  for (const KeySet& a : first) {
    for (const KeySet& b : second) sets.push_back(united(a, b));
  }
  return sets;
}

struct Expander {
  Context& context;
  const std::function<uint32_t(const ast::Expr&)>& add_key;

  /// Items in a row, like those of GROUP BY itself, give every combination of their sets.
  KeySets combine(const ast::Exprs& items) const {
    KeySets sets(1);
    for (const ast::Expr* item : items) sets = product(sets, expand(*item), item->span);
    return sets;
  }

  KeySets expand(const ast::Expr& item) const {
    const Context::Nesting nesting(context, item.span);
    if (const auto* row = item.as<ast::Row>()) return combine(row->fields);
    const auto* written = item.as<ast::GroupingSets>();
    if (!written) return {KeySet{add_key(item)}};

    using enum ast::GroupingSets::Kind;
    KeySets sets(written->kind == kSets ? 0 : 1);
    for (const ast::Expr* part : written->items) {
      const KeySets more = expand(*part);
      switch (written->kind) {
        case kSets: sets.insert(sets.end(), more.begin(), more.end()); break;
        case kRollup: sets.insert(sets.begin(), united(sets[0], more[0])); break;
        case kCube: sets = product(sets, {more[0], {}}, item.span); break;
      }
      check_count(sets.size(), item.span);
    }
    return sets;
  }
};

}  // namespace

KeySets expand_key_sets(Context& context, const ast::GroupBy& group_by,
                        const std::function<uint32_t(const ast::Expr&)>& add_key) {
  KeySets sets = Expander{context, add_key}.combine(group_by.items);
  if (group_by.distinct) {
    std::set<KeySet> seen;
    std::erase_if(sets, [&](const KeySet& set) { return !seen.insert(set).second; });
  }
  return sets;
}

}  // namespace swathe::binding
