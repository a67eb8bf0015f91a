// One end of a RANGE frame that has an offset.
//
// The offset moves each row's key to a target, in arithmetic so wide that it cannot fail. A search
// that gallops from the previous row's answer then finds the target's place.
#pragma once

#include "exec/window/sorted_rows.h"

namespace swathe::window {

class RangeBound {
 public:
  RangeBound(const FrameBound& bound, bool is_end, SortedRows& rows, const Tasks& tasks);

  void find(Stretch stretch, const Spans& partitions, uint32_t* places) const;

 private:
  void plan_move_in_time(const Type& key, const Interval& offset);
  void set_distance(Int128 distance, Int128 per_key);

  Array<double> floating_targets(const Vector& keys) const;
  Array<Int128> integer_targets(const Vector& keys) const;
  Array<Int128> zoned_targets(const Vector& keys) const;
  /// An infinite date or timestamp does not move, and no finite one moves as far as it.
  void keep_infinities_apart(const Vector& keys, std::span<Int128> targets) const;

  template <class Key, class Target>
  void search(const Target* targets, uint32_t first, const Spans& partitions,
              uint32_t* places) const;

  SortKey order_;
  bool is_end_;
  bool is_upper_;  ///< The frame has the keys up to the target, rather than those from it.
  int sign_;       ///< Whether the offset is added or subtracted.
  Value offset_;
  Vector keys_;  ///< Flat, with intervals as their lengths.

  // An integer key moves by `months_` in the calendar, and then by `distance_`. Or else the
  // session's zone matters, and `move_in_zone_` does it all.
  int64_t months_ = 0;
  Int128 keys_per_day_ = 1;
  Int128 distance_ = 0;
  FunctionPtr move_in_zone_;
  int64_t infinity_ = 0;  ///< Zero if the key's type has none.
};

}  // namespace swathe::window
