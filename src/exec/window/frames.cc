#include "exec/window/frames.h"

#include <numeric>

#include "base/simd.h"

namespace swathe::window {
namespace {

using Kind = FrameBound::Kind;
using Unit = WindowFrame::Unit;
using Exclusion = WindowFrame::Exclusion;

bool is_unbounded(const FrameBound& bound) {
  return bound.kind != Kind::kCurrentRow && bound.offset.is_null();
}

/// How many rows or groups after the current one the bound is.
int64_t steps_to(const FrameBound& bound) {
  if (bound.kind == Kind::kCurrentRow) return 0;
  const auto steps = static_cast<int64_t>(std::min<Int128>(bound.offset.as_integer(), UINT32_MAX));
  return bound.kind == Kind::kPreceding ? -steps : steps;
}

/// Moves each place into its row's span.
Array<uint32_t> clamped(const uint32_t* places, const Spans& spans) {
  const Array<uint32_t> result(spans.size());
  vectorized([=, to = result.data(), begin = spans.begin.data(), end = spans.end.data(),
              size = spans.size()] {
    for (size_t i = 0; i < size; ++i) to[i] = std::min(std::max(places[i], begin[i]), end[i]);
  });
  return result;
}

Spans rows_themselves(Stretch stretch) {
  const Spans spans(stretch.size);
  std::iota(spans.begin.begin(), spans.begin.end(), stretch.first);
  std::iota(spans.end.begin(), spans.end.end(), stretch.first + 1);
  return spans;
}

}  // namespace

FrameFinder::FrameFinder(const WindowFrame& frame, SortedRows& rows, const Tasks& tasks)
    : frame_(frame),
      partitions_(rows.partitions()),
      start_{frame.start, false},
      end_{frame.end, true} {
  bool needs_peers = frame.exclusion == Exclusion::kGroup || frame.exclusion == Exclusion::kTies;
  for (Edge* edge : {&start_, &end_}) {
    if (frame.unit == Unit::kRows || is_unbounded(edge->bound)) continue;
    if (frame.unit == Unit::kRange && edge->bound.kind != Kind::kCurrentRow) {
      edge->search.emplace(edge->bound, edge->is_end, rows, tasks);
    } else {
      needs_peers = true;
    }
  }
  if (needs_peers) peers_ = &rows.peers(tasks);
}

Frames FrameFinder::frames_at(Stretch stretch) const {
  const Spans partitions = partitions_.spans_at(stretch), frames(stretch.size);
  find(start_, stretch, partitions, frames.begin.data());
  find(end_, stretch, partitions, frames.end.data());
  vectorized([begin = frames.begin.data(), end = frames.end.data(), size = frames.size()] {
    for (size_t i = 0; i < size; ++i) end[i] = std::max(begin[i], end[i]);
  });
  return frame_.exclusion == Exclusion::kNone ? Frames{frames} : exclude(frames, stretch);
}

void FrameFinder::find(const Edge& edge, Stretch stretch, const Spans& partitions,
                       uint32_t* places) const {
  const uint32_t *begin = partitions.begin.data(), *end = partitions.end.data();
  const size_t size = stretch.size;
  if (edge.search) return edge.search->find(stretch, partitions, places);
  if (is_unbounded(edge.bound)) {
    std::copy_n(edge.bound.kind == Kind::kPreceding ? begin : end, size, places);
    return;
  }
  const int64_t steps = steps_to(edge.bound) + edge.is_end;
  if (frame_.unit == Unit::kRows) {
    return vectorized([=, first = stretch.first + steps] {
      for (size_t i = 0; i < size; ++i) {
        places[i] = std::min<int64_t>(std::max<int64_t>(first + int64_t(i), begin[i]), end[i]);
      }
    });
  }
  const Array<uint32_t> groups = peers_->runs_at(stretch);
  const int64_t group_count = peers_->count();
  for (size_t i = 0; i < size; ++i) {
    const uint32_t place = peers_->start_of(std::clamp<int64_t>(groups[i] + steps, 0, group_count));
    places[i] = std::min(std::max(place, begin[i]), end[i]);
  }
}

Frames FrameFinder::exclude(const Spans& frames, Stretch stretch) const {
  const Spans own = rows_themselves(stretch);
  const Spans hole = frame_.exclusion == Exclusion::kCurrentRow ? own : peers_->spans_at(stretch);
  Frames pieces{{frames.begin, clamped(hole.begin.data(), frames)}};
  if (frame_.exclusion == Exclusion::kTies) {
    pieces.emplace_back(clamped(own.begin.data(), frames), clamped(own.end.data(), frames));
  }
  pieces.emplace_back(clamped(hole.end.data(), frames), frames.end);
  return pieces;
}

Array<uint32_t> sizes_of(const Frames& frames) {
  const Array<uint32_t> sizes(frames[0].size(), 0);
  for (const Spans& piece : frames) {
    vectorized([to = sizes.data(), begin = piece.begin.data(), end = piece.end.data(),
                size = sizes.size()] {
      for (size_t i = 0; i < size; ++i) to[i] += end[i] - begin[i];
    });
  }
  return sizes;
}

}  // namespace swathe::window
