// A bitmap of integer keys that is filled before their range is known.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "exec/integer_set.h"

namespace swathe {

class GrowingBitmap {
 public:
  /// Its range takes at most `most_bytes`. While it grows it needs up to three times that.
  GrowingBitmap(uint64_t most_bytes, const Cancellation& cancellation)
      : most_bits_(std::min(UInt128{most_bytes} * 8, UInt128{KeyBitmap::kMostBits / 2})),
        alone_{nullptr, cancellation} {}

  /// Adds the integers that are not NULL, or none if the range would be too wide. Safe from any
  /// thread.
  bool add(const Vector& integers);

  // The rest is for when all adding is over.

  /// Holds the keys of every call to add(), also of those that it refused.
  const Range& offered_range() const { return offered_; }
  bool has_refused() const { return has_refused_; }
  bool is_empty() const { return !bitmap_; }
  /// It must not be empty.
  std::shared_ptr<const KeyBitmap> finish(const Tasks& tasks) &&;

 private:
  bool make_room(const Range& range);

  const UInt128 most_bits_;
  const Tasks alone_;
  std::mutex mutex_;  ///< For the three below, and for deciding to replace the bitmap.
  Range offered_ = Range::none();
  Range held_ = Range::none();
  bool has_refused_ = false;
  std::shared_mutex replacing_;
  std::unique_ptr<KeyBitmap> bitmap_;  ///< Its range starts at a multiple of 64.
};

/// A pipeline of the members, in one column.
Pipeline pipeline_over(std::shared_ptr<const KeyBitmap> bitmap, Column column);

}  // namespace swathe
