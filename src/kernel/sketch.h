// HyperLogLog, which estimates the number of distinct values from their hashes.
//
// A value leaves a mark: one of the registers, and a rank that is r with probability 2^-r. Each
// register keeps its highest rank. The estimator is Ertl's, which needs no correction for small
// counts. Its standard error is 1.6%.
#pragma once

#include "kernel/scalar.h"

namespace swathe {

struct Sketch {
  static constexpr int kRegisterBits = 12;
  static constexpr uint32_t kRegisters = 1 << kRegisterBits;
  static constexpr int kRankBits = 6;
  static constexpr int kHighestRank = 50;
  static constexpr int32_t kHighestMark = (kRegisters << kRankBits) - 1;

  SWATHE_KERNEL static int32_t mark(uint32_t index, uint8_t rank) {
    return static_cast<int32_t>(index << kRankBits | rank);
  }
  SWATHE_KERNEL static int32_t mark_of_hash(uint64_t hash) {
    constexpr uint64_t kStop = uint64_t{1} << (64 - kHighestRank);
    return mark(hash >> (64 - kRegisterBits), __builtin_clzll(hash << kRegisterBits | kStop) + 1);
  }
  SWATHE_KERNEL static uint32_t register_of(int32_t mark) { return mark >> kRankBits; }
  SWATHE_KERNEL static uint8_t rank_of(int32_t mark) { return mark & ((1 << kRankBits) - 1); }

  SWATHE_KERNEL static void update(uint8_t* registers, int32_t mark) {
    uint8_t& rank = registers[register_of(mark)];
    rank = greater(rank, rank_of(mark));
  }

  /// 2^-rank in fixed point, so that sums of it are exact. Zero for a register that is not used.
  SWATHE_KERNEL static uint64_t power_of(uint8_t rank) {
    return uint64_t{rank != 0} << (kHighestRank - rank);
  }

  /// From the number of registers that are used, and the sum of their powers.
  SWATHE_KERNEL static int64_t estimate_from(uint32_t used, uint64_t powers) {
    if (used == 0) return 0;
    constexpr double kSize = kRegisters, kLn2 = 0.6931471805599453;
    const double sum =
        double(powers) / double(uint64_t{1} << kHighestRank) + kSize * sigma(1 - used / kSize);
    return static_cast<int64_t>(__builtin_rint(kSize * kSize / (2 * kLn2 * sum)));
  }

  /// `registers` is scratch space, all zeros before and after.
  SWATHE_KERNEL static int64_t estimate(const int32_t* marks, size_t count, uint8_t* registers) {
    for (size_t i = 0; i < count; ++i) update(registers, marks[i]);
    uint32_t used = 0;
    uint64_t powers = 0;
    for (size_t i = 0; i < count; ++i) {
      uint8_t& rank = registers[register_of(marks[i])];
      used += rank != 0;
      powers += power_of(rank);
      rank = 0;
    }
    return estimate_from(used, powers);
  }

 private:
  /// What stands in the sum for the share `x` of the registers that is unused, which is below 1.
  SWATHE_KERNEL static double sigma(double x) {
    double sum = x;
    for (double weight = 1; x > 0x1p-40; weight *= 2) {
      x *= x;
      sum += x * weight;
    }
    return sum;
  }
};

}  // namespace swathe
