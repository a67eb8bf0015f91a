// Compares single rows of two vectors of one SQL type, nested or not, without making Values.
#pragma once

#include "vector/vector.h"

namespace swathe {

/// The order is that of compare() for Values: ascending, with NULL last at every level. Making one
/// takes time in proportion to both vectors, and any number of threads may then use it.
class RowComparator {
 public:
  RowComparator(const Vector& a, const Vector& b);

  /// Row i of `a` against row j of `b`: negative, zero or positive.
  int operator()(uint32_t i, uint32_t j) const {
    const bool x = a_.validity() && !a_.validity()[i], y = b_.validity() && !b_.validity()[j];
    return x || y ? x - y : compare_(*this, i, j);
  }

  /// The first row of `a`, from `begin` on and before `end`, that is the same as row j of `b`, or
  /// else `end`.
  uint32_t find(uint32_t begin, uint32_t end, uint32_t j) const {
    return find_(*this, begin, end, j);
  }

 private:
  static int compare_lists(const RowComparator& self, uint32_t i, uint32_t j);
  static int compare_structs(const RowComparator& self, uint32_t i, uint32_t j);
  static uint32_t find_by_comparing(const RowComparator& self, uint32_t begin, uint32_t end,
                                    uint32_t j);
  template <class T>
  void use_slots();

  Vector a_, b_;  ///< Flat, and of one width.
  std::vector<RowComparator> parts_;
  decltype(&compare_lists) compare_ = nullptr;
  decltype(&find_by_comparing) find_ = find_by_comparing;
};

}  // namespace swathe
