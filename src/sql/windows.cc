#include "sql/windows.h"

#include "base/names.h"
#include "sql/quotients.h"

namespace swathe::binding {
namespace {

/// Volatile keys count as the same too: all calls over one window see one order.
bool same_keys(const WindowKeys& a, const WindowKeys& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) { return same_expr(*x, *y); };
  const auto same_order = [&](const OrderedExpr& x, const OrderedExpr& y) {
    return x.descending == y.descending && x.nulls_first == y.nulls_first && same(x.expr, y.expr);
  };
  return std::ranges::is_permutation(a.partition, b.partition, same) &&
         std::ranges::equal(a.order, b.order, same_order);
}

bool same_frame(const WindowFrame& a, const WindowFrame& b) {
  const auto same = [](const FrameBound& x, const FrameBound& y) {
    return x.kind == y.kind && x.offset == y.offset;
  };
  return a.unit == b.unit && a.exclusion == b.exclusion && same(a.start, b.start) &&
         same(a.end, b.end);
}

bool same_call(const PendingCall& a, const PendingCall& b) {
  const WindowCall &x = a.call, &y = b.call;
  if (x.function != y.function) return false;
  if (x.aggregate && (x.aggregate->name != y.aggregate->name ||
                      x.aggregate->descending != y.aggregate->descending)) {
    return false;
  }
  return x.distinct == y.distinct && x.ignore_nulls == y.ignore_nulls &&
         same_frame(x.frame, y.frame) && same_value(a.filter, b.filter) &&
         std::ranges::equal(a.args, b.args, same_value);
}

Window make_window(InputColumns& columns, const WindowKeys& keys, std::vector<PendingCall> calls) {
  Window window;
  for (const ExprPtr& key : keys.partition) {
    const ColumnId id = columns.column_for(key);
    if (std::ranges::count(window.partition, id) == 0) window.partition.push_back(id);
  }
  for (const OrderedExpr& key : keys.order) {
    const ColumnId id = columns.column_for(key.expr);
    if (std::ranges::count(window.order, id, &SortKey::column) > 0) continue;
    window.order.push_back({id, key.descending, key.nulls_first});
  }
  for (PendingCall& pending : calls) {
    WindowCall& call = window.calls.emplace_back(std::move(pending.call));
    if (pending.filter) call.filter = columns.column_for(pending.filter);
    for (const ExprPtr& arg : pending.args) call.args.push_back(columns.column_for(arg));
  }
  return window;
}

}  // namespace

Windows::Windows(Context& context, std::span<const ast::NamedWindow> named) : context_(context) {
  for (const auto& [name, window] : named) {
    if (find_named(name)) {
      throw SqlError(ErrorCode::kWindowing, name.span, "window \"{}\" is already defined",
                     name.text);
    }
    named_.emplace_back(name.text, completed(*window));
  }
}

Windows Windows::without_calls() const {
  Windows fresh(context_, {});
  fresh.named_ = named_;
  return fresh;
}

const ast::Window* Windows::find_named(const ast::Name& name) const {
  for (const auto& [known, window] : named_) {
    if (same_name(known, name.text)) return &window;
  }
  return nullptr;
}

ast::Window Windows::completed(const ast::Window& window) const {
  if (!window.base) return window;
  const ast::Name& name = *window.base;
  const ast::Window* base = find_named(name);
  if (!base) {
    std::vector<std::string> names;
    for (const auto& known : named_) names.push_back(known.first);
    throw SqlError(ErrorCode::kUnknownObject, name.span, "no window named \"{}\"", name.text)
        .with_suggestion(closest_name(name.text, names));
  }
  const auto refuse_if = [&](bool wrong, std::string_view problem) {
    if (!wrong) return;
    throw SqlError(ErrorCode::kWindowing, window.span, "cannot {} window \"{}\"", problem,
                   name.text);
  };
  const bool adds_order = !window.order_by.empty();
  refuse_if(!window.partition_by.empty(), "override the PARTITION BY of");
  refuse_if(adds_order && !base->order_by.empty(), "override the ORDER BY of");
  refuse_if(base->frame && (adds_order || window.frame), "add to the frame of");
  return {window.span, nullptr, base->partition_by, adds_order ? window.order_by : base->order_by,
          window.frame ? window.frame : base->frame};
}

Windows::Group& Windows::window_with(WindowKeys keys) {
  for (Group& group : groups_) {
    if (same_keys(group.keys, keys)) return group;
  }
  return groups_.emplace_back(Group{std::move(keys)});
}

ExprPtr Windows::add_call(const ast::Call& written, WindowKeys keys, PendingCall pending) {
  const Span span = pending.call.span;
  std::vector<PendingCall>& calls = window_with(std::move(keys)).calls;
  auto known = std::ranges::find_if(calls, [&](const auto& c) { return same_call(c, pending); });
  if (known == calls.end()) {
    Column& column = pending.call.column;
    column = context_.new_column(column.type, column.name);
    if (pending.call.aggregate)
      note_quotient(context_, column, *pending.call.aggregate, pending.args);
    known = calls.insert(calls.end(), std::move(pending));
  }
  return columns_[&written] = make_column(known->call.column, span);
}

ExprPtr Windows::find_call(const ast::Call& written) const {
  const auto found = columns_.find(&written);
  return found == columns_.end() ? nullptr : found->second;
}

void Windows::map_exprs(const ExprMap& map) {
  map_steps(steps_, map);
  for (Group& group : groups_) {
    for (ExprPtr& key : group.keys.partition) key = map(key);
    for (OrderedExpr& key : group.keys.order) key.expr = map(key.expr);
    for (PendingCall& pending : group.calls) {
      if (pending.filter) pending.filter = map(pending.filter);
      for (ExprPtr& arg : pending.args) arg = map(arg);
    }
  }
}

PlanPtr Windows::finish(PlanPtr input) {
  if (!has_calls()) return input;
  InputColumns columns(context_, add_steps(context_, std::move(input), std::move(steps_)));
  std::vector<Window> windows;
  for (Group& group : groups_) {
    if (group.calls.empty()) continue;
    windows.push_back(make_window(columns, group.keys, std::move(group.calls)));
  }
  // A window without keys may number the rows as they come, so no other may reorder them first.
  std::ranges::partition(windows, [](const Window& window) {
    return window.partition.empty() && window.order.empty();
  });
  PlanPtr plan = columns.plan();
  for (Window& window : windows) {
    const Span span = window.calls[0].span;
    window.input = std::move(plan);
    plan = context_.checked(make_plan<Window>(std::move(window)), span);
  }
  return plan;
}

PlanPtr number_rows(Context& context, PlanPtr input, std::vector<SortKey> order,
                    WindowFunction function) {
  const char* name = function == WindowFunction::kRank ? "rank" : "row_number";
  const WindowCall call{context.new_column(TypeId::kBigInt, name), function};
  return make_plan<Window>(std::move(input), std::vector<ColumnId>(), std::move(order),
                           std::vector{call});
}

}  // namespace swathe::binding
