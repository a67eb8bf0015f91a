// Reduces a join's keys to one word for each row, which is all that an index knows of them.
//
// One integer key is its own word, and several are packed into one if the build side's ranges
// allow. Anything else is hashed, and then rows with equal words must still be compared.
#pragma once

#include "exec/key_packing.h"

namespace swathe {

class JoinKeyCoder {
 public:
  JoinKeyCoder(std::span<const Vector> build_keys, std::vector<bool> nulls_equal);

  /// True if rows with equal words have equal keys.
  bool is_exact() const { return exact_; }
  /// True if the word is the value of the only key.
  bool is_identity() const { return exact_ && nulls_equal_.size() == 1; }

  /// Flat integers of at most 64 bits, NULL for a row that can match nothing.
  Vector encode(std::span<const Vector> keys, uint32_t size) const;

 private:
  Vector pack(std::span<const Vector> keys, uint32_t size) const;
  Vector hash(std::span<const Vector> keys, uint32_t size) const;

  std::vector<bool> nulls_equal_;
  std::vector<KeyDomain> domains_;
  std::optional<KeyPacking> packing_;
  bool exact_ = true;
};

}  // namespace swathe
