// Chooses the rows of a source's sample.
#pragma once

#include <algorithm>
#include <vector>

#include "kernel/hash.h"

namespace swathe {

inline constexpr uint64_t kSampleRows = 8192;

/// Ascending row numbers, one from each of kSampleRows equal stretches. The place within a stretch
/// is pseudo-random, since a fixed stride would see only one phase of periodic data.
inline std::vector<uint64_t> choose_sample_rows(uint64_t row_count) {
  std::vector<uint64_t> rows(std::min(row_count, kSampleRows));
  uint64_t begin = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto end = static_cast<uint64_t>(UInt128{row_count} * (i + 1) / rows.size());
    rows[i] = begin + hash_word(i + 1) % (end - begin);
    begin = end;
  }
  return rows;
}

}  // namespace swathe
