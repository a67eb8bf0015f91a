#include "exec/join/index.h"

#include "base/simd.h"

namespace swathe {

Array<uint8_t> JoinIndex::contains(const Vector& words) const {
  const Matches matches = find(words);
  const Array<uint8_t> found(words.size(), matches.size() == words.size());
  for (const uint32_t row : matches.probe_rows) found[row] = 1;
  return found;
}

bool is_ascending(const Vector& words, Repeats repeats, const RunContext& context) {
  if (words.validity()) return false;
  std::atomic<bool> ascending = true;
  context.tasks().for_each_chunk(words.size() - 1, [&](RowRange chunk) {
    if (!ascending) return;
    const bool breaks = dispatch_word(words.physical(), [&]<class T>() {
      return vectorized([=, values = words.data<T>()] {
        uint8_t descends = 0, stays = 0;
        for (size_t i = chunk.begin; i < chunk.end; ++i) {
          descends |= values[i] > values[i + 1];
          stays |= values[i] == values[i + 1];
        }
        return descends != 0 || (stays != 0 && repeats == Repeats::kRefused);
      });
    });
    if (breaks) ascending = false;
  });
  return ascending;
}

}  // namespace swathe
