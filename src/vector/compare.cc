#include "vector/compare.h"

#include "kernel/order.h"
#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe {

RowComparator::RowComparator(const Vector& a, const Vector& b) : a_(flatten(a)), b_(flatten(b)) {
  if (a_.physical() < Physical::kList) {
    const Physical wider = std::max(a_.physical(), b_.physical());
    a_ = with_width(a_, wider), b_ = with_width(b_, wider);
    dispatch_scalar(wider, [this]<class T>() { use_slots<T>(); });
    return;
  }
  const bool lists = a_.physical() == Physical::kList;
  if (lists) a_ = trim_lists(a_), b_ = trim_lists(b_);
  compare_ = lists ? compare_lists : compare_structs;
  for (size_t i = 0; i < a_.children().size(); ++i) {
    parts_.emplace_back(a_.children()[i], b_.children()[i]);
  }
}

template <class T>
void RowComparator::use_slots() {
  compare_ = [](const RowComparator& self, uint32_t i, uint32_t j) -> int {
    const T &x = self.a_.data<T>()[i], &y = self.b_.data<T>()[j];
    if constexpr (std::is_same_v<T, String>) {
      return compare(x, y);
    } else {
      return is_less(y, x) - is_less(x, y);
    }
  };
  find_ = [](const RowComparator& self, uint32_t begin, uint32_t end, uint32_t j) {
    if (self.b_.is_null(j)) return find_by_comparing(self, begin, end, j);
    const T *slots = self.a_.data<T>(), wanted = self.b_.data<T>()[j];
    while (begin < end && !(is_equal(slots[begin], wanted) && !self.a_.is_null(begin))) ++begin;
    return begin;
  };
}

int RowComparator::compare_lists(const RowComparator& self, uint32_t i, uint32_t j) {
  const ListEntry x = self.a_.data<ListEntry>()[i], y = self.b_.data<ListEntry>()[j];
  for (uint32_t k = 0; k < std::min(x.size, y.size); ++k) {
    if (const int order = self.parts_[0](x.offset + k, y.offset + k)) return order;
  }
  return (x.size > y.size) - (x.size < y.size);
}

int RowComparator::compare_structs(const RowComparator& self, uint32_t i, uint32_t j) {
  for (const RowComparator& field : self.parts_) {
    if (const int order = field(i, j)) return order;
  }
  return 0;
}

uint32_t RowComparator::find_by_comparing(const RowComparator& self, uint32_t begin, uint32_t end,
                                          uint32_t j) {
  while (begin < end && self(begin, j) != 0) ++begin;
  return begin;
}

}  // namespace swathe
