#include "optimize/plan_shapes.h"

namespace swathe {

bool picks_an_argument(const AggregateFunction& function) {
  return function.folds == std::vector<FoldStep>{{Fold::kMin, FoldInput::kValue}} ||
         function.folds == std::vector<FoldStep>{{Fold::kMax, FoldInput::kValue}};
}

ColumnSet key_columns(const std::vector<NamedExpr>& keys, size_t except) {
  ColumnSet columns;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i != except && keys[i].expr->kind == ExprKind::kColumn) columns.insert(keys[i].expr->id);
  }
  return columns;
}

PlanPtr make_one_row() {
  return make_plan<Values>(std::vector<Column>(), std::vector<std::vector<ExprPtr>>(1));
}

PlanPtr make_no_rows(std::vector<Column> columns) { return make_plan<Values>(std::move(columns)); }

PlanPtr with_columns(const PlanPtr& plan, const std::vector<Column>& columns) {
  const bool has_them = std::ranges::equal(plan->columns(), columns, {}, &Column::id, &Column::id);
  return has_them ? plan : project_to(plan, columns);
}

bool is_mirrored(JoinKind kind) {
  return kind == JoinKind::kRight || kind == JoinKind::kRightSemi || kind == JoinKind::kRightAnti;
}

JoinKind mirror(JoinKind kind) {
  switch (kind) {
    case JoinKind::kInner:
    case JoinKind::kFull: return kind;
    case JoinKind::kLeft: return JoinKind::kRight;
    case JoinKind::kRight: return JoinKind::kLeft;
    case JoinKind::kSemi: return JoinKind::kRightSemi;
    case JoinKind::kRightSemi: return JoinKind::kSemi;
    case JoinKind::kAnti: return JoinKind::kRightAnti;
    case JoinKind::kRightAnti: return JoinKind::kAnti;
    case JoinKind::kMark: break;
  }
  SWATHE_UNREACHABLE();
}

Join mirror(Join join) {
  join.kind = mirror(join.kind);
  std::swap(join.left, join.right);
  for (JoinKey& key : join.keys) std::swap(key.left, key.right);
  return join;
}

}  // namespace swathe
