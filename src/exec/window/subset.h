// The places that a function looks at: those that pass its FILTER, say, or are not NULL.
//
// They are numbered without gaps, so a frame is still a range. Whatever works on the numbers has no
// NULLs to skip.
#pragma once

#include "exec/window/sorted_rows.h"

namespace swathe::window {

class Subset {
 public:
  /// All of `size` places.
  explicit Subset(uint32_t size) : size_(size) {}
  /// The places whose byte in `mask` is set, or all of them if it is null.
  Subset(const Owner& mask, uint32_t size, const Tasks& tasks);

  uint32_t size() const { return size_; }
  uint32_t count_before(uint32_t place) const { return before_.empty() ? place : before_[place]; }
  uint32_t place_of(uint32_t number) const { return before_.empty() ? number : places_[number]; }

  /// Turns ranges of places into ranges of numbers.
  Spans renumbered(const Spans& spans) const;
  Frames renumbered(Frames frames) const;
  /// The members' values, from a vector with one for each place.
  Vector keep(const Vector& values, const Tasks& tasks) const;

 private:
  uint32_t size_;
  Array<uint32_t> before_;  ///< Empty if every place is a member.
  Selection places_;
};

/// One byte for each row, set unless it is NULL; or null if none is.
Owner presence_of(const Vector& values);

}  // namespace swathe::window
