#include "exec/window/subset.h"

#include "exec/running_totals.h"
#include "vector/mask.h"

namespace swathe::window {

Subset::Subset(const Owner& mask, uint32_t size, const Tasks& tasks) : size_(size) {
  if (!mask) return;
  const auto* bytes = static_cast<const uint8_t*>(mask.get());
  const auto part = [&](RowRange chunk) { return Mask(bytes + chunk.begin, chunk.size()); };
  const std::vector<uint32_t> totals =
      running_totals<uint32_t>(tasks, size, [&](RowRange chunk) { return count_set(part(chunk)); });
  size_ = totals.back();
  if (size_ == size) return;
  before_ = Array<uint32_t>(size + size_t{1});
  before_[0] = 0;
  places_ = Selection(size_);
  tasks.for_each_chunk(size, [&](RowRange chunk) {
    running_count(part(chunk), totals[chunk.index], &before_[chunk.begin + 1]);
    std::ranges::transform(select_set(part(chunk)), places_.data() + totals[chunk.index],
                           [first = chunk.begin](uint32_t row) { return first + row; });
  });
}

Spans Subset::renumbered(const Spans& spans) const {
  if (before_.empty()) return spans;
  const Spans numbers(spans.size());
  const auto number = [before = before_.data()](uint32_t place) { return before[place]; };
  std::ranges::transform(spans.begin, numbers.begin.data(), number);
  std::ranges::transform(spans.end, numbers.end.data(), number);
  return numbers;
}

Frames Subset::renumbered(Frames frames) const {
  for (Spans& piece : frames) piece = renumbered(piece);
  return frames;
}

Vector Subset::keep(const Vector& values, const Tasks& tasks) const {
  return before_.empty() ? values : gather(values, places_, tasks);
}

Owner presence_of(const Vector& values) {
  if (!values.is_constant()) return values.validity_memory();
  return values.is_null(0) ? Array<uint8_t>(values.size(), 0).memory() : nullptr;
}

}  // namespace swathe::window
