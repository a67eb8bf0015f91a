// The dictionary of a table's text column, while rows are added.
//
// Entries are distinct and are only ever appended, so a code keeps its meaning. That lets all
// versions of a table share one dictionary: each reads the snapshot taken when it was made.
#pragma once

#include <shared_mutex>

#include "vector/vector.h"

namespace swathe {

/// Safe to use from many threads.
class TextDictionary {
 public:
  using Code = int16_t;
  static constexpr uint32_t kCapacity = 32'768;

  /// Writes a code for each of the flat `strings`, adding entries as needed; NULL gets 0. Returns
  /// false if they do not all fit.
  bool encode(const Vector& strings, Code* codes);

  uint32_t size() const;
  /// The entries so far, as durable strings. Never empty, so that code 0 is always readable.
  Vector snapshot() const;

 private:
  static constexpr Code kMissing = -1;

  /// The slot that holds `text`, or the free one where it belongs.
  Code& find(const String& text) const;
  /// Returns kMissing if the dictionary is full.
  Code find_or_add(const String& text);

  mutable std::shared_mutex mutex_;
  Array<String> entries_;
  Array<Code> slots_{64, kMissing};  ///< Open addressing, at most a quarter full.
  Arena bytes_;
};

}  // namespace swathe
