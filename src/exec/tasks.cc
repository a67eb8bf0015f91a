#include "exec/tasks.h"

#include "exec/profile.h"

namespace swathe {

void Tasks::for_each(size_t count, const std::function<void(size_t)>& task) const {
  const auto checked = [&](size_t index) {
    const OperatorScope scope(profile);
    cancellation.check();
    task(index);
  };
  if (pool) {
    const OperatorScope waiting = OperatorScope::waiting(profile);
    return pool->for_each(count, checked);
  }
  for (size_t index = 0; index < count; ++index) checked(index);
}

void Tasks::for_each_chunk(size_t rows, const std::function<void(RowRange)>& task) const {
  for_each(chunk_count(rows), [&](size_t index) {
    task({index, index * kMorselRows, std::min(rows, (index + 1) * kMorselRows)});
  });
}

}  // namespace swathe
