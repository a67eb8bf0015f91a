// Assigns words to buckets of about equal size, by splitters from a sample of their keys.
//
// Only a word's highest 64 bits count, and not its row number. Bucket 2i + 1 is for keys equal to
// splitter i, and bucket 2i for those between that splitter and the one before it.
#pragma once

#include <algorithm>
#include <bit>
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
    keys_.resize(std::bit_ceil(keys_.size() + 1), UINT64_MAX);
    tree_.resize(1);
    for (size_t stride = keys_.size(); stride > 1; stride /= 2) {
      for (size_t i = stride / 2 - 1; i < keys_.size(); i += stride) tree_.push_back(keys_[i]);
    }
  }

  size_t bucket_count() const { return 2 * keys_.size(); }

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

  uint64_t key_of(Word word) const { return (word | row_mask_) >> (8 * sizeof(Word) - 64); }

  /// Binary searches without branches, in step with one another so that their loads overlap.
  template <size_t kCount>
  void search(const Word* words, uint16_t* buckets) const {
    uint64_t keys[kCount];
    size_t nodes[kCount];
    for (size_t i = 0; i < kCount; ++i) keys[i] = key_of(words[i]), nodes[i] = 1;
    for (size_t leaves = keys_.size(); leaves > 1; leaves /= 2) {
#pragma clang loop unroll(full)
      for (size_t i = 0; i < kCount; ++i) nodes[i] = 2 * nodes[i] + (tree_[nodes[i]] < keys[i]);
    }
    for (size_t i = 0; i < kCount; ++i) {
      const size_t below = nodes[i] - keys_.size();
      buckets[i] = 2 * below + (keys_[below] == keys[i]);
    }
  }

  Word row_mask_;
  std::vector<uint64_t> keys_;  ///< A power of two of them, the last one above or at every key.
  std::vector<uint64_t> tree_;  ///< The others, where node i has the children 2i and 2i + 1.
};

}  // namespace swathe
