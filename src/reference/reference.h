// The reference engine: a row-at-a-time Volcano executor over the plan as it was bound.
//
// It is the oracle of the differential tests, so it does everything in written order and in the
// plainest way, with nested loops for joins. It shares only the row-level functions with the real
// engine.
#pragma once

#include "base/cancellation.h"
#include "plan/plan.h"

namespace swathe::reference {

enum class Mode : uint8_t {
  /// A fault is an error at once. Where this succeeds, every engine must give the same rows.
  kWrittenOrder,
  /// A fault is a poison value, and an error only if the result depends on it: FALSE AND poison is
  /// FALSE. Where this fails, every engine must fail.
  kPoison,
};

class Cursor {
 public:
  Cursor(Query query, Mode mode, std::shared_ptr<const Cancellation> cancellation);
  ~Cursor();

  /// The next rows, at least one, or none at the end.
  std::optional<Batch> next(uint32_t max_rows);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace swathe::reference
