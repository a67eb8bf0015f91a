// Sets of integers that whole vectors are tested against: what scans filter by, and what joins on
// compact keys are indexed by.
#pragma once

#include "exec/pipeline.h"

namespace swathe {

/// The base class holds every integer in its range. Once filled, a set is shared between threads.
class IntegerSet {
 public:
  explicit IntegerSet(const Range& range) : range_(range) {}
  virtual ~IntegerSet() = default;

  const Range& range() const { return range_; }
  /// Rough time for one row, in nanoseconds.
  virtual double cost() const { return 0.1; }
  /// False only if no member is within `range`.
  virtual bool may_overlap(const Range& range) const { return !range_.intersect(range).empty(); }
  /// False if keep_members() keeps some integers that may_overlap() rules out.
  virtual bool is_exact() const { return true; }

  /// Clears `mask[i]` where row i of flat `offsets`, plus `base`, is not a member. Ignores NULLs.
  virtual void keep_members(const Vector& offsets, int64_t base, uint8_t* mask) const;

 private:
  Range range_;
};

using IntegerSetPtr = std::shared_ptr<const IntegerSet>;

// The constructors below take flat keys that fit in 64 bits, with a range that holds those that are
// not NULL.

/// One bit for each integer in the range.
class KeyBitmap final : public IntegerSet {
 public:
  static constexpr uint64_t kMostBits = uint64_t{1} << 36;

  KeyBitmap(const Vector& keys, const Range& range, const RunContext& context);
  /// With the members of `other`, if any, whose range must start a multiple of 64 from this one.
  KeyBitmap(const KeyBitmap* other, const Range& range, const Tasks& tasks);

  /// Safe from many threads, but not beside any other call.
  void add(const Vector& keys);

  /// Whether a bitmap over `range` is small, or at least no larger than a hash table of the keys.
  static bool suits(const Range& range, size_t key_count, const Settings& settings);

  double cost() const override { return 0.6; }
  bool may_overlap(const Range& range) const override;
  void keep_members(const Vector& offsets, int64_t base, uint8_t* mask) const override;

  /// Bit i stands for range().min + i.
  const Array<uint64_t>& words() const { return words_; }

 private:
  Array<uint64_t> words_;
};

/// Holds the keys, and about one in a hundred of the other integers in the range.
class BloomFilter final : public IntegerSet {
 public:
  BloomFilter(const Vector& keys, const Range& range, const RunContext& context);
  /// Empty, with room for so many keys. If that takes over `most_bytes`, it holds more strangers.
  BloomFilter(uint64_t key_count, uint64_t most_bytes, const Range& range, const Tasks& tasks);

  /// Safe from many threads, but not beside any other call.
  void add(const Vector& keys);

  double cost() const override { return 1.2; }
  bool is_exact() const override { return false; }
  bool may_overlap(const Range& range) const override;
  void keep_members(const Vector& offsets, int64_t base, uint8_t* mask) const override;

 private:
  Array<uint64_t> words_;
  int shift_;
  std::vector<int64_t> sorted_keys_;  ///< Only if they are few.
};

/// Calls `f.template operator()<T>()` for integers of at most 64 bits.
template <class F>
decltype(auto) dispatch_word(Physical physical, F&& f) {
  switch (physical) {
    case Physical::kInt8: return f.template operator()<int8_t>();
    case Physical::kInt16: return f.template operator()<int16_t>();
    case Physical::kInt32: return f.template operator()<int32_t>();
    case Physical::kInt64: return f.template operator()<int64_t>();
    default: SWATHE_UNREACHABLE();
  }
}

/// Filled on all workers, since touching fresh memory takes a while.
template <class T>
Array<T> zeroed(size_t size, const Tasks& tasks) {
  const Array<T> values(size);
  tasks.for_each_chunk(size, [&](RowRange chunk) {
    std::fill(values.data() + chunk.begin, values.data() + chunk.end, 0);
  });
  return values;
}

/// Flat, and at most 64 bits wide. Values beyond that become NULL.
Vector as_words(const Vector& integers);

/// The exact range of the slots of flat integers, NULL ones included.
Range measure_range(const Vector& integers, const RunContext& context);

}  // namespace swathe
