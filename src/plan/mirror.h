// The same join with its inputs swapped.
#pragma once

#include "plan/plan.h"

namespace swathe {

/// True for the kinds that favour their right input.
inline bool is_mirrored(JoinKind kind) {
  return kind == JoinKind::kRight || kind == JoinKind::kRightSemi || kind == JoinKind::kRightAnti;
}

/// The kind that gives the same rows from swapped inputs. kMark has none.
inline JoinKind mirror(JoinKind kind) {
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

inline Join mirror(Join join) {
  join.kind = mirror(join.kind);
  std::swap(join.left, join.right);
  for (JoinKey& key : join.keys) std::swap(key.left, key.right);
  return join;
}

}  // namespace swathe
