// The functions that give the value of another row. Each finds that row's place, and then the
// values are gathered, whatever their type.
#include "base/simd.h"
#include "exec/window/calls.h"
#include "exec/window/frames.h"
#include "exec/window/subset.h"
#include "vector/concatenate.h"
#include "vector/reshape.h"

namespace swathe::window {
namespace {

Subset candidates_of(const WindowCall& call, SortedRows& rows, const Tasks& tasks) {
  if (!call.ignore_nulls) return Subset(rows.size());
  return {presence_of(rows.whole(call.args[0], tasks)), rows.size(), tasks};
}

Vector read_bigints(const SortedRows& rows, ColumnId column, Stretch stretch) {
  return flatten(with_width(rows.read(column, stretch), Physical::kInt64));
}

/// The place that each row takes its value from. One that finds none has some harmless place.
struct Sources {
  explicit Sources(uint32_t size) : places(size), found(size) {}

  Selection places;
  Array<uint8_t> found;
};

Sources find_neighbours(const Subset& candidates, const Spans& partitions, uint32_t first,
                        const int64_t* distances, int64_t direction) {
  const Sources sources(partitions.size());
  const Spans numbers = candidates.renumbered(partitions);
  const uint32_t *begin = numbers.begin.data(), *end = numbers.end.data();
  uint32_t* places = sources.places.data();
  uint8_t* found = sources.found.data();
  for (size_t i = 0, size = partitions.size(); i < size; ++i) {
    constexpr int64_t kFar = int64_t{1} << 32;
    const int64_t steps = direction * std::clamp(distances[i], -kFar, kFar), ahead = steps > 0;
    const uint32_t place = first + i;
    const int64_t number = candidates.count_before(place + ahead) + steps - ahead;
    const bool moves = (steps != 0) & (number >= begin[i]) & (number < end[i]);
    places[i] = moves ? candidates.place_of(number) : place;
    found[i] = moves | (steps == 0);
  }
  return sources;
}

Vector or_else(const Vector& values, const Array<uint8_t>& found, const Vector& fallback) {
  if (fallback.is_constant() && fallback.is_null(0))
    return null_where_clear(values, found.memory());
  const Selection rows(values.size());
  for (uint32_t i = 0; i < values.size(); ++i) rows[i] = found[i] ? i : values.size() + i;
  const Vector both[] = {values, fallback};
  return gather(concatenate(both), rows);
}

/// A neighbour at one distance for all rows is a shifted stretch. None if that leaves the input.
std::optional<Vector> shifted(const WindowCall& call, const SortedRows& rows, Stretch stretch,
                              Int128 steps) {
  const Int128 first = stretch.first + steps;
  if (first < 0 || first + stretch.size > rows.size()) return std::nullopt;
  const Stretch source{static_cast<uint32_t>(first), stretch.size};
  const Vector values = rows.read(call.args[0], source);
  const std::optional<Stretch> partition = rows.partitions().around(stretch);
  if (partition && first >= partition->first &&
      first + stretch.size <= partition->first + partition->size) {
    return values;
  }
  const Spans partitions = rows.partitions().spans_at(stretch);
  const Array<uint8_t> found(stretch.size);
  vectorized(
      [source, begin = partitions.begin.data(), end = partitions.end.data(), to = found.data()] {
        for (size_t i = 0; i < source.size; ++i) {
          const uint32_t place = source.first + i;
          to[i] = (place >= begin[i]) & (place < end[i]);
        }
      });
  return or_else(values, found, rows.read(call.args[2], stretch));
}

/// The candidate that has `skips[i]` others before it in each frame, or after it if `from_end`.
Sources find_in_frames(const Subset& candidates, Frames frames, const Array<int64_t>& skips,
                       bool from_end) {
  const Sources sources(skips.size());
  std::ranges::fill(sources.places, 0);
  std::ranges::fill(sources.found, 0);
  if (from_end) std::ranges::reverse(frames);
  for (const Spans& piece : candidates.renumbered(std::move(frames))) {
    for (size_t i = 0; i < skips.size(); ++i) {
      const int64_t skip = skips[i], size = piece.end[i] - piece.begin[i];
      skips[i] = skip - size;
      if (skip < 0 || skip >= size) continue;
      sources.places[i] =
          candidates.place_of(from_end ? piece.end[i] - 1 - skip : piece.begin[i] + skip);
      sources.found[i] = 1;
    }
  }
  return sources;
}

/// Negative, so that nothing is found, where n is NULL.
Array<int64_t> skips_to_nth(const Vector& n, Span span) {
  const Array<int64_t> skips(n.size(), -1);
  for (uint32_t i = 0; i < n.size(); ++i) {
    if (n.is_null(i)) continue;
    if (n.data<int64_t>()[i] <= 0) {
      throw SqlError(ErrorCode::kInvalidNthValue, span,
                     "the argument of nth_value must be greater than zero, not {}",
                     n.data<int64_t>()[i]);
    }
    skips[i] = n.data<int64_t>()[i] - 1;
  }
  return skips;
}

}  // namespace

PreparedCall prepare_neighbour(const WindowCall& call, SortedRows& rows, const Tasks& tasks) {
  return [&rows, call, candidates = candidates_of(call, rows, tasks)](Stretch stretch) {
    const int direction = call.function == WindowFunction::kLag ? -1 : 1;
    if (const Vector distance = rows.read(call.args[1], stretch);
        distance.is_constant() && !distance.is_null(0) && candidates.size() == rows.size()) {
      if (auto values = shifted(call, rows, stretch, direction * distance.range().min))
        return *values;
    }
    const Vector distances = read_bigints(rows, call.args[1], stretch);
    const Sources sources = find_neighbours(candidates, rows.partitions().spans_at(stretch),
                                            stretch.first, distances.data<int64_t>(), direction);
    const Vector values = or_else(rows.pick(call.args[0], sources.places), sources.found,
                                  rows.read(call.args[2], stretch));
    return null_where_clear(values, distances.validity_memory());
  };
}

PreparedCall prepare_frame_value(const WindowCall& call, SortedRows& rows, const Tasks& tasks) {
  return [&rows, call, finder = FrameFinder(call.frame, rows, tasks),
          candidates = candidates_of(call, rows, tasks)](Stretch stretch) {
    const Array<int64_t> skips =
        call.function == WindowFunction::kNthValue
            ? skips_to_nth(read_bigints(rows, call.args[1], stretch), call.span)
            : Array<int64_t>(stretch.size, 0);
    const Sources sources = find_in_frames(candidates, finder.frames_at(stretch), skips,
                                           call.function == WindowFunction::kLastValue);
    return null_where_clear(rows.pick(call.args[0], sources.places), sources.found.memory());
  };
}

}  // namespace swathe::window
