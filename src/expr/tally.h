// One evaluator's counts, and how they add up to a profile.
//
// Time is taken in laps: each stretch of work ends with one reading of the clock, and is charged to
// the term that did it. So a term's time does not include its operands'.
#pragma once

#include <chrono>

#include "expr/code.h"
#include "expr/profile.h"

namespace swathe {

/// A clock that takes only a few nanoseconds to read, in units of its own.
inline uint64_t read_ticks() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
}

struct Tally {
  struct Counts {
    uint64_t ticks = 0;
    uint64_t rows = 0;
    uint64_t batches = 0;
  };

  explicit Tally(const Code& code);

  void start() { lap_start = read_ticks(); }
  void lap(TermId term) {
    const uint64_t now = read_ticks();
    terms[term].ticks += now - std::min(now, lap_start);
    lap_start = now;
  }
  void count(TermId term, uint32_t rows) {
    terms[term].rows += rows;
    ++terms[term].batches;
  }
  void add(const Tally& other);

  std::vector<Counts> terms;
  std::vector<std::array<uint64_t, kStrategyCount>> branches;
  uint64_t lap_start = 0;
  bool used = false;
};

std::vector<ExprProfile> make_profile(const Code& code, const Tally& tally);

}  // namespace swathe
