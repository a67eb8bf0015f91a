#include "storage/series.h"

#include "base/simd.h"
#include "schedule/morsel_queue.h"
#include "storage/sample.h"

namespace swathe {
namespace {

struct Progression {
  int64_t first;
  int64_t step;
  uint64_t count;

  Int128 at(uint64_t row) const { return first + Int128{step} * row; }
  /// Of at least one row.
  Range range(uint64_t begin, uint64_t size) const {
    const Int128 a = at(begin), b = at(begin + size - 1);
    return {std::min(a, b), std::max(a, b)};
  }

  /// The values at `begin + offset(i)`, for each i below `size`. They lie within `bounds`.
  template <class Offset>
  Vector generate(uint64_t begin, uint32_t size, const Range& bounds, Offset offset) const {
    Vector result = Vector::allocate(narrowest(bounds), size);
    result.set_range(bounds);
    dispatch_integer(result.physical(), [&]<class T>() {
      // Unsigned arithmetic may wrap on the way to a value that fits.
      vectorized([=, out = result.mutable_data<T>(), start = static_cast<uint64_t>(at(begin)),
                  stride = static_cast<uint64_t>(step)] {
        for (uint32_t i = 0; i < size; ++i) {
          const uint64_t value = start + stride * offset(i);
          out[i] = static_cast<T>(value);
        }
      });
    });
    return result;
  }
};

class SeriesReader final : public SplitReader {
 public:
  explicit SeriesReader(Progression values) : values_(values) {}

  void open(size_t split) override {
    begin_ = split * kMorselRows;
    size_ = 0;
    left_ = static_cast<uint32_t>(std::min<uint64_t>(kMorselRows, values_.count - begin_));
  }

  uint32_t advance(uint32_t max_rows) override {
    begin_ += size_;
    size_ = std::min(max_rows, left_);
    left_ -= size_;
    return size_;
  }

  Vector read(size_t, const Selection* rows) override {
    const Range bounds = values_.range(begin_, size_);
    if (!rows) return values_.generate(begin_, size_, bounds, [](uint32_t i) { return i; });
    return values_.generate(begin_, rows->size(), bounds,
                            [at = rows->data()](uint32_t i) { return at[i]; });
  }

 private:
  Progression values_;
  uint64_t begin_ = 0;
  uint32_t size_ = 0;
  uint32_t left_ = 0;
};

class Series final : public Source {
 public:
  Series(Field column, Progression values) : schema_{std::move(column)}, values_(values) {}

  const Schema& schema() const override { return schema_; }
  uint64_t row_count() const override { return values_.count; }
  size_t split_count() const override { return (values_.count + kMorselRows - 1) / kMorselRows; }

  std::unique_ptr<SplitReader> make_reader() const override {
    return std::make_unique<SeriesReader>(values_);
  }

  SplitBounds bounds(size_t split, size_t) const override {
    const uint64_t begin = split * kMorselRows;
    const Range range =
        values_.range(begin, std::min<uint64_t>(kMorselRows, values_.count - begin));
    return {Value::integer(schema_[0].type, range.min), Value::integer(schema_[0].type, range.max)};
  }

  ColumnStatistics statistics(size_t) const override {
    return {.range = whole_range(),
            .nullable = false,
            .certain = true,
            .distinct = static_cast<double>(values_.count),
            .unique = true};
  }

  Vector sample(size_t) const override {
    const std::vector<uint64_t> rows = choose_sample_rows(values_.count);
    return values_.generate(0, rows.size(), whole_range(),
                            [at = rows.data()](uint32_t i) { return at[i]; });
  }

 private:
  Range whole_range() const { return values_.range(0, std::max<uint64_t>(values_.count, 1)); }

  Schema schema_;
  Progression values_;
};

}  // namespace

SourcePtr make_series(Field column, int64_t first, int64_t last, int64_t step) {
  SWATHE_CHECK(step != 0);
  const bool is_empty = step > 0 ? first > last : first < last;
  const Int128 count = is_empty ? 0 : (Int128{last} - first) / step + 1;
  if (count > kMax<int64_t>) {
    throw SqlError(ErrorCode::kLimitExceeded, "a series cannot have more than {} rows",
                   kMax<int64_t>);
  }
  return std::make_shared<Series>(std::move(column),
                                  Progression{first, step, static_cast<uint64_t>(count)});
}

}  // namespace swathe
