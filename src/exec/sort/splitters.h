// Assigns words to buckets of about equal size, by splitters from a sample of their keys.
//
// Only a word's highest 64 bits count, and not its row number. Bucket 2i + 1 is for keys equal to
// splitter i, and bucket 2i for those between that splitter and the one before it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <vector>

#include "kernel/hash.h"

namespace swathe {

template <class Word>
class Splitters {
 public:
  Splitters(std::span<const Word> words, Word row_mask) : row_mask_(row_mask) {
    const size_t wanted = std::min(words.size() / kBucketRows, kMostSplitters);
    std::vector<uint64_t> sample((wanted + 1) * kSamplesPerBucket);
    for (size_t i = 0; i < sample.size(); ++i) {
      sample[i] = key_of(words[hash_word(i) % words.size()]);
    }
    std::ranges::sort(sample);
    for (size_t i = 1; i <= wanted; ++i) keys_.push_back(sample[i * kSamplesPerBucket]);
    keys_.erase(std::ranges::unique(keys_).begin(), keys_.end());
    bucket_count_ = 2 * keys_.size() + 2;
    index_keys();
  }

  size_t bucket_count() const { return bucket_count_; }

  void classify(std::span<const Word> words, uint16_t* buckets) const {
    constexpr size_t kAtOnce = 8;
    size_t i = 0;
    for (; i + kAtOnce <= words.size(); i += kAtOnce) search<kAtOnce>(&words[i], buckets + i);
    for (; i < words.size(); ++i) search<1>(&words[i], buckets + i);
  }

 private:
  static constexpr size_t kBucketRows = 12'000;
  static constexpr size_t kMostSplitters = 1023;
  static constexpr size_t kSamplesPerBucket = 8;
  static constexpr int kCellBits = 12;

  uint64_t key_of(Word word) const { return (word | row_mask_) >> (8 * sizeof(Word) - 64); }

  size_t cell_of(uint64_t key) const {
    return std::min<uint64_t>((std::max(key, least_) - least_) >> shift_, before_.size() - 1);
  }

  /// Cuts the splitters' range into cells of equal width, so that a search need only cover one.
  void index_keys() {
    if (!keys_.empty()) {
      least_ = keys_[0];
      shift_ = std::max(static_cast<int>(std::bit_width(keys_.back() - least_)) - kCellBits, 0);
    }
    for (const uint64_t key : keys_) ++before_[cell_of(key)];
    first_step_ = std::bit_floor(std::ranges::max(before_));
    std::exclusive_scan(before_.begin(), before_.end(), before_.begin(), 0);
    keys_.resize(keys_.size() + 2 * first_step_ + 1, UINT64_MAX);
  }

  /// Binary searches without branches, in step with one another so that their loads overlap.
  template <size_t kCount>
  void search(const Word* words, uint16_t* buckets) const {
    uint64_t keys[kCount];
    size_t below[kCount];
    for (size_t i = 0; i < kCount; ++i) below[i] = before_[cell_of(keys[i] = key_of(words[i]))];
    for (size_t step = first_step_; step != 0; step /= 2) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kCount; ++i) below[i] += step * (keys_[below[i] + step - 1] < keys[i]);
    }
    for (size_t i = 0; i < kCount; ++i) buckets[i] = 2 * below[i] + (keys_[below[i]] == keys[i]);
  }

  Word row_mask_;
  std::vector<uint64_t> keys_;  ///< Followed by some that are above or at every key.
  size_t bucket_count_;
  uint64_t least_ = 0;
  int shift_ = 0;
  size_t first_step_;
  std::array<uint16_t, 1 << kCellBits> before_{};  ///< By cell, the splitters in earlier ones.
};

}  // namespace swathe
