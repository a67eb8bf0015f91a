// The window calls of one SELECT.
//
// An expression reads each call as a column. The calls are computed after HAVING, by one Window for
// each way of partitioning and ordering the rows.
#pragma once

#include "sql/scope.h"
#include "sql/steps.h"

namespace swathe::binding {

/// How a window partitions and orders its rows.
struct WindowKeys {
  std::vector<ExprPtr> partition;
  std::vector<OrderedExpr> order;
};

/// A WindowCall whose arguments are not columns yet.
struct PendingCall {
  WindowCall call;
  std::vector<ExprPtr> args;
  ExprPtr filter;  ///< May be null.
};

class Windows {
 public:
  /// Throws if the WINDOW clause is wrong.
  Windows(Context& context, std::span<const ast::NamedWindow> named);

  /// The same named windows, for a trial.
  Windows without_calls() const;
  /// A window with what it takes from a named one.
  ast::Window completed(const ast::Window& window) const;

  /// Where the steps of keys and arguments go.
  Steps& steps() { return steps_; }
  /// Notes a window that may have no calls, so that its keys are checked.
  void declare(WindowKeys keys) { window_with(std::move(keys)); }
  /// Returns the call's column. `pending.call.column` needs only its type and name.
  ExprPtr add_call(const ast::Call& written, WindowKeys keys, PendingCall pending);
  /// The column of a call that has been added, or null. An alias binds its call again.
  ExprPtr find_call(const ast::Call& written) const;
  bool has_calls() const { return !columns_.empty(); }

  void map_exprs(const ExprMap& map);
  /// Adds the calls' columns to `input`.
  PlanPtr finish(PlanPtr input);

 private:
  struct Group {
    WindowKeys keys;
    std::vector<PendingCall> calls;
  };

  Group& window_with(WindowKeys keys);
  const ast::Window* find_named(const ast::Name& name) const;

  Context& context_;
  std::vector<std::pair<std::string, ast::Window>> named_;
  Steps steps_;
  std::vector<Group> groups_;
  std::unordered_map<const ast::Call*, ExprPtr> columns_;
};

/// The frame of a completed window. See window_frames.cc.
WindowFrame bind_frame(Context& context, const Scope& scope, const ast::Window& window,
                       std::span<const OrderedExpr> order);

/// Adds a last column that holds row_number() or rank() over all rows. With no order, rows are
/// numbered as they come.
PlanPtr number_rows(Context& context, PlanPtr input, std::vector<SortKey> order = {},
                    WindowFunction function = WindowFunction::kRowNumber);

}  // namespace swathe::binding
