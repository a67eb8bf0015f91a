// The column operations that lazy evaluation is made of.
//
// Strategies touch rows only through these, so another device needs only its own version of them.
#pragma once

#include "vector/mask.h"

namespace swathe {

/// Some of the rows of a batch. Immutable, and cheap to copy.
class RowMask {
 public:
  RowMask() = default;
  RowMask(Owner bytes, uint32_t size) : bytes_(std::move(bytes)), size_(size) {}
  explicit RowMask(const Array<uint8_t>& bytes) : RowMask(bytes.memory(), bytes.size()) {}
  static RowMask filled(uint32_t size, bool set) { return RowMask(Array<uint8_t>(size, set)); }

  /// False for the default, which stands for no mask at all.
  explicit operator bool() const { return bytes_ != nullptr; }
  uint32_t size() const { return size_; }
  const uint8_t* data() const { return static_cast<const uint8_t*>(bytes_.get()); }
  const Owner& memory() const { return bytes_; }
  Mask bytes() const { return {data(), size_}; }
  uint32_t count() const { return count_set(bytes()); }
  Vector as_booleans() const;

 private:
  Owner bytes_;
  uint32_t size_ = 0;
};

RowMask operator&(const RowMask& a, const RowMask& b);
RowMask operator|(const RowMask& a, const RowMask& b);
RowMask operator~(const RowMask& a);
/// The rows of `a` that are not in `b`.
RowMask operator-(const RowMask& a, const RowMask& b);

RowMask true_rows(const Vector& booleans);
RowMask false_rows(const Vector& booleans);

/// Three-valued AND, or with `any` OR.
Vector combine_booleans(const Vector& a, const Vector& b, bool any);

/// `vector` in the rows of `kept`, and NULL in the others.
Vector null_outside(const Vector& vector, const RowMask& kept);

/// Just the rows of `kept`, which `rows` lists.
Vector filter(const Vector& vector, const RowMask& kept, Rows rows);

/// Undoes a filter: `size` rows, with `values` at `rows` and something harmless elsewhere.
Vector scatter(const Vector& values, Rows rows, uint32_t size);
/// The same for a mask, which is clear elsewhere.
RowMask scatter(const RowMask& mask, Rows rows, uint32_t size);

/// `a` in the rows of `mask`, and `b` in the others. Integers get no wider than they must.
Vector choose(const RowMask& mask, const Vector& a, const Vector& b);

}  // namespace swathe
