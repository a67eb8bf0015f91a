// The merge join: build rows that are sorted already need no table, if the probe rows are sorted
// too. Each probe row gallops on from where the one before it stopped, so a morsel reads only its
// own stretch of the build side. A row that is out of order costs a binary search.
#include "exec/join/index.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// The first of the sorted words, from `first` on, that is not below `word`.
template <class T>
const T* gallop(const T* first, const T* end, int64_t word) {
  for (ptrdiff_t step = 1; first != end && *first < word; step *= 2) {
    if (end - first <= step || first[step] >= word) {
      return std::lower_bound(first + 1, first + std::min(step, end - first), word);
    }
    first += step;
  }
  return first;
}

class MergeIndex final : public JoinIndex {
 public:
  MergeIndex(Vector words, const RunContext& context) : words_(std::move(words)) {
    if (is_ascending(words_, Repeats::kRefused, context)) return;
    duplicates_ = Array<uint32_t>(words_.size());
    context.tasks().for_each_chunk(words_.size(), [&](RowRange chunk) {
      dispatch_word(words_.physical(), [&]<class T>() {
        const T* values = words_.data<T>();
        for (size_t row = chunk.begin; row < chunk.end; ++row) {
          const bool continues = row + 1 < words_.size() && values[row] == values[row + 1];
          duplicates_[row] = continues ? row + 1 : kNoRow;
        }
      });
    });
  }

  Matches find(const Vector& words) const override {
    const Vector wide = with_width(words, Physical::kInt64);
    return dispatch_word(words_.physical(), [&]<class T>() { return merge<T>(wide); });
  }

  std::string_view name() const override { return "merge"; }

 private:
  template <class T>
  Matches merge(const Vector& words) const {
    Matches matches{Selection(words.size()), Selection(words.size())};
    const T *begin = words_.data<T>(), *end = begin + words_.size(), *position = begin;
    const int64_t* probes = words.data<int64_t>();
    const uint8_t* valid = words.validity();
    int64_t previous = INT64_MAX;
    uint32_t found = 0;
    for (uint32_t row = 0; row < words.size(); ++row) {
      if (valid && !valid[row]) continue;
      const int64_t word = probes[row];
      position = word < previous ? std::lower_bound(begin, end, word) : gallop(position, end, word);
      previous = word;
      matches.probe_rows[found] = row;
      matches.build_rows[found] = position - begin;
      found += position != end && *position == word;
    }
    matches.probe_rows.resize(found == words.size() ? 0 : found);
    matches.build_rows.resize(found);
    return matches;
  }

  Vector words_;
};

}  // namespace

std::unique_ptr<JoinIndex> make_merge_index(const Vector& words, const RunContext& context) {
  return std::make_unique<MergeIndex>(words, context);
}

}  // namespace swathe
