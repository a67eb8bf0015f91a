// Makes the engine's allocations, reads and writes fail, one call at a time and on any thread.
#pragma once

#include <cstdint>
#include <unordered_set>

namespace swathe {

enum class Call : uint8_t {
  kCharge,  ///< Of the memory budget.
  kNew,     ///< Any `new` in our own code or the standard library's.
  kRead,
  kWrite,
};

/// Places in the program that calls come from.
using Places = std::unordered_set<uint64_t>;

struct Plot {
  Call call;
  /// So many calls go through first.
  uint64_t spared = 0;
  /// If there are any, calls from these go through too, and the one that fails is added.
  Places* tried = nullptr;
  /// One caller counts as several places if the stack has several depths there.
  bool minds_depth = true;
  /// All later calls fail as well, as they would if memory or disk had really run out.
  bool lasts = false;
};

/// Carries out the plot for as long as it lives.
class Injection {
 public:
  explicit Injection(const Plot& plot);
  ~Injection();
  Injection(const Injection&) = delete;

  /// Whether the latest one has made a call fail.
  static bool has_struck();
};

}  // namespace swathe
