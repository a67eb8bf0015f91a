// Splits aggregate calls in two: partial results over finer groups, and their merge.
#pragma once

#include "optimize/context.h"

namespace swathe {

class TwoPhaseCalls {
 public:
  explicit TwoPhaseCalls(Context& context) : context_(context) {}

  /// False if the call cannot be split, or a partial result over `input` could overflow.
  static bool can_split(const AggregateCall& call, const Plan& input, const Facts& facts);

  /// With `padded`, an outer join between the phases adds rows without partial results, each of
  /// which stands for one row of NULLs.
  void split(const AggregateCall& call, bool padded = false);
  /// Adds a call that runs wholly in the second phase.
  void add_final(AggregateCall call) { final_.push_back(std::move(call)); }

  const std::vector<AggregateCall>& partial() const { return partial_; }
  /// The second phase, with the columns of `original`, whose keys are `keys` over `input`.
  PlanPtr finish(const Plan& original, PlanPtr input, std::vector<NamedExpr> keys) const;

 private:
  ExprPtr in_phases(const AggregateCall& call, std::string_view name, bool padded);

  Context& context_;
  std::vector<AggregateCall> partial_;
  std::vector<AggregateCall> final_;
  Substitution results_;
};

}  // namespace swathe
