#include "storage/distinct_sketch.h"

#include <numbers>

namespace swathe {
namespace {

/// x + x^2 + 2 x^4 + 4 x^8 + ..., for x below 1.
double sigma(double x) {
  double sum = x;
  for (double weight = 1; x > 1e-20; weight *= 2) {
    x *= x;
    sum += weight * x;
  }
  return sum;
}

}  // namespace

void DistinctSketch::merge(const DistinctSketch& other) {
  for (size_t i = 0; i < ranks_.size(); ++i) ranks_[i] = std::max(ranks_[i], other.ranks_[i]);
}

// Ertl's estimator, which needs no separate rule for small counts.
double DistinctSketch::estimate() const {
  std::array<uint32_t, 64> histogram{};
  for (const uint8_t rank : ranks_) ++histogram[rank];
  if (histogram[0] == ranks_.size()) return 0;
  const auto size = static_cast<double>(ranks_.size());
  double sum = 0;
  for (size_t rank = histogram.size() - 1; rank > 0; --rank) sum = (sum + histogram[rank]) / 2;
  sum += size * sigma(histogram[0] / size);
  return size * size / (2 * std::numbers::ln2 * sum);
}

}  // namespace swathe
