// The select list, with stars expanded and every column named, and the references to it by position
// and by name that GROUP BY and ORDER BY allow.
#pragma once

#include "sql/scope.h"

namespace swathe::binding {

struct SelectItem {
  std::string name;
  const ast::Expr* written = nullptr;  ///< Null for a column of a star.
  ExprPtr bound;                       ///< Null until it is bound.
  size_t source = 0;                   ///< Its place in the list as written.
};

std::vector<SelectItem> expand_select_list(const Scope& scope, const ast::AliasedList& items);

/// The index that `expr` stands for if it is an integer literal. Throws if it is another literal or
/// there is no such item.
std::optional<size_t> position_in_list(const ast::Expr& expr, size_t size, std::string_view clause);

/// Null unless `expr` is a name without a table.
const ast::Name* bare_name(const ast::Expr& expr);

}  // namespace swathe::binding
