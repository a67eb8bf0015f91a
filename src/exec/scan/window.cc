#include "exec/scan/window.h"

#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Nanoseconds to fetch one selected row of a column.
constexpr double kGatherCost = 0.8;
constexpr double kSizeTestCost = 0.1;

}  // namespace

bool ScanWindow::advance(uint32_t max_rows) {
  for (const size_t column : whole_columns_) whole_[column].reset();
  whole_columns_.clear();
  size_ = survivors_ = reader_.advance(max_rows);
  mask_.resize(0);
  rows_ = {};
  dense_ = true;
  return size_ != 0;
}

std::span<uint8_t> ScanWindow::begin_test(double cost) {
  if (dense_ && (cost + kGatherCost) * survivors_ < cost * size_) {
    selection();
    dense_ = false;
  }
  if (dense_) {
    rows_ = {};
  } else {
    mask_.resize(0);
  }
  mask_.resize(dense_ ? size_ : survivors_, 1);
  return mask_;
}

Vector ScanWindow::read(size_t column) {
  std::optional<Vector>& whole = whole_[column];
  if (!dense_) return whole ? gather(*whole, rows_) : reader_.read(column, &rows_);
  if (!whole) {
    whole = reader_.read(column, nullptr);
    whole_columns_.push_back(column);
  }
  return *whole;
}

StoredIntegers ScanWindow::read_stored(size_t column) {
  return reader_.read_stored(column, dense_ ? nullptr : &rows_);
}

void ScanWindow::end_test() {
  if (!dense_) rows_ = keep_set(rows_, mask_);
  survivors_ = dense_ ? count_set(mask_) : rows_.size();
}

bool ScanWindow::test_sizes(size_t column, SizeRange sizes) {
  if (!sizes_ || !sizes_->has_sizes(column)) return false;
  const std::span<uint8_t> mask = begin_test(kSizeTestCost);
  sizes_->keep_sizes(column, dense_ ? nullptr : &rows_, sizes, mask);
  end_test();
  return true;
}

const Selection& ScanWindow::selection() {
  if (rows_.empty()) rows_ = select_set(mask_);
  return rows_;
}

Batch ScanWindow::read_survivors(std::span<const size_t> columns) {
  Batch batch{survivors_};
  batch.columns.reserve(columns.size());
  const bool most = dense_ && survivors_ > size_ / 2;
  for (const size_t column : columns) {
    if (survivors_ == size_) {
      batch.columns.push_back(read(column));
    } else if (most && compresses_well_[column]) {
      batch.columns.push_back(compress(read(column), mask_, survivors_));
    } else {
      const std::optional<Vector>& whole = whole_[column];
      batch.columns.push_back(whole ? gather(*whole, selection())
                                    : reader_.read(column, &selection()));
    }
    compresses_well_[column] = batch.columns.back().slot_physical() <= Physical::kInt64;
  }
  return batch;
}

}  // namespace swathe
