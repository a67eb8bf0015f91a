// A batch's lists are given out a batch's worth of elements at a time, so one long list streams
// like many short ones, and a LIMIT stops it early.
#include "exec/unnest.h"

#include <numeric>

#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Where a column of the output comes from.
struct Origin {
  enum class Kind : uint8_t { kRepeated, kElements, kPosition };

  Kind kind;
  size_t input = 0;  ///< The place in the input of the column or of the list.
};

uint32_t length_at(const Vector& lists, uint32_t row) {
  return lists.is_null(row) ? 0 : entries_of(lists)[row].size;
}

/// The element of each of `rows` at its position, which counts from zero.
Vector elements_at(const Vector& lists, Rows rows, Rows positions) {
  const Selection places(rows.size());
  const Array<uint8_t> present(rows.size());
  const ListEntry* entries = lists.data<ListEntry>();
  const uint32_t first = entries[rows[0]].offset + positions[0];
  bool consecutive = true;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    const bool within = positions[i] < length_at(lists, rows[i]);
    const uint32_t place = within ? entries[rows[i]].offset + positions[i] : 0;
    present[i] = within, places[i] = place;
    consecutive &= within & (place == first + i);
  }
  if (consecutive) return elements_of(lists).slice(first, rows.size());
  return gather_or_null(elements_of(lists), places, present);
}

Vector ordinals(Rows positions) {
  Vector numbers = Vector::allocate(Physical::kInt64, positions.size());
  std::ranges::transform(positions, numbers.mutable_data<int64_t>(),
                         [](int64_t position) { return position + 1; });
  numbers.set_range(measure_range(numbers));
  return numbers;
}

class UnnestStep final : public Step {
 public:
  UnnestStep(std::vector<size_t> lists, std::vector<Origin> output, uint32_t batch_size)
      : lists_(std::move(lists)), output_(std::move(output)), batch_size_(batch_size) {}

  std::unique_ptr<Lane> make_lane() const override { return std::make_unique<UnnestLane>(*this); }

 private:
  struct UnnestLane final : Lane {
    explicit UnnestLane(const UnnestStep& step) : step(step) {}

    void push(Batch batch) override { input = std::move(batch), row = position = 0; }

    bool next(Batch& out) override {
      const Selection rows(step.batch_size_), positions(step.batch_size_);
      const uint32_t size = advance(rows, positions);
      if (size == 0) {
        input = {};
        return false;
      }
      out = step.assemble(input, {rows.data(), size}, {positions.data(), size});
      return true;
    }

    /// Fills in as many pairs of a row and a position as there are, or is room for.
    uint32_t advance(const Selection& rows, const Selection& positions) {
      uint32_t size = 0;
      while (row < input.size && size < rows.size()) {
        uint32_t longest = 0;
        for (const size_t list : step.lists_) {
          longest = std::max(longest, length_at(input.columns[list], row));
        }
        const uint32_t count = std::min<uint32_t>(longest - position, rows.size() - size);
        std::fill_n(&rows[size], count, row);
        std::iota(&positions[size], &positions[size + count], position);
        size += count, position += count;
        if (position == longest) ++row, position = 0;
      }
      return size;
    }

    const UnnestStep& step;
    Batch input;
    uint32_t row = 0;
    uint32_t position = 0;
  };

  Batch assemble(const Batch& input, Rows rows, Rows positions) const {
    Batch batch{static_cast<uint32_t>(rows.size())};
    for (const auto [kind, place] : output_) {
      batch.columns.push_back(kind == Origin::Kind::kPosition ? ordinals(positions)
                              : kind == Origin::Kind::kElements
                                  ? elements_at(input.columns[place], rows, positions)
                                  : gather(input.columns[place], rows));
    }
    return batch;
  }

  std::vector<size_t> lists_;
  std::vector<Origin> output_;
  uint32_t batch_size_;
};

}  // namespace

void add_unnest(Pipeline& pipeline, const Unnest& unnest, std::vector<Column> output,
                const RunContext& context) {
  std::vector<size_t> lists;
  for (const ColumnId id : unnest.lists) lists.push_back(pipeline.position_of(id));
  std::vector<Origin> origins;
  for (const Column& column : output) {
    const auto element = std::ranges::find(unnest.elements, column.id, &Column::id);
    if (element != unnest.elements.end()) {
      origins.push_back({Origin::Kind::kElements, lists[element - unnest.elements.begin()]});
    } else if (unnest.position && unnest.position->id == column.id) {
      origins.push_back({Origin::Kind::kPosition});
    } else {
      origins.push_back({Origin::Kind::kRepeated, pipeline.position_of(column.id)});
    }
  }
  pipeline.add_step(std::make_shared<UnnestStep>(std::move(lists), std::move(origins),
                                                 context.settings.batch_size),
                    std::move(output));
}

}  // namespace swathe
