// Splits aggregate calls in two: partial results over finer groups, and their merge.
#pragma once

#include "optimize/context.h"

namespace swathe {

class TwoPhaseCalls {
 public:
  explicit TwoPhaseCalls(Context& context) : context_(context) {}

  /// False if the call cannot be split, or a partial result over `input` could overflow.
  static bool can_split(const AggregateCall& call, const Plan& input, const Facts& facts);

  /// What the first phase must compute of a call, if it has only the columns of `input`. The rest
  /// of the call's filter and CASE conditions are left to the second phase, which picks among the
  /// partial results.
  struct Parts {
    std::vector<ExprPtr> first;
    std::vector<ExprPtr> second;
  };
  static Parts parts_of(const AggregateCall& call, const Plan& input);

  /// With `padded`, an outer join between the phases adds rows without partial results, each of
  /// which stands for one row of NULLs.
  void split(const AggregateCall& call, const Plan& input, bool padded = false);
  /// The keys of the first phase, and those of the second.
  std::pair<std::vector<NamedExpr>, std::vector<NamedExpr>> split(
      const std::vector<NamedExpr>& keys);
  /// Adds a call that runs wholly in the second phase.
  void add_final(AggregateCall call) { final_.push_back(std::move(call)); }

  const std::vector<AggregateCall>& partial() const { return partial_; }
  /// The second phase, with the columns of `original`, whose keys are `keys` over `input`.
  PlanPtr finish(const Plan& original, PlanPtr input, std::vector<NamedExpr> keys) const;

 private:
  ExprPtr add_partial(AggregateCall call);
  ExprPtr in_phases(const AggregateCall& call, std::string_view name, const Plan& input,
                    bool padded);

  Context& context_;
  std::vector<AggregateCall> partial_;
  std::vector<AggregateCall> final_;
  Substitution results_;
};

}  // namespace swathe
