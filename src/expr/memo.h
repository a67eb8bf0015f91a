// Remembers one expression's results for the entries of a dictionary, from batch to batch.
//
// The expression may read several columns if they have the same codes. NULL counts as one more
// entry, after the last. The memo holds on to the dictionaries, so that no other can come to have
// the same address.
#pragma once

#include <functional>

#include "expr/column_ops.h"
#include "vector/concatenate.h"

namespace swathe {

class DictionaryMemo {
 public:
  /// The results for some entries, and the mask, if any, of those that failed under TRY.
  struct Results {
    Vector values;
    RowMask failed;
  };
  /// Takes the inputs as dictionary vectors with a row for each entry that is wanted.
  using Compute = std::function<Results(std::span<const Vector> entries)>;

  /// `keeps_null` says that NULL inputs give NULL without being evaluated.
  DictionaryMemo(Type type, bool keeps_null) : type_(std::move(type)), keeps_null_(keeps_null) {}

  /// Whether all are dictionary vectors with the same codes.
  static bool accepts(std::span<const Vector> inputs);

  /// The results for the rows of `inputs`. Computes only the entries that these rows refer to and
  /// that have not succeeded before.
  Results look_up(std::span<const Vector> inputs, const Compute& compute);

 private:
  void start_over(std::span<const Vector> inputs);
  void learn(const Vector& codes, const uint8_t* row_states, const Compute& compute);
  std::vector<Vector> inputs_for(const Selection& entries) const;
  void remember(const Selection& entries, const Results& results);
  Vector values_for(const Vector& codes);

  Type type_;
  bool keeps_null_;
  std::vector<std::shared_ptr<const Vector>> dictionaries_;
  uint32_t null_entry_ = 0;
  uint32_t unknown_count_ = 0;  ///< Not counting the NULL entry.
  Array<uint8_t> states_;       ///< For each entry. A boolean result is part of its state.
  Array<uint32_t> positions_;   ///< For each entry, where its result is in `values_`.
  VectorBuilder values_;
  std::shared_ptr<const Vector> by_entry_;  ///< The results in entry order, once all are known.
};

}  // namespace swathe
