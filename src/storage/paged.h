// Sources that must decode a whole page of a column to read any row of it.
#pragma once

#include "storage/source.h"

namespace swathe {

/// A Source may also be this. Reading one of its splits twice has no effect but the cost.
class Paged {
 public:
  virtual ~Paged() = default;

  /// About how many bytes of pages a typical split, or the stretch that it was cut from, has in
  /// this column, or 0 if it has no pages after all.
  virtual uint64_t page_bytes(size_t column) const = 0;
};

/// 0 for a source that is not paged.
inline uint64_t page_bytes_of(const Source& source, size_t column) {
  const auto* paged = dynamic_cast<const Paged*>(&source);
  return paged ? paged->page_bytes(column) : 0;
}

}  // namespace swathe
