// One SELECT, clause by clause in written order: FROM, WHERE, GROUP BY, HAVING, the select list.
#include "sql/clauses.h"
#include "sql/expr_binder.h"
#include "sql/literals.h"
#include "sql/result.h"
#include "sql/select_list.h"

namespace swathe::binding {
namespace {

class SelectBinder {
 public:
  SelectBinder(Context& context, const Scope* outer, const ast::Select& select)
      : context_(context),
        outer_(outer),
        select_(select),
        from_(bind_from(context, outer, select.from)),
        items_(expand_select_list(scope("the select list"), select.items)),
        rows_(add_filters(context, from_.plan,
                          bind_conditions(context, scope("WHERE"), select.where))),
        grouping_(context, rows_) {}

  BoundQuery bind(const ast::Query& query) {
    if (select_.group_by) bind_group_by(select_.group_by->items);
    Conditions having = bind_conditions(context_, scope("HAVING", &grouping_), select_.having);

    ResultBuilder result(context_, scope("ORDER BY", &grouping_));
    for (const SelectItem& item : items_) {
      result.add_output(item.name,
                        bind_item(item, scope("the select list", &grouping_), result.steps()));
    }
    if (select_.distinct) result.make_distinct();
    result.order_by(query.order_by);
    result.make_distinct_on(select_.distinct_on);

    if (!select_.group_by && !select_.having && !grouping_.has_calls()) {
      return result.finish(rows_, query.limit);
    }
    for (Condition& condition : having) {
      grouping_.regroup(condition.steps);
      condition.test = grouping_.regroup(condition.test);
    }
    result.regroup(grouping_);
    return result.finish(add_filters(context_, grouping_.finish(), std::move(having)), query.limit);
  }

 private:
  Scope scope(std::string_view clause, Grouping* grouping = nullptr) const {
    return {outer_, &from_.names, clause, grouping, select_.items};
  }

  /// An item can use the aliases of those before it.
  ExprPtr bind_item(const SelectItem& item, Scope scope, Steps& steps) const {
    if (item.bound) return item.bound;
    scope.aliases = scope.aliases.first(item.source);
    return ExprBinder(context_, scope, steps).bind(*item.written);
  }

  void bind_group_by(const ast::Exprs& keys) {
    for (const ast::Expr* key : keys) {
      if (const auto* row = key->as<ast::Row>()) {
        for (const ast::Expr* field : row->fields) group_by(*field);
      } else {
        group_by(*key);
      }
    }
    if (!keys.empty()) return;
    for (SelectItem& item : items_) {
      if (is_key_for_all(item)) group_by(item);
    }
  }

  void group_by(const ast::Expr& key) {
    if (const std::optional<size_t> place = item_meant_by(key)) return group_by(items_[*place]);
    Steps steps;
    const ExprPtr value = ExprBinder(context_, scope("GROUP BY"), steps).bind(key);
    grouping_.add_key(with_known_type(value), std::move(steps));
  }

  void group_by(SelectItem& item) {
    if (!keyed_.insert(&item).second) return;
    Steps steps;
    const ExprPtr value = bind_item(item, scope("GROUP BY"), steps);
    const ExprPtr key = grouping_.add_key(with_known_type(value), std::move(steps));
    // A plain column or constant stays as it is, so that ORDER BY can recognize it.
    const bool plain = value->kind == ExprKind::kConstant ||
                       (value->kind == ExprKind::kColumn && from_.names.has_column(value->id));
    item.bound = plain ? value : key;
  }

  /// A name in GROUP BY is an input column if there is one, and only otherwise an output.
  std::optional<size_t> item_meant_by(const ast::Expr& key) const {
    const ast::Name* name = bare_name(key);
    if (!name) return position_in_list(key, items_.size(), "GROUP BY");
    if (find_by_name(from_.names.columns, *name)) return std::nullopt;
    std::vector<Column> outputs;
    for (const SelectItem& item : items_) outputs.push_back({.name = item.name});
    return find_by_name(outputs, *name);
  }

  /// GROUP BY ALL groups by the items that are neither constant nor hold an aggregate.
  bool is_key_for_all(const SelectItem& item) const {
    if (item.bound) return true;
    context_.count_repeat(item.written->span);
    Grouping trial(context_, single_row());
    Steps steps;
    const ExprPtr value = bind_item(item, scope("the select list", &trial), steps);
    return !trial.has_calls() && !columns_of(*value).empty();
  }

  Context& context_;
  const Scope* outer_;
  const ast::Select& select_;
  BoundTable from_;
  std::vector<SelectItem> items_;
  PlanPtr rows_;  ///< Those that pass WHERE.
  Grouping grouping_;
  std::unordered_set<const SelectItem*> keyed_;
};

}  // namespace

BoundQuery bind_select(Context& context, const Scope* outer, const ast::Select& select,
                       const ast::Query& query) {
  if (!select.windows.empty()) unsupported(select.windows[0].name.span, "the WINDOW clause");
  if (select.qualify) unsupported(select.qualify->span, "QUALIFY");
  return std::make_unique<SelectBinder>(context, outer, select)->bind(query);
}

}  // namespace swathe::binding
